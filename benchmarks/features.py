"""Processor time of the published methods' features, on one core.

python benchmarks/features.py [VIDEO]
"""

import sys
import time
from itertools import pairwise
from pathlib import Path

import cv2

from facetell.features import EyeStrip, FacePixels
from facetell.features.eyes import describe
from facetell.features.measures import Measured
from facetell.media import Sampling, open_media


def crops(reading, video):
    with open_media(video) as media:
        return [sample.inputs["pixels"] for sample in reading.samples(media) if sample.inputs]


def milliseconds(work, count):
    """The median of five passes, for each item."""
    passes = []
    for _ in range(5):
        start = time.process_time()
        work()
        passes.append(time.process_time() - start)
    return sorted(passes)[2] / count * 1000


def main():
    cv2.setNumThreads(1)
    video = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "examples/clip.mp4"
    faces = crops(FacePixels(size=160, sampling=Sampling(interval=0, max_frames=100)), video)
    strips = crops(EyeStrip(), video)
    change = milliseconds(lambda: [b.row(a) for a, b in pairwise(map(Measured, faces))], len(faces))
    eyes = milliseconds(lambda: [describe(strip) for strip in strips], len(strips))
    print(f"ten change features: {change:.2f} ms a frame, over {len(faces)} faces of 160 px")
    print(f"HOG with SIFT: {eyes:.2f} ms a strip, over {len(strips)} strips")


if __name__ == "__main__":
    main()
