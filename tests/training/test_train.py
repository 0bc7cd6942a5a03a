import json
import shutil

import numpy as np
import pytest
import torch

import facetell
from facetell import datasets
from facetell.errors import DataError, SettingError
from facetell.models import locate
from facetell.models.model import digest_keys, seen
from facetell.training.default.network import Clip
from facetell.training.default.recipe import Default
from facetell.training.examples import Shuffled, gather
from facetell.training.registry import get_recipe


class Tiny(Default):
    """The default recipe on a narrow, random trunk."""

    def network(self, examples):
        network = Clip(self.reading.size, 1, 2, self.kept, width=64)
        with torch.no_grad():
            for layer in network.modules():
                if hasattr(layer, "take"):
                    layer.take(torch.randn(layer.weight.shape[::-1]) / 20, None)
        return network


TINY = Tiny(epochs=3, batch_size=8, epoch_size=16, accelerator="cpu")


def curves(trained):
    return trained.cards[0].training.curves


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    return facetell.train(TINY, data, tmp_path_factory.mktemp("runs") / "tiny")


def test_training_ends_in_a_model_folder_that_scans(trained, data):
    assert {file.name for file in trained.folder.iterdir()} == {
        "model.json",
        "network.onnx",
        "trunk.bin",
        "seen.npz",
    }
    assert [point["epoch"] for point in curves(trained)] == [1, 2, 3]
    assert 0 < facetell.scan(data / "real/0.png", model=trained.folder).score < 1
    assert b"facetell/training" not in (trained.folder / "network.onnx").read_bytes()
    assert "val_auc" in trained._repr_html_()


def test_model_remembers_its_files_and_never_saw_the_test_split(trained, data):
    manifest, remembered = datasets.load(data), seen(trained.folder)
    keys = {
        split: set(digest_keys(e.digest for e in manifest.select(split).entries))
        for split in ("train", "val")
    }
    assert set(remembered["train"]) <= keys["train"]
    assert set(remembered["val"]) <= keys["val"]
    assert len(remembered["train"]) >= len(keys["train"]) - 2


def test_stopped_run_resumes_to_the_same_model(trained, data, tmp_path, monkeypatch):
    steps, loss = [], Clip.loss

    def failing(network, batch):
        steps.append(None)
        if len(steps) == 4:
            raise MemoryError
        return loss(network, batch)

    monkeypatch.setattr(Clip, "loss", failing)
    with pytest.raises(MemoryError):
        facetell.train(TINY, data, tmp_path)
    with pytest.raises(SettingError, match="unfinished run"):
        facetell.train(TINY, data, tmp_path, settings={"seed": 5})
    resumed = facetell.train(TINY, data, tmp_path)
    assert len(steps) == 4 + 4  # The first epoch's two steps were not run again.
    assert curves(resumed) == curves(trained)
    assert resumed.cards[0].version == trained.cards[0].version


def test_folds_give_a_model_each_and_stop_early(data, tmp_path):
    settings = {"patience": 1, "learning_rate": 0.3, "schedule": "constant"}
    folded = facetell.train(TINY, data, tmp_path, folds=2, epochs=40, settings=settings)
    assert [folder.name for folder in folded.folders] == ["fold-1", "fold-2"]
    assert not set(seen(folded.folders[0])["val"]) & set(seen(folded.folders[1])["val"])
    assert len(curves(folded)) < 40


def test_bundled_model_adapts_offline_and_keeps_its_trunk(data, tmp_path):
    adapted = facetell.train(
        "default", data, tmp_path, epochs=1, settings={"start": "default", "epoch_size": 8}
    )
    bundled = locate("default")
    assert (tmp_path / "trunk.bin").read_bytes() == (bundled / "trunk.bin").read_bytes()
    assert adapted.cards[0].version != json.loads((bundled / "model.json").read_text())["version"]
    assert np.isin(seen("default")["train"], seen(tmp_path)["train"]).all()
    real, fake = (facetell.scan(data / label / "0.png", model=tmp_path).score for label in ("real", "fake"))
    assert real < 0.5 < fake


def test_finished_model_is_not_overwritten(trained, data):
    with pytest.raises(SettingError, match="not empty"):
        facetell.train(TINY, data, trained.folder)


def test_one_class_is_refused(data, tmp_path):
    shutil.copytree(data / "real", tmp_path / "set/real")
    with pytest.raises(DataError, match="fake"):
        facetell.train(TINY, tmp_path / "set", tmp_path / "out")


def test_balanced_draws_alternate_and_cover_the_examples(data):
    prepared = facetell.prepare(data)
    few_fakes = [
        e for e in prepared.manifest.entries if e.label == "real" or e.split != "train" or e.path[-5] in "012"
    ]
    examples = gather(prepared, few_fakes, "group", 0)
    draw = Shuffled(examples, lambda inputs, _: inputs, True, 0, None)
    drawn = [draw(epoch, at)[0] for epoch in range(2) for at in range(draw.size)]
    assert np.mean([inputs["label"] for inputs in drawn]) == 0.5
    assert len({inputs["pixels"].tobytes() for inputs in drawn}) == len(examples.train)


def test_settings_are_typed():
    recipe = get_recipe(
        "default", {"learning_rate": "1e-4", "reading.size": "128", "start": "2024", "patience": "3"}
    )
    assert (recipe.learning_rate, recipe.reading.size, recipe.start, recipe.patience) == (
        1e-4,
        128,
        "2024",
        3,
    )
    for settings, cause in [
        ({"rate": 1}, "no setting rate"),
        ({"epochs": "many"}, "epochs"),
        ({"seed.x": 1}, "seed"),
    ]:
        with pytest.raises(SettingError, match=cause):
            get_recipe("default", settings)
