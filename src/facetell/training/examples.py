"""Cached samples with their labels, and the order in which training draws them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import numpy as np
from torch.utils.data import Dataset

from facetell.datasets import Entry, Split
from facetell.datasets.cache import SampleCache, Stored
from facetell.datasets.prepare import Prepared
from facetell.errors import DataError
from facetell.features import Inputs
from facetell.scanning.verdicts import prominence

K = TypeVar("K")
Rng = np.random.Generator
Draw = Callable[[int, int], list[Inputs]]
"""Given an epoch and a position in it, the inputs of one or more examples, each with its `label`."""

_SMALL, _KEPT = 16_000, 50_000  # Samples under this many bytes cost more to unpack than to learn from.


@dataclass(frozen=True, slots=True)
class Example:
    entry: Entry
    sample: Stored

    @property
    def fake(self) -> bool:
        return self.entry.label == "fake"


@dataclass(frozen=True)
class Examples:
    """What a recipe learns from."""

    cache: SampleCache
    train: Sequence[Example]
    val: Sequence[Example]
    held_frames: Sequence[Example] = ()
    """With a split by frame: frames, of the same videos, that neither training nor validation sees."""
    _kept: dict[int, Inputs] = field(default_factory=dict, init=False, repr=False, compare=False)

    def load(self, example: Example) -> Inputs:
        inputs = self._kept.get(example.sample.id) or self.cache.inputs(example.sample)
        if len(self._kept) < _KEPT and sum(array.nbytes for array in inputs.values()) < _SMALL:
            self._kept[example.sample.id] = inputs
        return inputs | {"label": np.array(example.fake, np.float32)}


def _of_file(entry: Entry, samples: Sequence[Stored]) -> list[Example]:
    """Every face of a real file is real. Of a fake file, only the most prominent is taken to be the fake."""
    examples = [Example(entry, sample) for sample in samples]
    if entry.label == "real":
        return examples
    faces = grouped(examples, lambda example: example.sample.track).values()
    return max(faces, key=lambda face: prominence(example.sample.side for example in face))


def _with_both_labels(train: list[Example], val: list[Example]) -> tuple[list[Example], list[Example]]:
    """In a small set, a class's only validation file may give no sample. A training group takes its place."""
    for fake in {False, True} - {example.fake for example in val}:
        groups = grouped(train, lambda example: example.entry.group or example.entry.path)
        holders = {label: [g for g in groups.values() if any(e.fake == label for e in g)] for label in (0, 1)}
        spare = [group for group in holders[fake] if [group] not in holders.values()]
        if spare and all(example.fake != fake for example in val):
            moved = min(spare, key=len)
            train = [example for group in groups.values() if group is not moved for example in group]
            val = val + moved
    return train, val


def gather(
    prepared: Prepared,
    entries: Iterable[Entry],
    split_by: Literal["group", "frame"],
    seed: int,
    fold: tuple[int, int] = (0, 10),
) -> Examples:
    """A split by frame holds out part `fold[0]` of `fold[1]`, and validates on a tenth of the pool."""
    splits: dict[Split | None, list[Example]] = defaultdict(list)
    for entry in entries:
        if entry.split != "test" and entry.digest in prepared.samples:
            splits[entry.split] += _of_file(entry, prepared.samples[entry.digest])
    train, val, held = splits["train"], splits["val"], list[Example]()
    if split_by == "frame":
        pool, train, val = train + val, [], []
        for same in grouped(pool, lambda example: example.fake).values():
            shuffled = [same[i] for i in np.random.default_rng(seed).permutation(len(same))]
            held += shuffled[fold[0] :: fold[1]]
            del shuffled[fold[0] :: fold[1]]
            tenth = max(len(same) // 10, 1)
            val += shuffled[:tenth]
            train += shuffled[tenth:]
    else:
        train, val = _with_both_labels(train, val)
    parts = {"training": train, "validation": val} | ({"held-out": held} if split_by == "frame" else {})
    for name, examples in parts.items():
        if lacking := {"real", "fake"} - {example.entry.label for example in examples}:
            cause = (
                f" {len(prepared.skipped)} files gave no sample, such as: {prepared.skipped[0].reason}."
                if prepared.skipped
                else ""
            )
            raise DataError(f"The {name} split has no usable {' or '.join(sorted(lacking))} file.{cause}")
    return Examples(prepared.cache, train, val, held)


def grouped(examples: Iterable[Example], key: Callable[[Example], K]) -> dict[K, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[key(example)].append(example)
    return dict(groups)


def stratum(example: Example) -> tuple[str, bool]:
    return example.entry.dataset, example.fake


def thinned(examples: Sequence[Example], most: int) -> list[Example]:
    """Up to `most` examples of each data set and label, evenly spread over its files and moments."""
    return [
        same[i]
        for same in grouped(examples, stratum).values()
        for i in np.linspace(0, len(same) - 1, min(most, len(same))).round().astype(int)
    ]


class Epoch(Dataset[list[Inputs]]):
    """One epoch of draws. Each depends on its position alone, so a run repeats and resumes exactly."""

    def __init__(self, draw: Draw, epoch: int, positions: range) -> None:
        self._draw, self._epoch, self._positions = draw, epoch, positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> list[Inputs]:
        return self._draw(self._epoch, self._positions[index])


class Shuffled:
    """Draws that go through the training examples without repeats, real and fake by turns if `balance`."""

    def __init__(
        self,
        examples: Examples,
        augment: Callable[[Inputs, Rng], Inputs],
        balance: bool,
        seed: int,
        size: int | None,
    ) -> None:
        self._examples, self._augment, self._seed = examples, augment, seed
        self._pools = list(grouped(examples.train, lambda example: balance and example.fake).values())
        self._orders: dict[int, tuple[int, Sequence[int]]] = {}
        self.size = size or len(examples.train)

    def __call__(self, epoch: int, position: int) -> list[Inputs]:
        turn, which = divmod(epoch * self.size + position, len(self._pools))
        lap, at = divmod(turn, len(pool := self._pools[which]))
        if which not in self._orders or self._orders[which][0] != lap:
            self._orders[which] = (
                lap,
                np.random.default_rng([self._seed, which, lap]).permutation(len(pool)).tolist(),
            )
        inputs = self._examples.load(pool[self._orders[which][1][at]])
        return [self._augment(inputs, np.random.default_rng([self._seed, epoch, position, 1]))]
