"""`prepare` and `train`, from data as it lies on disk to a model folder."""

import hashlib
import os
import shutil
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Group

from facetell import datasets
from facetell.datasets import Manifest
from facetell.datasets.loading import Source
from facetell.datasets.prepare import Prepared, prepare_samples
from facetell.datasets.shortcuts import shortcuts
from facetell.errors import SettingError
from facetell.extras import require
from facetell.faces.finders import YUNET
from facetell.models import Card, read_card
from facetell.models.card import CARD
from facetell.tables import Table
from facetell.training.recipe import Recipe
from facetell.training.registry import get_recipe

Data = Source | Sequence[Source] | Manifest

_WORK = ".training"


@dataclass(frozen=True)
class Trained:
    """The model folder that `train` wrote or, with folds, one for each."""

    folders: tuple[Path, ...]
    cards: tuple[Card, ...]
    notes: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return self.folders[0]

    def table(self) -> Table:
        names = ["val_auc", "val_accuracy", "val_loss"]
        names += [
            name for name in ("held_frames_auc", "held_frames_accuracy") if name in self.cards[0].metrics
        ]
        rows: list[list[object]] = [
            [
                folder,
                *(card.metrics[name] for name in names),
                len(card.training.curves),
                round(card.training.seconds),
            ]
            for folder, card in zip(self.folders, self.cards, strict=True)
        ]
        if len(self.cards) > 1:
            for summary in (statistics.mean, statistics.stdev):
                figures = (summary(card.metrics[name] for card in self.cards) for name in names)
                rows.append([summary.__name__, *figures, None, None])
        leaks = ["Split by frame: frames of one video lay on both sides, which flatters these figures."]
        notes = [*self.notes, *(leaks if self.cards[0].training.split_by == "frame" else [])]
        return Table(f"Trained {self.cards[0].recipe}", ["model", *names, "epochs", "seconds"], rows, notes)

    def __rich__(self) -> Group:
        return self.table().__rich__()

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def _manifest(data: Data) -> Manifest:
    return data if isinstance(data, Manifest) else datasets.load(data)


def prepare(
    data: Data,
    recipe: str | Recipe = "default",
    settings: Mapping[str, object] | None = None,
    ray: str | None = None,
) -> Prepared:
    """Split the data, and cache what the recipe reads of each file.

    facetell.prepare("FaceForensics++")
    """
    reading = get_recipe(recipe, settings).training_reading
    manifest = _manifest(data)
    return prepare_samples(replace(manifest, notes=(*manifest.notes, *shortcuts(manifest))), reading, ray)


def train(
    recipe: str | Recipe,
    data: Data,
    out: str | os.PathLike[str],
    *,
    epochs: int | None = None,
    folds: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> Trained:
    """Train a recipe into the folder `out`. If it is stopped, the same call goes on from its last epoch.

    facetell.train("default", "my-faces", "my-model", settings={"start": "default"})
    """
    recipe = get_recipe(recipe, {**(settings or {}), **({} if epochs is None else {"epochs": epochs})})
    require("train", "Training")
    if folds is not None and folds < 2:
        raise SettingError(f"Cross-validation needs at least 2 folds, not {folds}.")
    if parent := recipe.parent():
        read_card(parent)
    out = Path(out).expanduser()
    if out.exists() and not (out / _WORK).is_dir() and (out.is_file() or any(out.iterdir())):
        raise SettingError(f"{out} is not empty, and nothing in it is overwritten. Choose another folder.")
    manifest = _manifest(data)
    runs = {out: manifest}
    if folds is not None:
        by_frame = recipe.split_by == "frame"  # Then `gather` deals the frames to the folds.
        dealt = [manifest] * folds if by_frame else datasets.folds(manifest, folds, recipe.seed)
        runs = {out / f"fold-{n}": fold for n, fold in enumerate(dealt, 1)}
    learnt_from = tuple(entry for entry in manifest.entries if entry.split != "test")
    prepared = prepare(replace(manifest, entries=learnt_from), recipe)
    work = _claim(out, recipe, list(runs.values()))
    for number, (folder, run) in enumerate(runs.items()):
        if not (folder / CARD).exists():
            _train_one(recipe, prepared, run, work / folder.name, folder, (number, folds or 10))
    shutil.rmtree(work)
    skipped = (
        [f"{len(prepared.skipped)} files gave no sample; `prepare` lists them."] if prepared.skipped else []
    )
    return Trained(tuple(runs), tuple(map(read_card, runs)), (*prepared.manifest.notes, *skipped))


def _claim(out: Path, recipe: Recipe, runs: Sequence[Manifest]) -> Path:
    """The folder for checkpoints. Those of a run with other data or settings are neither used nor deleted."""
    key = hashlib.sha256(f"{recipe.name} {recipe.model_dump_json()}".encode())
    for run in runs:
        key.update("".join(f"{entry.digest}{entry.label}{entry.split}" for entry in run.entries).encode())
    work, name = out / _WORK, key.hexdigest()[:16]
    if not (work / name).exists() and (any(work.rglob("*.ckpt")) or any(out.rglob(CARD))):
        raise SettingError(
            f"{out} holds an unfinished run with other data or settings. "
            "Repeat its command to finish it, or choose another folder."
        )
    work.mkdir(parents=True, exist_ok=True)
    (work / name).touch()
    return work


def _train_one(
    recipe: Recipe, prepared: Prepared, manifest: Manifest, work: Path, folder: Path, fold: tuple[int, int]
) -> None:
    from facetell.training.examples import gather
    from facetell.training.finish import finish

    examples = gather(prepared, manifest.entries, recipe.split_by, recipe.seed, fold)
    fitted = recipe.fit(examples, work)
    if not fitted.leader:
        raise SystemExit(0)
    staging = work / "model"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    for name, content in fitted.files.items():
        (staging / name).write_bytes(content)
    if (finding := recipe.reading.finding).finder != "mtcnn":
        # The folder gets its own copy, so that it scans offline and names no path of the trainer's.
        shutil.copyfile(finding.yunet_file(), staging / YUNET)
        recipe = recipe.with_settings({"reading.finding.finder": "yunet"})
    finish(recipe, examples, fitted, staging)
    examples.cache.close()
    folder.mkdir(exist_ok=True)
    for file in sorted(staging.iterdir(), key=lambda file: file.name == CARD):  # The card makes it a model.
        file.replace(folder / file.name)
