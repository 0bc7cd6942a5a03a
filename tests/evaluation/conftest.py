from dataclasses import replace

import numpy as np
import pytest

import facetell
from facetell.datasets import Entry, Manifest
from tests.evaluation import made


@pytest.fixture(scope="package")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACETELL_CACHE", str(folder / "cache"))
        patch.setenv("FACETELL_CORES", "1")
        yield folder


@pytest.fixture(scope="package")
def manifest(root):
    """`mixed` has four reals, one of them bright, four fakes and two files without a score."""

    def entry(name, label, rgb, dataset="mixed", **facts):
        path = made.photo(root / dataset / f"{name}.png", rgb)
        return Entry(str(path), label, dataset, **{"group": name, "split": "test"} | facts)

    def person(n):
        return {"side": "ab"[n % 2], "id": str(n)}

    reals = [entry(f"r{n}", "real", made.face(made.REAL, n), columns=person(n)) for n in range(3)]
    bright = entry("r3", "real", made.face(0.97), columns=person(3))
    fakes = [
        entry(
            f"f{n}",
            "fake",
            made.face(made.FAKE, n),
            method=made.HOSTILE if n else "swap",
            columns=person(n + 4),
        )
        for n in range(4)
    ]
    blank = entry("blank", "real", np.zeros((64, 64, 3), np.uint8))
    (root / "broken.png").write_text("not a picture")
    broken = replace(blank, path=str(root / "broken.png"), label="fake", group="broken")
    source = entry("source", "real", made.face(made.REAL, 9), group="f1", split="train")
    drawn = [entry(f"d{n}", "fake", made.face(0.9, n), "drawn") for n in range(2)]
    return Manifest("made", (*reals, bright, *fakes, blank, broken, source, *drawn))


@pytest.fixture(scope="package")
def model(root):
    curves = [{"epoch": n, "train_loss": 1 / n, "val_loss": 1.2 / n, "val_auc": 0.9} for n in (1, 2, 3)]
    return made.model(root / "model", seconds=90, curves=curves)


@pytest.fixture(scope="package")
def leaky(root, manifest):
    files = root / "mixed"
    trained, calibrated = [files / "f0.png", files / "source.png"], [files / "r3.png"]
    return made.model(root / "leaky", trained, calibrated, split_by="frame")


@pytest.fixture(scope="package")
def evaluation(model, manifest):
    return facetell.evaluate(model, manifest, conditions=["brightness", "downscale"])
