"""Train a generator, fill up the fakes with its samples, and train its discriminator on as the detector."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from facetell.datasets import Entry
from facetell.datasets.cache import Stored
from facetell.features import Inputs
from facetell.training import loop
from facetell.training.examples import Example, Examples
from facetell.training.methods.game import Game
from facetell.training.methods.recipes import Gan

SHEET = "samples.png"
_GENERATED = Entry("", "fake", "generated")
_BATCH = 64


@dataclass(frozen=True)
class Filled(Examples):
    """Examples among which are generated ones, whose pixels lie in the file `made`."""

    made: Path = field(kw_only=True)

    def load(self, example: Example) -> Inputs:
        if example.entry != _GENERATED:
            return super().load(example)
        pixels = np.array(np.load(self.made, mmap_mode="r")[example.sample.id])
        return {"pixels": pixels, "label": np.ones((), np.float32)}


def fill(examples: Examples, game: Game, count: int, path: Path) -> Filled:
    """Add `count` of the generator's samples to the training split, as fakes."""
    size = game.recipe.reading.size
    pictures = np.lib.format.open_memmap(path, "w+", np.uint8, (count, size, size, 3))
    for at in range(0, count, _BATCH):
        pictures[at : at + _BATCH] = game.samples(min(_BATCH, count - at), game.recipe.seed + at + 1).numpy()
    pictures.flush()
    added = [Example(_GENERATED, Stored(number, 0, 0, size)) for number in range(count)]
    return Filled(examples.cache, [*examples.train, *added], examples.val, made=path)


def fit(recipe: Gan, examples: Examples, work: Path) -> loop.Fitted:
    on_gpu = loop.begin(recipe)
    detector = recipe.network(examples)
    game = Game(recipe, examples, detector, on_gpu)
    steps = recipe.generator_steps
    if steps is None:
        steps = recipe.epochs * max(len(game.real) // recipe.batch_size, 1)
    game.play(steps, work / "game.ckpt")
    lacking = max(2 * len(game.real) - len(examples.train), 0) if recipe.fill and steps else 0
    if lacking:
        examples = fill(examples, game, lacking, work / f"generated-{os.environ.get('LOCAL_RANK', 0)}.npy")
    fitted = loop.fit(recipe, examples, work, detector.train())
    sheet = np.vstack([np.hstack(list(row.numpy())) for row in game.progress["rows"]])
    return replace(
        fitted,
        seconds=fitted.seconds + game.progress["seconds"],
        notes=[
            f"The generator took {steps} steps, and {lacking} of its samples joined the fakes.",
            *fitted.notes,
        ],
        files={SHEET: cv2.imencode(".png", sheet[..., ::-1])[1].tobytes()} if steps else {},
    )
