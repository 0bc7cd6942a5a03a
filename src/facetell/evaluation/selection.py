"""Which files are measured, and which of them a model has met before."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from facetell.datasets import Entry, Manifest, Split
from facetell.datasets.duplicates import by_key
from facetell.datasets.fingerprints import fingerprints
from facetell.errors import DataError
from facetell.evaluation.metrics import Indices
from facetell.models.model import digest_keys, seen

TIES = ("", "trained", "calibrated", "related")
"""How a model knows a file: not at all, from training, from calibration, or through a file of its group."""


@dataclass(frozen=True)
class Seen:
    """Files of a data set that a model has met before."""

    trained: int = 0
    calibrated: int = 0
    related: int = 0
    """Not seen themselves, but in a group with a file that was."""
    left_out: int = 0
    """Files that are in no figure, because this model or one that it is compared with has met them."""


@dataclass(frozen=True)
class Selection:
    entries: tuple[Entry, ...]
    groups: Indices
    ties: Mapping[str, NDArray[np.uint8]]
    """For each model, the place in `TIES` of each entry."""
    datasets: Mapping[str, Indices]
    """The entries of each data set. A set that has none left is still named."""
    seen: Mapping[tuple[str, str], Seen]
    """By model and data set."""
    notes: tuple[str, ...]


def _with_digests(entries: Sequence[Entry]) -> list[Entry]:
    """A manifest that was built by hand has no digests, and without them no leak would show."""
    lacking = [entry.path for entry in entries if not entry.digest]
    marks = dict(zip(lacking, fingerprints(lacking), strict=True)) if lacking else {}
    return [entry if entry.digest else replace(entry, digest=marks[entry.path].digest) for entry in entries]


def _ties(model: str, keys: NDArray[np.uint64], groups: Indices) -> NDArray[np.uint8]:
    known = seen(model)
    trained, calibrated = (np.isin(keys, part) & (keys != 0) for part in (known["train"], known["val"]))
    related = np.isin(groups, groups[trained | calibrated])
    return np.select([trained, calibrated, related], [1, 2, 3]).astype(np.uint8)


def _sample(entries: Sequence[Entry], members: Sequence[int], limit: int | None, seed: int) -> list[int]:
    """At most `limit` of each label, chosen by content, so that a larger limit only adds files."""
    if limit is None:
        return list(members)

    def rank(i: int) -> bytes:
        return hashlib.sha256(f"limit {seed} {entries[i].digest}".encode()).digest()

    by_label = defaultdict(list)
    for i in sorted(members, key=rank):
        by_label[entries[i].label].append(i)
    return sorted(i for same in by_label.values() for i in same[:limit])


def select(
    manifest: Manifest,
    models: Sequence[str],
    split: Split | Literal["all"],
    skip_seen: bool,
    limit: int | None,
    seed: int,
) -> Selection:
    """The files of a split. With `skip_seen`, only those new to every model, so that models compare."""
    if not (in_split := len(manifest.select(split).entries)):
        raise DataError(f"{manifest.name} has no file in the split {split}. `--split all` takes every file.")
    entries = _with_digests(manifest.entries)
    groups = by_key(entry.group or entry.digest for entry in entries)
    keys = digest_keys(entry.digest for entry in entries)
    ties = {model: _ties(model, keys, groups) for model in models}
    skipped = (np.any(list(ties.values()), axis=0) & skip_seen).tolist()
    candidates: dict[str, list[int]] = {entry.dataset: [] for entry in entries}
    for i, entry in enumerate(entries):
        if split in (entry.split, "all"):
            candidates[entry.dataset].append(i)

    chosen: list[int] = []
    datasets, counts, notes = {}, {}, []
    for dataset, members in candidates.items():
        fresh = [i for i in members if not skipped[i]]
        kept = _sample(entries, fresh, limit, seed)
        datasets[dataset] = np.arange(len(chosen), len(chosen) + len(kept))
        chosen += kept
        for model in models:
            _, *tied = np.bincount(ties[model][members if skip_seen else kept], minlength=len(TIES)).tolist()
            counts[model, dataset] = replace(Seen(*tied), left_out=len(members) - len(fresh))
        if not members:
            notes.append(f"{dataset} has no file in the split {split}.")
    if in_split < len(entries):
        notes.append(
            f"The {split} split has {in_split:,} of {len(entries):,} files. `--split all` takes all."
        )
    if limit:
        notes.append(
            f"A sample, with seed {seed}: at most {limit:,} of each data set's reals and of its fakes."
        )
    picked = {model: tie[chosen] for model, tie in ties.items()}
    return Selection(
        tuple(entries[i] for i in chosen), groups[chosen], picked, datasets, counts, tuple(notes)
    )
