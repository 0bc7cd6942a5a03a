"""Rebuild the bundled model. Run it again to resume.

    python scripts/train_default.py labels.csv runs [--keep-out other-labels.csv]

`labels.csv` lists the data sets of docs/model-card.md, under the names used there. The first stage leaves five
sets out of training, which measures the recipe on fakes and people that it has never seen. The second goes on
from it with all of them. `runs/final` is the model, and each stage's manifest lies beside it.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import facetell
from facetell.datasets import Manifest, load

TEST_ONLY = {"uadfv", "dfdc"}
LEFT_OUT = {"inswapper", "sdfvd", "sfhq-t2i", "masked", "widerface"}
SETTINGS = {
    "terms": "Non-commercial use only, because most of the training data is.",
    "batch_size": 24,
    # The rate falls to zero, and the few faces that are checked after each epoch are too noisy to choose by.
    "monitor": "last",
    "val_samples": 30,
}
STAGES = {
    "left-out": {
        "epochs": 9,
        "epoch_size": 4800,
        "kept": 0.6,
        "worn": 0.75,
        "blended": 0.33,
        "weights": {
            "dfdc-faces": 0.9,
            "ffpp": 2.2,
            "yonsei": 1.8,
            "openforensics": 0.8,
            "generated-photos": 0.25,
        },
        "calibration_samples": 100,
    },
    "final": {
        "epochs": 6,
        "epoch_size": 8640,
        "learning_rate": 1.2e-3,
        "seed": 1,
        "weights": {
            "dfdc-faces": 0.8,
            "ffpp": 3.0,
            "yonsei": 1.6,
            "openforensics": 0.8,
            "generated-photos": 0.15,
        }
        | {"sdfvd": 2.5, "inswapper": 3.0, "sfhq-t2i": 2.2},
        "calibration_samples": 300,
    },
}


def moved_to_test(manifest: Manifest, groups: set[str]) -> Manifest:
    entries = (replace(entry, split="test") if entry.group in groups else entry for entry in manifest.entries)
    return replace(manifest, entries=tuple(entries))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels")
    parser.add_argument("runs", type=Path)
    parser.add_argument("--keep-out", help="files that are only ever tested on, with their groups")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("facetell").setLevel(logging.INFO)

    everything = load(arguments.labels)
    kept_out = {entry.digest for entry in load(arguments.keep_out).entries} if arguments.keep_out else set()
    entries = everything.entries
    final = moved_to_test(
        everything, {e.group for e in entries if e.dataset in TEST_ONLY or e.digest in kept_out}
    )
    unseen = (
        replace(e, split="test") if e.dataset in LEFT_OUT and e.split == "train" else e for e in final.entries
    )
    manifests = {"left-out": replace(final, entries=tuple(unseen)), "final": final}
    start = "clip"
    for stage, settings in STAGES.items():
        folder = arguments.runs / stage
        if not (folder / "model.json").exists():
            manifests[stage].save(arguments.runs / f"{stage}.csv")
            facetell.train(
                "default", manifests[stage], folder, settings=SETTINGS | settings | {"start": start}
            )
        start = str(folder)


if __name__ == "__main__":
    main()
