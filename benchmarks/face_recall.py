"""How many of WIDER FACE's faces of 40 pixels and more the face finder finds.

python benchmarks/face_recall.py IMAGES wider_face_val_bbx_gt.txt
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from facetell.faces.face import overlaps
from facetell.features import FacePixels
from facetell.media import find_media, open_media


def annotations(path: Path) -> dict[str, np.ndarray]:
    """For each file: rows of x, y, w, h, blur, expression, light, invalid, occlusion and pose."""
    found = {}
    lines = iter(path.read_text().splitlines())
    for name in lines:
        rows = [next(lines).split() for _ in range(max(int(next(lines)), 1))]
        found[Path(name).name] = np.array(rows, np.float32)
    return found


def corners(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]])


def main(images: str, labels: str) -> None:
    truth = annotations(Path(labels))
    counts: Counter[str] = Counter()
    for path in find_media(images):
        rows = truth[Path(path).name]
        with open_media(path) as media:
            boxes = np.float32([sample.box for sample in FacePixels().samples(media)]).reshape(-1, 4)
        shared = overlaps(corners(rows), corners(boxes))
        hit = shared.max(1, initial=0) >= 0.5
        large = (rows[:, 2:4].max(1) >= 40) & (rows[:, 7] == 0)
        plain = large & (rows[:, 4] < 2) & (rows[:, 8] == 0) & (rows[:, 9] == 0)
        counts.update(files=1, large=large.sum(), large_hit=hit[large].sum(), plain=plain.sum())
        counts.update(plain_hit=hit[plain].sum(), boxes=len(boxes), right=(shared.max(0) >= 0.5).sum())
    print(f"{counts['files']} files")
    print(f"recall at 40 px and more: {counts['large_hit'] / counts['large']:.3f} of {counts['large']}")
    print(
        f"  not occluded, turned or very blurred: {counts['plain_hit'] / counts['plain']:.3f} of {counts['plain']}"
    )
    print(f"precision: {counts['right'] / counts['boxes']:.3f} of {counts['boxes']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
