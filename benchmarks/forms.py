"""How far a photo's score moves when it is saved, at high quality, in another form.

python -m benchmarks.forms DATA    (five test photos of each data set and label)
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import facetell
from facetell.datasets import load
from tests.forms import GREYS, PHOTOS, VIDEOS

FORMS = ["png", "jpeg", "cmyk jpeg", "webp", "avif", "heic", "gif", "grey jpeg", "h264 mp4"]


def main(data: str) -> None:
    scanner, taken, scores = facetell.Scanner(), Counter(), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for entry in load(data).select("test").entries:
            taken[entry.dataset, entry.label] += 1
            if taken[entry.dataset, entry.label] <= 5:
                rgb = np.asarray(Image.open(entry.path).convert("RGB"))
                for form in FORMS:
                    (PHOTOS | GREYS | VIDEOS)[form](rgb, path := Path(folder, "copy"))
                    scores[form].append(scanner.scan(path).score)
    for form in FORMS[1:]:
        moved = np.abs(np.array(scores[form], float) - np.array(scores["png"], float))
        moved = moved[~np.isnan(moved)]
        print(f"{form}: {np.sum(moved <= 0.1)} of {len(moved)} within 0.1, at most {moved.max():.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
