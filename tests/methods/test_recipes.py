import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import facetell
from facetell import datasets
from facetell.errors import SettingError
from facetell.training.examples import gather
from facetell.training.methods import gan
from facetell.training.methods.game import Game
from facetell.training.registry import RECIPES, get_recipe

SMALL = {"reading.size": 32}
RANDOM = SMALL | {"pretrained": False, "precision": "32-true"}
TINY_GAN = RANDOM | {"backbone": "test_resnet", "batch_size": 8}
SETTINGS = {
    "periocular-cnn": {},
    "periocular-hog": {},
    "periocular-sift": {},
    "periocular-ensemble": {},
    "rate-of-change": {},
    "rate-of-change-svm": {},
    "mesonet": SMALL,
    "face-cnn": SMALL | {"augmented": True},
    "face-vgg16": RANDOM,
    "transfer": RANDOM | {"backbone": "test_resnet+test_efficientnet"},
    "gan": TINY_GAN,
}


def test_every_method_is_listed_without_pytorch():
    assert set(RECIPES) == {"default", *SETTINGS}
    code = "import sys, facetell; facetell.recipes('gan'); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_recipe_trains_exports_and_scans(name, folders, tmp_path):
    needs_video = name.startswith("rate-of-change")
    data = folders / ("videos" if needs_video else "photos")
    (card,) = facetell.train(name, data, tmp_path, epochs=1, settings=SETTINGS[name]).cards
    assert card.reading == get_recipe(name, SETTINGS[name]).reading
    assert card.metrics["export_distance"] < 1e-4
    assert ("random weights" in " ".join(card.training.notes)) == ("pretrained" in SETTINGS[name])
    assert (tmp_path / gan.SHEET).exists() == (name == "gan")

    scanner = facetell.Scanner(tmp_path)
    real, fake = (scanner.scan(folders / "videos" / label / "0.mp4").score for label in ("real", "fake"))
    assert 0 <= real <= 1
    assert name != "rate-of-change-svm" or real < 0.5 < fake
    assert scanner.scan(folders / "blank.png").verdict == "no_face"
    photo = scanner.examine(folders / "photos/real/0.png").result
    if needs_video:
        assert (photo.verdict, photo.score) == ("inconclusive", None)
        assert "cannot judge a photo" in photo.reason
    else:
        assert 0 <= photo.score <= 1


def test_photos_cannot_train_a_method_for_video(folders, tmp_path):
    with pytest.raises(facetell.FacetellError, match="22 consecutive frames"):
        facetell.train("rate-of-change", folders / "photos", tmp_path)


def test_folds_by_frame_hold_out_every_frame_once(folders, tmp_path):
    prepared = facetell.prepare(folders / "videos", "rate-of-change-svm")
    folds = [gather(prepared, prepared.manifest.entries, "frame", 0, (n, 3)) for n in range(3)]
    pool = sorted(e.sample.id for e in (*folds[0].train, *folds[0].val, *folds[0].held_frames))
    assert len(set(pool)) == len(pool)
    assert sorted(e.sample.id for fold in folds for e in fold.held_frames) == pool
    trained = facetell.train(
        "rate-of-change-svm", folders / "videos", tmp_path, folds=2, settings={"split_by": "frame"}
    )
    assert [card.metrics["held_frames_auc"] for card in trained.cards] == [1, 1]


def test_validation_files_without_a_face_are_replaced_from_training(folders):
    prepared = facetell.prepare(folders / "photos", "mesonet", SMALL)
    usable = [entry for entry in prepared.manifest.entries if entry.split != "val"]
    examples = gather(prepared, usable, "group", 0)
    train, val = ({example.entry.group for example in part} for part in (examples.train, examples.val))
    assert {example.fake for example in examples.val} == {False, True}
    assert not train & val
    assert train | val == {entry.group for entry in usable if entry.split == "train"}
    last = [next(entry for entry in usable if (entry.split, entry.label) == ("train", "real"))]
    with pytest.raises(facetell.FacetellError, match="validation split has no usable real"):
        gather(prepared, last + [entry for entry in usable if entry.label == "fake"], "group", 0)


def examples_of(folders, recipe, rare):
    """The photos, with two training files left of the class `rare`."""
    manifest = datasets.load(folders / "photos")
    dropped = [entry for entry in manifest.entries if (entry.label, entry.split) == (rare, "train")][2:]
    manifest = replace(manifest, entries=tuple(entry for entry in manifest.entries if entry not in dropped))
    return gather(facetell.prepare(manifest, recipe), manifest.entries, "group", 0)


@pytest.mark.parametrize("rare", ["fake", "real"])
def test_generated_pictures_fill_up_the_fakes_and_never_the_reals(rare, folders, tmp_path, monkeypatch):
    recipe = get_recipe("gan", TINY_GAN | {"epochs": 1, "generator_steps": 2})
    examples, given = examples_of(folders, recipe, rare), []
    fit = gan.loop.fit
    monkeypatch.setattr(gan.loop, "fit", lambda *arguments: given.append(arguments[1]) or fit(*arguments))
    fitted = recipe.fit(examples, tmp_path)
    labels = [float(given[0].load(example)["label"]) for example in given[0].train]
    assert labels.count(0) == sum(not example.fake for example in examples.train)
    assert labels.count(1) == max(labels.count(0), sum(example.fake for example in examples.train))
    assert given[0].val == examples.val
    (tmp_path / "sheet.png").write_bytes(fitted.files[gan.SHEET])
    assert Image.open(tmp_path / "sheet.png").size == (10 * 32, 3 * 32)


def test_the_generator_learns_and_resumes(folders, tmp_path):
    recipe = get_recipe("gan", TINY_GAN)
    examples = examples_of(folders, recipe, "fake")
    target = np.array([200, 60, 40], np.uint8)
    plain = type(
        "Plain", (), {"train": examples.train, "load": lambda _: {"pixels": np.tile(target, (32, 32, 1))}}
    )
    gan.loop.begin(recipe)
    games = [Game(recipe, plain, recipe.network(examples), on_gpu=False) for _ in range(2)]
    for game in games:
        game.play(40, tmp_path / "game.ckpt")
    errors = [np.abs(row.numpy().mean((0, 1, 2)) - target).mean() for row in games[0].progress["rows"]]
    assert errors[-1] < errors[0] / 2
    assert games[1].samples(2, 5).equal(games[0].samples(2, 5))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("rate-of-change", {"reading.sampling.interval": 1}, "consecutive frames"),
        ("rate-of-change", {"reading.window": 400}, "stretch must exceed"),
        ("periocular-cnn", {"pooling": "max"}, "no setting pooling"),
        ("face-cnn", {"reading.finding.finder": "haar"}, "mtcnn, yunet"),
    ],
)
def test_a_wrong_setting_is_named(name, settings, message):
    with pytest.raises(SettingError, match=message):
        get_recipe(name, settings)
