"""Time facetell beside the usual open pipeline and plain decoding, on an idle machine.

    python benchmarks/speed.py FOLDER...

Each folder is one workload, of `.jpg` photos or of videos. facetell's command is timed as a whole process, with
its start. Python is one `Scanner` in a loop, and HTTP a running server with four clients.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import httpx
import psutil
from PIL import Image

import facetell

FACETELL = [sys.executable, "-m", "facetell"]
FAST_MALLOC = {"MALLOC_MMAP_THRESHOLD_": "4000000000", "MALLOC_TRIM_THRESHOLD_": "8000000000"}


def decode(path: Path) -> None:
    if path.suffix == ".jpg":
        Image.open(path).load()
        return
    with av.open(path) as container:
        for _ in container.decode(video=0):
            pass


def timed(function: Callable[[Path], object], files: list[Path], threads: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(function, files))
    return time.perf_counter() - start


def command(folder: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command and its workers together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*FACETELL, "scan", "--json", folder], stdout=subprocess.DEVNULL)
    while True:
        try:
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children())))
            assert process.wait(0.1) == 0
            return time.perf_counter() - start, peak / 1e6
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue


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


def main(folders: list[str]) -> None:
    baseline = [sys.executable, Path(__file__).with_name("usual_pipeline.py"), *folders]
    usual = map(float, subprocess.check_output(baseline, env=os.environ | FAST_MALLOC).split())
    scanner = facetell.Scanner()
    print(
        "| workload | files | decoding | usual pipeline | command | times as fast | Python | HTTP | command's memory |"
    )
    print("|---" * 9 + "|")
    with server() as post:
        for folder, theirs in zip(folders, usual, strict=True):
            files = sorted(Path(folder).iterdir())
            floor = timed(decode, files, os.cpu_count() or 1)
            ours, memory = command(folder)
            python, http = timed(scanner.scan, files, 1), timed(post, files, 4)
            cells = [f"{seconds:.1f} s" for seconds in (floor, theirs, ours, python, http)]
            cells.insert(3, f"{theirs / ours:.1f}")
            print(
                f"| {Path(folder).name} | {len(files)} | {' | '.join(cells)} | {memory:.0f} MB |", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
