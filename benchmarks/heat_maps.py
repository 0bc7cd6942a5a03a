"""Do heat maps point at what was altered, and at what the score rests on?

python benchmarks/heat_maps.py DATA [--model default] [--faces 200]

DATA is a folder of real photos, or a saved manifest, whose real test photos are taken. Each face is
self-blended, so the altered region is known. The hot region is the hottest fifth of the patches.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import rich

from facetell import Scanner, datasets
from facetell.errors import MediaError
from facetell.features import Sample
from facetell.media import find_media, open_media
from facetell.models import Model
from facetell.scanning.evidence import covered, heat_map, log_odds
from facetell.scanning.verdicts import probability
from facetell.tables import Table
from facetell.training.default.blending import self_blend

HOT_SHARE = 0.2
SMALLEST = 64
ROWS = (
    "hot patches that lie in the altered region",
    "all patches that do (chance)",
    "faces whose hottest patch lies in it",
    "fall in score, hot region covered",
    "fall in score, another region covered",
    "fall in log odds, hot region covered",
    "fall in log odds, another region covered",
    "faces where covering the hot region costs more",
)


def real_faces(data: Path, scanner: Scanner, rng: np.random.Generator) -> Iterator[Sample]:
    if data.is_dir():
        paths = list(find_media(data))
    else:
        paths = [entry.path for entry in datasets.read(data).select("test").entries if entry.label == "real"]
    for index in rng.permutation(len(paths)):
        try:
            with open_media(paths[index]) as media:
                face = next(scanner.reading.samples(media), None) if media.kind == "image" else None
        except MediaError:
            continue
        if face and not face.unusable and max(face.box[2:]) >= SMALLEST:
            yield face


def measure(model: Model, fake: Sample, mask: np.ndarray, rng: np.random.Generator) -> list[float]:
    output = model.network.run([fake.inputs])
    heat = heat_map(model, fake.inputs, output)
    if heat is None:
        raise SystemExit("This model gives no heat map.")
    inside = cv2.resize(mask, heat.shape[::-1], interpolation=cv2.INTER_AREA) > 0.5
    hot = heat.ravel().argsort().argsort().reshape(heat.shape) >= round((1 - HOT_SHARE) * heat.size)
    # The other region has the hot one's size and shape, wrapped at the edges, and overlaps it least.
    moved = [np.roll(hot, shift, (0, 1)) for shift in rng.permutation(list(np.ndindex(hot.shape)))]
    other = min(moved, key=lambda region: (region & hot).sum())
    hidden = [fake.inputs | {"pixels": covered(fake.inputs["pixels"], region)} for region in (hot, other)]
    before, after = log_odds(model, output)[0], log_odds(model, model.network.run(hidden))
    falls = [probability(before) - probability(odds) for odds in after]
    return [
        inside[hot].mean(),
        inside.mean(),
        inside.flat[heat.argmax()],
        *falls,
        *(before - after),
        after[0] < after[1],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--faces", type=int, default=200)
    options = parser.parse_args()
    scanner, rng = Scanner(options.model), np.random.default_rng(0)
    faces = list(islice(real_faces(options.data, scanner, rng), options.faces))
    if len(faces) < 2:
        raise SystemExit(f"{options.data} has too few real photos of faces.")
    measured = []
    for face, donor in zip(faces, faces[1:] + faces[:1], strict=True):
        _, pixels, mask = self_blend(face.inputs, max(face.box[2:]), donor.inputs, rng)
        measured.append(
            measure(scanner.model, replace(face, inputs=face.inputs | {"pixels": pixels}), mask, rng)
        )
    values = np.array(measured, float)
    margins = 1.96 * values.std(0, ddof=1) / np.sqrt(len(values))
    title = f"Heat maps of model {scanner.model.card.version} on {len(values)} self-blended faces"
    rows = list(zip(ROWS, values.mean(0).tolist(), margins.tolist(), strict=True))
    rich.print(Table(title, ("", "mean", "± (95 %)"), rows))


if __name__ == "__main__":
    main()
