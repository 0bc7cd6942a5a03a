"""Draw each fake beside the real face that is most like it, so that the forgery is all that tells them apart."""

import re
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from facetell.datasets import Entry
from facetell.faces import resize
from facetell.features import Inputs
from facetell.features.quality import measure
from facetell.media import Pixels
from facetell.training.default.blending import self_blend
from facetell.training.default.network import ALTERED, GENERATED, PATCH, UNKNOWN
from facetell.training.default.wear import cover, reframe, wear
from facetell.training.examples import Example, Examples, Rng, grouped

T = TypeVar("T")

_GENERATORS = re.compile(r"stylegan|progan|sdxl|flux|diffusion|midjourney|dall|generated", re.IGNORECASE)
_BLENDABLE = 64  # Pixels. A smaller face has no texture to change.
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples fill the unit interval evenly, however few are taken.


def kind_of(entry: Entry) -> int:
    if not entry.method:
        return UNKNOWN
    return GENERATED if _GENERATORS.search(entry.method) else ALTERED


def _any(items: Sequence[T], rng: Rng) -> T:
    return items[int(rng.integers(len(items)))]


class _Pool(Generic[T]):
    """Draws a data set, by its size to a power and its weight, and then one of its members."""

    def __init__(self, sets: Mapping[str, Sequence[T]], power: float, weights: Mapping[str, float]) -> None:
        self.sets, self._names = sets, list(sets)
        self._ends = np.cumsum(
            [len(members) ** power * weights.get(name, 1) for name, members in sets.items()]
        )

    def draw(self, rng: Rng, at: float | None = None) -> T:
        """`at`, from 0 to 1, settles the data set."""
        place = (rng.random() if at is None else at) * self._ends[-1]
        return _any(self.sets[self._names[np.searchsorted(self._ends, place)]], rng)


class Pairs:
    def __init__(
        self, examples: Examples, blended: float, worn: float, weights: Mapping[str, float], seed: int
    ) -> None:
        self._load, self._blended, self._worn, self._seed = examples.load, blended, worn, seed
        reals = [example for example in examples.train if not example.fake]
        fakes = [example for example in examples.train if example.fake]
        large = [example for example in reals if example.sample.side >= _BLENDABLE] or reals

        def dataset(example: Example) -> str:
            return example.entry.dataset

        self._fakes = _Pool(grouped(fakes, dataset), 0.5, weights)
        others = {name: weight for name, weight in weights.items() if name not in self._fakes.sets}
        self._reals, self._large = (_Pool(grouped(pool, dataset), 0.25, others) for pool in (reals, large))
        self._sources = grouped(reals, lambda example: (example.entry.dataset, example.entry.pair))

    def _partner(self, fake: Example, rng: Rng) -> Example:
        """The same moment of the fake's source, or else a real of its data set, or else one of another."""
        entry, sample = fake.entry, fake.sample
        if entry.pair and (sources := self._sources.get((entry.dataset, entry.pair))):
            return min(
                sources,
                key=lambda real: (
                    real.entry.columns.get("quality") != entry.columns.get("quality"),
                    abs(real.sample.time - sample.time) + 5 * abs(real.sample.side / sample.side - 1),
                ),
            )
        if entry.dataset in self._reals.sets and rng.random() < 0.8:
            return _any(self._reals.sets[entry.dataset], rng)
        # Generators draw crisp faces. Beside any real, crispness would come to mean fake.
        crispness = measure(self._load(fake)).sharpness
        reals = [self._reals.draw(rng) for _ in range(rng.choice([1, 6]))]
        return min(reals, key=lambda real: abs(measure(self._load(real)).sharpness - crispness))

    def __call__(self, epoch: int, position: int) -> list[Inputs]:
        rng = np.random.default_rng([self._seed, epoch, position])
        masks: list[Pixels] = []
        # Every batch gets about the same mix of sources, because the readouts normalise by batch.
        at = (position + epoch**2) * _GOLDEN % 1
        if at < self._blended:
            source = self._large.draw(rng)
            face = self._load(source)
            *pictures, mask = self_blend(face, source.sample.side, self._load(self._large.draw(rng)), rng)
            faces = [face | {"pixels": picture} for picture in pictures]
            masks, kind = [np.zeros(mask.shape, np.uint8), (mask * 255).astype(np.uint8)], ALTERED
        else:
            fake = self._fakes.draw(rng, (at - self._blended) / (1 - self._blended))
            faces, kind = [self._load(self._partner(fake, rng)), self._load(fake)], kind_of(fake.entry)
        covering, framing, wearing = rng.integers(2**63, size=3)
        pair: list[Inputs] = []
        for label, face in enumerate(faces):
            covered = cover(face["pixels"], face["landmarks"], np.random.default_rng(covering))
            pixels = wear(
                reframe(covered, np.random.default_rng(framing)), self._worn, np.random.default_rng(wearing)
            )
            grid = len(pixels) // PATCH
            altered = np.full((grid, grid), -1, np.float32)
            if masks:
                visible = masks[label] * (covered == face["pixels"]).all(2)
                altered[:] = resize(reframe(visible, np.random.default_rng(framing)), grid, grid) / 255
            pair.append(
                {
                    "pixels": pixels,
                    "label": np.array(label, np.float32),
                    "kind": np.array(kind),
                    "altered": altered,
                }
            )
        return pair
