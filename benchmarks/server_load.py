"""Start a server on loopback, and send it good and bad uploads from many clients at once.

python benchmarks/server_load.py [--uploads 500] [--clients 16] [--model default]

The exit status is 1 for any wrong answer, failed health check or file left behind.
"""

import argparse
import io
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
from PIL import Image

import facetell

EXAMPLES = Path(__file__).parents[1] / "examples"
LIMIT_MB, QUEUE, DEADLINE = 2, 12, 540


def uploads() -> dict[str, tuple[bytes, int]]:
    """Each kind of upload, with its weight in the mix."""
    real, fake, clip = (
        (EXAMPLES / n).read_bytes() for n in ("astronaut.jpg", "astronaut-altered.jpg", "clip.mp4")
    )
    Image.new("RGB", (320, 240), "teal").save(blank := io.BytesIO(), "PNG")
    return {
        "real": (real, 20),
        "fake": (fake, 20),
        "video": (clip, 3),
        "no face": (blank.getvalue(), 10),
        "cut photo": (real[: len(real) // 2], 10),
        "cut video": (clip[:900], 7),
        "noise": (random.Random(0).randbytes(200_000), 10),
        "empty": (b"", 5),
        "too large": (bytes(LIMIT_MB * 10**6 + 1), 8),
        "wrong field": (real, 7),
    }


class Load:
    def __init__(self, client: httpx.Client, model: str, scratch: Path) -> None:
        self.client, self.kinds = client, uploads()
        self.statuses: list[int] = []
        self.expected: dict[str, facetell.Result] = {}
        scanner = facetell.Scanner(model)
        for kind, (content, _) in self.kinds.items():
            (scratch / "file").write_bytes(content)
            self.expected[kind] = scanner.scan(scratch / "file")
        self.deadline = time.monotonic() + DEADLINE

    def send(self, number: int, kind: str) -> bool:
        """Whether the answer is right: for a file, the very JSON that Python gives."""
        name, field = f"{number}.bin", "photo" if kind == "wrong field" else "file"
        while time.monotonic() < self.deadline:
            answer = self.client.post("/v1/scan", files={field: (name, self.kinds[kind][0])})
            self.statuses.append(answer.status_code)
            if answer.status_code == 429:
                time.sleep(float(answer.headers["retry-after"]))
            elif refusal := {"too large": 413, "wrong field": 400}.get(kind):
                return answer.status_code == refusal
            else:
                return answer.text == self.expected[kind].model_copy(update={"path": name}).to_json()
        return False


def run(load: Load, server: psutil.Process, count: int, clients: int) -> bool:
    kinds = random.Random(0).choices(list(load.kinds), [weight for _, weight in load.kinds.values()], k=count)
    waits, memory, start = [], {}, time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        answers = [pool.submit(load.send, *upload) for upload in enumerate(kinds)]
        while True:
            done = sum(answer.done() for answer in answers)
            waits.append(load.client.get("/health").raise_for_status().elapsed.total_seconds())
            sizes = [process.memory_info().rss / 1e6 for process in (server, *server.children())]
            memory.setdefault(5 * done // count, f"{done}: {sizes[0]:.0f} + {sum(sizes[1:]):.0f}")
            if done == count:
                break
            time.sleep(0.2)
    wrong = Counter(kind for kind, answer in zip(kinds, answers, strict=True) if not answer.result())
    print(f"{count} uploads from {clients} clients in {time.monotonic() - start:.0f} s")
    print(f"statuses: {dict(sorted(Counter(load.statuses).items()))}; wrong answers: {dict(wrong) or 0}")
    print(f"health: {len(waits)} checks answered, the slowest in {1000 * max(waits):.0f} ms")
    print(f"MB of server + workers, after so many uploads: {'; '.join(memory.values())}")
    return not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=500)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    command = [sys.executable, "-m", "facetell", "serve", "--port=0", f"--model={options.model}"]
    command += [f"--max-upload-mb={LIMIT_MB}", f"--queue={QUEUE}"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": scratch}
        ) as server,
    ):
        try:
            url = server.stdout.readline().split()[3]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                load = Load(client, options.model, Path(scratch))
                right = run(load, psutil.Process(server.pid), options.uploads, options.clients)
            (folder,) = Path(scratch).glob("facetell-uploads-*")
            print(f"files left behind: {(left := len(list(folder.iterdir())))}")
        finally:
            server.terminate()
    sys.exit(int(bool(left) or not right))


if __name__ == "__main__":
    main()
