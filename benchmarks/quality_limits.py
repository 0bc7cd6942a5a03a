"""How a model fares as validation faces get smaller, darker, more blurred and more turned. It sets `limits`.

python benchmarks/quality_limits.py DATA [MODEL]
"""

import sys
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

import facetell
from facetell.datasets import load
from facetell.faces import resize
from facetell.features import degrade
from facetell.features.quality import measure
from facetell.models import Model

FACES = 60  # Of each class, at each level.


def main(data: str, name: str = "default") -> None:
    model, val = Model(name), load(data).select("val")
    both = {e.dataset for e in val.entries if e.label == "real"} & {
        e.dataset for e in val.entries if e.label == "fake"
    }
    prepared = facetell.prepare(replace(val, entries=tuple(e for e in val.entries if e.dataset in both)))
    rng = np.random.default_rng(0)
    faces = {"real": [], "fake": []}
    for index in rng.permutation(len(prepared.manifest.entries)):
        entry = prepared.manifest.entries[index]
        found, same = prepared.samples.get(entry.digest), faces[entry.label]
        if found and found[0].side >= 96 and sum(dataset == entry.dataset for dataset, _ in same) < 400:
            same.append((entry.dataset, prepared.cache.inputs(found[0])))

    def report(title, change=lambda rgb: rgb, keep=lambda quality: True):
        real, fake = (
            [face | {"pixels": change(face["pixels"])} for face in spread(same, keep)]
            for same in faces.values()
        )
        odds = model.card.calibration.odds(model.network.run(real + fake).logits)
        alarms = np.mean(1 / (1 + np.exp(-odds[: len(real)])) >= model.card.thresholds.fake)
        auc = roc_auc_score([0] * len(real) + [1] * len(fake), odds)
        light, detail, _ = np.median([measure(face) for face in real + fake], axis=0)
        print(
            f"| {title} | {len(odds)} | {light:.0f} | {detail:.3f} | {auc:.2f} | {alarms:.0%} |", flush=True
        )

    print("| faces | count | brightness | sharpness | AUC | false alarms |\n" + "|---" * 6 + "|")
    report("as they are")
    for side in (64, 48, 40, 32):
        report(
            f"{side} px",
            lambda rgb, side=side: resize(degrade.jpeg(resize(rgb, side, side), 85), *rgb.shape[:2]),
        )
    for factor in (0.3, 0.15, 0.08):
        report(
            f"light x {factor}", lambda rgb, factor=factor: degrade.jpeg(degrade.brightness(rgb, factor), 90)
        )
    for sigma in (2, 3.5, 5):
        report(f"blur {sigma}", lambda rgb, sigma=sigma: degrade.blur(rgb, sigma))
    for low, high in ((0.25, 0.4), (0.4, 9)):
        report(f"turn over {low}", keep=lambda quality, low=low, high=high: low < quality.turn <= high)


def spread(faces, keep):
    """Up to `FACES` of those that pass, taking the data sets by turns."""
    turns = {}
    passing = [
        (next(turns.setdefault(name, iter(range(999)))), face) for name, face in faces if keep(measure(face))
    ]
    return [face for _, face in sorted(passing, key=lambda pair: pair[0])[:FACES]]


if __name__ == "__main__":
    main(*sys.argv[1:])
