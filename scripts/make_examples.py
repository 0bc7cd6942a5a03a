"""Make the files in examples/ from scikit-image's astronaut, a public-domain NASA portrait of Eileen Collins.

python scripts/make_examples.py
"""

from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image
from skimage import data

from facetell.faces import Finding, open_finder, resize
from facetell.features import degrade
from facetell.media import Pixels

OUT = Path(__file__).parents[1] / "examples"
RATE, SECONDS = 15, 9


def altered(rgb: Pixels) -> Pixels:
    """The inner face redrawn coarsely, tinted, shifted and blended back, as an early face swap leaves it."""
    face = open_finder(Finding()).find(rgb, 40)[0]
    outline = [(-0.9, -0.5), (0.9, -0.5), (0.95, 0.4), (0.6, 1.3), (0, 1.5), (-0.6, 1.3), (-0.95, 0.4)]
    mask = np.zeros(rgb.shape[:2], np.float32)
    cv2.fillPoly(mask, [degrade.on_face(face.landmarks, outline).astype(np.int32)], 1)
    mask = cv2.GaussianBlur(mask, (0, 0), 2)[..., None]
    drawn = np.roll(resize(degrade.rescale(rgb, 0.4), *rgb.shape[1::-1]), (1, 2), (0, 1)) * [1.0, 0.94, 0.92]
    return degrade.to_pixels(mask * drawn + (1 - mask) * rgb)


def write_clip(path: Path, pictures: list[Pixels]) -> None:
    """A slow pan over one picture for each second."""
    with av.open(path, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream(
            "libx264", RATE, {"crf": "20"}, width=448, height=336, pix_fmt="yuv420p"
        )
        for index in range(RATE * len(pictures)):
            left = round(64 * index / (RATE * len(pictures)))
            view = np.ascontiguousarray(pictures[index // RATE][:336, left : left + 448])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view)))
        container.mux(stream.encode())


if __name__ == "__main__":
    real = data.astronaut()
    fake = altered(real)
    Image.fromarray(real).save(OUT / "astronaut.jpg", quality=95)
    Image.fromarray(fake).save(OUT / "astronaut-altered.jpg", quality=95)
    write_clip(OUT / "clip.mp4", [real] * SECONDS)
    write_clip(OUT / "clip-altered.mp4", [fake if 3 <= second < 6 else real for second in range(SECONDS)])
