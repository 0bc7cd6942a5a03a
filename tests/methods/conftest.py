import av
import cv2
import numpy as np
import pytest
from PIL import Image

from facetell.features import degrade


def scene(source, rng):
    """A face on a background of its own, so that no two files count as copies."""
    canvas = cv2.resize(rng.integers(0, 255, (5, 5, 3), np.uint8), (160, 160))
    left, top = rng.integers(0, 50, 2)
    canvas[top : top + 110, left : left + 110] = degrade.rotate(source[60:170, 170:280], rng.uniform(-6, 6))
    return canvas


def write_video(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "crf": "18"})
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        container.mux(stream.encode(None))


@pytest.fixture(scope="session")
def folders(astronaut, altered, tmp_path_factory):
    """Plain folders of a dozen photos, and of a dozen videos, a class. The fake videos flicker."""
    root, rng = tmp_path_factory.mktemp("methods"), np.random.default_rng(0)
    for label, source, flicker in (("real", astronaut, 0.002), ("fake", altered, 0.08)):
        for kind in ("photos", "videos"):
            (root / kind / label).mkdir(parents=True)
        for number in range(12):
            Image.fromarray(scene(source, rng)).save(root / "photos" / label / f"{number}.png")
            still = scene(source, rng)
            frames = [
                degrade.noise(degrade.brightness(still, rng.normal(1, flicker)), 2, rng) for _ in range(24)
            ]
            write_video(root / "videos" / label / f"{number}.mp4", frames)
    Image.new("RGB", (90, 90), "teal").save(root / "blank.png")
    return root
