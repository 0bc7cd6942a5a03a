"""How often three fake seconds, spliced into their real video, are found to within a second at both ends.

python benchmarks/splices.py DATA [MODEL]

It uses each fake video of the test split that is at least 7 seconds long and whose source is there too.
"""

import random
import sys
import tempfile
from itertools import islice
from pathlib import Path

import av

import facetell
from facetell.datasets import load
from facetell.media import open_media

LENGTH, TOTAL = 3.0, 12.0


def splice(real: str, fake: str, start: float, out: Path) -> None:
    with av.open(real) as first, av.open(fake) as second, av.open(out, "w") as container:
        source = first.streams.video[0]
        options = {"crf": "18", "preset": "ultrafast"}
        stream = container.add_stream(
            "libx264", source.average_rate, options, width=source.width, height=source.height
        )
        both = zip(first.decode(video=0), second.decode(video=0), strict=False)
        for index, (genuine, forged) in enumerate(islice(both, int(TOTAL * source.average_rate))):
            frame = forged if start <= index / source.average_rate < start + LENGTH else genuine
            frame.pts, frame.time_base = index, 1 / source.average_rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def length(path: str) -> float:
    with open_media(path) as media:
        return media.duration or 0


def main(data: str, model: str = "default") -> None:
    videos = [
        entry for entry in load(data).select("test").entries if entry.pair and entry.path.endswith(".mp4")
    ]
    reals = {(e.dataset, e.pair, e.columns.get("quality")): e.path for e in videos if e.label == "real"}
    scanner, rng, trials = facetell.Scanner(model), random.Random(0), []
    for fake in (entry for entry in videos if entry.label == "fake"):
        real = reals.get((fake.dataset, fake.pair, fake.columns.get("quality")))
        if not real or (seconds := min(length(real), length(fake.path), TOTAL)) < 7:
            continue
        start = rng.uniform(1.5, seconds - LENGTH - 1.5)
        with tempfile.TemporaryDirectory() as folder:
            splice(real, fake.path, start, out := Path(folder, "spliced.mp4"))
            segments = [segment for face in scanner.scan(out).faces for segment in face.segments]
        trials.append(any(abs(s.start - start) <= 1 and abs(s.end - start - LENGTH) <= 1 for s in segments))
        print(fake.dataset, fake.method, fake.columns.get("quality", ""), "found" if trials[-1] else "missed")
    print(f"found {sum(trials)} of {len(trials)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
