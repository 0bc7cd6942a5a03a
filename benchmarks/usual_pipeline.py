"""The usual open pipeline, for timing: OpenCV, facenet-pytorch's MTCNN on 32 even frames, Xception at 256 px.

    pip install --no-deps facenet-pytorch && python benchmarks/usual_pipeline.py FOLDER...

It prints the seconds that each folder takes, after a warm-up, and so without its own start. Xception's weights
are random, which does not change its speed.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from facenet_pytorch import MTCNN

FINDER = MTCNN()
NETWORK = timm.create_model("legacy_xception", num_classes=1).eval()


def frames(path: Path) -> Iterator[np.ndarray]:
    if path.suffix == ".jpg":
        yield cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        return
    video = cv2.VideoCapture(str(path))
    count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    wanted = set(np.linspace(0, count - 1, 32).astype(int))
    for index in range(count):
        if video.grab() and index in wanted:
            yield cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB)


@torch.inference_mode()
def score(path: Path) -> float:
    crops = []
    for rgb in frames(path):
        boxes, _ = FINDER.detect(rgb)
        # Every face of a photo, and the largest of a frame.
        for box in [] if boxes is None else boxes[: None if path.suffix == ".jpg" else 1]:
            left, top, right, bottom = np.maximum(box.astype(int), 0)
            crops.append(cv2.resize(rgb[top:bottom, left:right], (256, 256)))
    if not crops:
        return 0.5
    return NETWORK(torch.tensor(np.stack(crops)).permute(0, 3, 1, 2) / 127.5 - 1).sigmoid().mean().item()


if __name__ == "__main__":
    score(Path(__file__).parents[1] / "examples/astronaut.jpg")
    for folder in sys.argv[1:]:
        start = time.perf_counter()
        for file in sorted(Path(folder).iterdir()):
            score(file)
        print(time.perf_counter() - start, flush=True)
