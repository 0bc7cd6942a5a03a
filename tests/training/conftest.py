import cv2
import numpy as np
import pytest
from PIL import Image

from facetell.features import degrade


@pytest.fixture(scope="session")
def data(astronaut, altered, tmp_path_factory):
    """A dozen different photos of each class, one without a face and one that is broken."""
    root = tmp_path_factory.mktemp("faces")
    rng = np.random.default_rng(0)
    for label, source in (("real", astronaut), ("fake", altered)):
        (root / label).mkdir()
        for number in range(12):
            canvas = cv2.resize(rng.integers(0, 255, (5, 5, 3), np.uint8), (256, 256))
            left, top = rng.integers(0, 116, 2)
            canvas[top : top + 140, left : left + 140] = degrade.rotate(
                source[50:190, 155:295], rng.uniform(-9, 9)
            )
            Image.fromarray(canvas).save(root / label / f"{number}.png")
    Image.new("RGB", (90, 90), "teal").save(root / "real/blank.png")
    (root / "fake/broken.jpg").write_bytes(b"not a picture")
    return root
