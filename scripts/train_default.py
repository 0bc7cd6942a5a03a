"""Rebuild the bundled model. Run it again to resume.

    python scripts/train_default.py labels.csv runs [--keep-out other-labels.csv]

`labels.csv` lists the data sets of docs/model-card.md, under the names used there. The first two stages leave
six sets out of training, so `runs/left-out` measures the recipe on fakes and people that it has never seen. The
third goes on from it with all of them. `runs/final` is the model, and each stage's manifest lies beside it.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from facetell.datasets import Manifest, load

TEST_ONLY = {"uadfv", "dfdc"}
LEFT_OUT = {"inswapper", "sdfvd", "sfhq-t2i", "masked", "widerface", "voteview"}
SETTINGS = {
    "terms": "Non-commercial use only, because most of the training data is.",
    "accelerator": "cpu",
    "devices": 2,
    "batch_size": 16,
    "blended": 0.26,
    # The rate falls to zero, and the few faces that are checked after each epoch are too noisy to choose by.
    "monitor": "last",
    "val_samples": 30,
    "calibration_samples": 100,
}
WEIGHTS = {
    "140k": 1.4,
    "openforensics": 1.15,
    "ffpp": 1.6,
    "yonsei": 1.8,
    "sdfd": 1.9,
    "generated-photos": 0.15,
}
STAGES = {
    "first": {
        "devices": 1,
        "batch_size": 24,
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
    },
    "left-out": {"epochs": 6, "epoch_size": 12800, "seed": 1, "weights": WEIGHTS},
    "final": {
        "epochs": 6,
        "epoch_size": 12800,
        "seed": 2,
        "weights": WEIGHTS | {"sdfd": 1.2, "sdfvd": 2.0, "inswapper": 3.0, "sfhq-t2i": 2.0, "voteview": 2.5},
        "calibration_samples": 400,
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

    everything = load(arguments.labels)
    kept_out = {entry.digest for entry in load(arguments.keep_out).entries} if arguments.keep_out else set()
    entries = everything.entries
    final = moved_to_test(
        everything, {e.group for e in entries if e.dataset in TEST_ONLY or e.digest in kept_out}
    )
    unseen = (
        replace(e, split="test") if e.dataset in LEFT_OUT and e.split == "train" else e for e in final.entries
    )
    left_out = replace(final, entries=tuple(unseen))
    start = "clip"
    for stage, settings in STAGES.items():
        folder, data = arguments.runs / stage, arguments.runs / f"{stage}.csv"
        if not (folder / "model.json").exists():
            (final if stage == "final" else left_out).save(data)
            # Through the command, because training in several processes runs its program again in each.
            command = [sys.executable, "-m", "facetell", "train", "default", "--data", data, "--out", folder]
            for key, value in (SETTINGS | settings | {"start": start}).items():
                command += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
            subprocess.run(command, check=True)
        start = str(folder)


if __name__ == "__main__":
    main()
