"""Time facetell beside the usual open pipeline and plain decoding, on an idle machine.

    python benchmarks/speed.py DATA WORK [--only scans|memory|tools|recipes] [--workload TEXT]

DATA is a manifest with the data sets of docs/model-card.md, and WORK a folder for the files made from it.
facetell's command is timed as a whole process, with its start. Python is one `Scanner` in a loop, and HTTP a
running server with four clients.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import httpx
import psutil
from PIL import Image
from workloads import Workloads

import facetell
from facetell.datasets import load
from facetell.training.registry import RECIPES

FACETELL = [sys.executable, "-m", "facetell"]
FAST_MALLOC = {"MALLOC_MMAP_THRESHOLD_": "4000000000", "MALLOC_TRIM_THRESHOLD_": "8000000000"}
LONGEST = "1080p, an hour"


def decode(path: Path) -> None:
    if path.suffix == ".jpg":
        Image.open(path).load()
        return
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def timed(function: Callable[[Path], object], files: list[Path], threads: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(function, files))
    return time.perf_counter() - start


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command and its workers together."""
    start, peak = time.perf_counter(), 0
    line = [*FACETELL, *map(str, arguments)]
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, env=os.environ | environment)
    while True:
        with suppress(psutil.TimeoutExpired, psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children())))
            assert process.wait(0.1) == 0, line
            return time.perf_counter() - start, peak / 1e6


@contextmanager
def server() -> Iterator[Callable[[Path], object]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [*FACETELL, "serve", "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}", timeout=None, transport=httpx.HTTPTransport(retries=7)
    )

    def post(path: Path) -> None:
        with path.open("rb") as file:
            client.post("/v1/scan", files={"file": file}).raise_for_status()

    try:
        timed(post, [Path(__file__).parents[1] / "examples/astronaut.jpg"] * 8, 4)
        yield post
    finally:
        process.terminate()
        process.wait()


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.1f} s" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def scans(workloads: Workloads, wanted: str) -> None:
    folders = {name: workloads.folder(name) for name in workloads.makers if wanted in name}
    baseline = [sys.executable, Path(__file__).with_name("usual_pipeline.py"), *folders.values()]
    usual = map(float, subprocess.check_output(baseline, env=os.environ | FAST_MALLOC).split())
    scanner = facetell.Scanner()
    header("workload", "files", "decoding", "usual", "command", "times as fast", "Python", "HTTP", "memory")
    with server() as post:
        for (name, folder), theirs in zip(folders.items(), usual, strict=True):
            files = sorted(folder.iterdir())
            once = name == LONGEST  # The other ways take ten times what they take on six minutes.
            floor = "-" if once else timed(decode, files, os.cpu_count() or 1)
            ours, memory = command("scan", "--json", folder)
            others = ("-", "-") if once else (timed(scanner.scan, files, 1), timed(post, files, 4))
            row(name, len(files), floor, theirs, ours, f"{theirs / ours:.1f}", *others, f"{memory:.0f} MB")


def memory(workloads: Workloads, _: str) -> None:
    header("photos", "time", "memory")
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak = command(
                "scan", workloads.archive(count), "--json", "--out", f"{folder}/out.jsonl"
            )
        row(f"{count:,}", seconds, f"{peak:.0f} MB")


def tools(workloads: Workloads, _: str) -> None:
    photos = workloads.labelled("140k", {"train": 150, "val": 50, "test": 100})
    videos = workloads.labelled("uadfv", {"test": 10})
    clips, crowds = map(workloads.folder, ("short videos, 480p to 1080p", "crowds, 1024 px"))
    header("command", "time", "memory")
    with tempfile.TemporaryDirectory() as folder:
        lines = {
            "`prepare`, 600 photos": ("prepare", photos),
            "the same again": ("prepare", photos),
            "`prepare`, 20 videos": ("prepare", videos),
            "`evaluate --out`, 200 photos": (
                "evaluate",
                "default",
                "--data",
                photos,
                "--out",
                f"{folder}/figures",
            ),
            "`evaluate`, 20 videos": ("evaluate", "default", "--data", videos),
            "`scan --report`, the short videos": ("scan", clips, "--report", f"{folder}/videos.html"),
            "`scan --report`, the crowds": ("scan", crowds, "--report", f"{folder}/crowds.html"),
        }
        for name, line in lines.items():
            seconds, peak = command(*line, FACETELL_CACHE=f"{folder}/cache")
            row(name, seconds, f"{peak:.0f} MB")


def recipes(workloads: Workloads, wanted: str) -> None:
    """Each recipe at its own size, for one short epoch."""
    data, clip = workloads.labelled("sdfvd", {"train": 3, "val": 1}), workloads.folder("480p, 5 s")
    brief = {"epoch_size": 64, "val_samples": 8, "calibration_samples": 8}
    header("recipe", "`train`", "of that, learning", "memory", "`scan`")
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in RECIPES if wanted in name):
            settings = brief | ({"generator_steps": 10} if name == "gan" else {})
            options = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
            line = (
                "train",
                name,
                "--data",
                data,
                "--out",
                model := Path(folder, name),
                "--epochs",
                1,
                *options,
            )
            seconds, peak = command(*line, FACETELL_CACHE=f"{folder}/cache", **FAST_MALLOC)
            learning = json.loads((model / "model.json").read_bytes())["training"]["seconds"]
            row(f"`{name}`", seconds, learning, f"{peak:.0f} MB", command("scan", clip, "--model", model)[0])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scans, memory, tools, recipes)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--workload", default="", help="only scans or recipes with this in their name")
    arguments = parser.parse_args()
    made = Workloads(load(arguments.data), arguments.work)
    for part in arguments.only or parts:
        parts[part](made, arguments.workload)
