"""Data sets become one manifest in which every file has a digest, a group and a split."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facetell.datasets.duplicates import Indices, by_key, copies, union
from facetell.datasets.fingerprints import fingerprints
from facetell.datasets.layouts import CELEB_ID
from facetell.datasets.manifest import LABELS, SPLITS, Entry, Manifest, Split, is_saved, listing
from facetell.datasets.reading import read
from facetell.datasets.splits import assign, safest
from facetell.errors import DataError

Source = str | os.PathLike[str]


def load(data: Source | Sequence[Source], *, seed: int = 0) -> Manifest:
    """Read one data set or several, and split them so that nothing leaks.

    >>> load(["FaceForensics++", "mine/labels.csv"]).select("test")  # doctest: +SKIP

    Each data set is split on its own. Then files with a copy in another set move, with their
    groups, to the safest of their splits. A saved manifest keeps the splits that it was saved with.
    """
    sources = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not sources:
        raise DataError("Name at least one data set.")
    manifests = [read(source) for source in sources]
    entries, origins = _gathered(manifests)
    marks = fingerprints([entry.path for entry in entries])
    for i, (e, mark) in enumerate(zip(entries, marks, strict=True)):
        entries[i] = Entry(
            e.path, e.label, e.dataset, e.method, e.pair, e.group, e.split, mark.digest, e.columns
        )
    settled = [
        is_saved(Path(source).expanduser()) and all(entry.split for entry in manifest.entries)
        for source, manifest in zip(sources, manifests, strict=True)
    ]
    if settled == [True]:
        return replace(manifests[0], entries=tuple(entries))
    name = " + ".join(manifest.name for manifest in manifests)
    notes = [note for manifest in manifests for note in manifest.notes]
    del manifests

    # Celeb-DF's official test list shares people and scenes with the rest. Following those ties
    # would make all of it test.
    shared = np.array([bool(entry.split) and CELEB_ID in entry.columns for entry in entries], bool)
    sets = by_key(entry.dataset for entry in entries)
    within, across = copies(marks, sets, shared)
    pairs = by_key(
        entry.pair and (entry.dataset, entry.pair, is_shared and entry.split)
        for entry, is_shared in zip(entries, shared.tolist(), strict=True)
    )
    named = by_key(entry.group and (entry.dataset, entry.group) for entry in entries)
    groups = union(within, pairs, named)
    splits = [entry.split for entry in entries]
    for first, members in _members(sets).items():
        if not settled[origins[first]]:
            dealt = assign([entries[i] for i in members], groups[members].tolist(), seed)
            for i, split in zip(members, dealt, strict=True):
                splits[i] = split
    named = by_key(e.group and (origin, e.group) for e, origin in zip(entries, origins, strict=True))
    final = _placed(entries, union(groups, across, named), splits)
    notes += [*_notes_on_copies(final, across), *_notes_on_splits(entries, splits, final)]
    return Manifest(name, tuple(final), tuple(notes))


def _gathered(manifests: Sequence[Manifest]) -> tuple[list[Entry], list[int]]:
    """Each file once, with the number of its manifest. Data sets that share a name are numbered."""
    entries: dict[str, Entry] = {}
    origins = []
    uses: Counter[str] = Counter()
    for origin, manifest in enumerate(manifests):
        uses.update({entry.dataset for entry in manifest.entries if entry.path not in entries})
        for entry in manifest.entries:
            if (earlier := entries.get(entry.path)) is None:
                number = uses[entry.dataset]
                entries[entry.path] = (
                    replace(entry, dataset=f"{entry.dataset} ({number})") if number > 1 else entry
                )
                origins.append(origin)
            elif earlier.label != entry.label:
                raise DataError(
                    f"{entry.path} is {earlier.label} in {earlier.dataset} "
                    f"but {entry.label} in {entry.dataset}. Correct one of the labels."
                )
    return list(entries.values()), origins


def _members(groups: Indices) -> dict[int, list[int]]:
    members = defaultdict(list)
    for i, group in enumerate(groups.tolist()):
        members[group].append(i)
    return members


def _group_name(entry: Entry) -> str:
    name = entry.group or entry.digest[:16] or entry.path
    return name if name.startswith(f"{entry.dataset}/") else f"{entry.dataset}/{name}"


def _placed(entries: Sequence[Entry], groups: Indices, splits: Sequence[Split | None]) -> list[Entry]:
    final = list(entries)
    for members in _members(groups).values():
        name, split = min(_group_name(entries[i]) for i in members), safest(splits[i] for i in members)
        for i in members:
            e = entries[i]
            final[i] = Entry(e.path, e.label, e.dataset, e.method, e.pair, name, split, e.digest, e.columns)
    return final


def _notes_on_copies(entries: Sequence[Entry], alike: Indices) -> Iterator[str]:
    if count := int((np.bincount(alike)[alike] > 1).sum()):
        yield f"{count:,} files have a copy or near-copy, and are kept on one side with it."
    real = {entry.digest for entry in entries if entry.label == "real"} - {""}
    both = [entry.path for entry in entries if entry.label == "fake" and entry.digest in real]
    yield from listing("Labelled fake, but byte for byte the same as a real file", both)


def _notes_on_splits(
    entries: Sequence[Entry], dealt: Sequence[Split | None], final: Sequence[Entry]
) -> Iterator[str]:
    official = {(entry.dataset, entry.split) for entry in entries}
    moved = []
    for entry, split, placed in zip(entries, dealt, final, strict=True):
        overruled = entry.split not in (None, split) and (entry.dataset, split) in official
        if overruled or split != placed.split:
            moved.append(entry.path)
    yield from listing("Moved to val or test, to be with a copy or with their group", moved)
    present = {(entry.dataset, entry.split, entry.label) for entry in final}
    sides = {(dataset, split) for dataset, split, _ in present}
    for dataset in dict.fromkeys(entry.dataset for entry in entries):
        taken = [split for split in SPLITS if (dataset, split) in sides - official]
        if taken and (dataset, "train") in official:
            yield f"{dataset} has no official {' or '.join(taken)} split, so part of train serves as such."
        labels = [label for label in LABELS if any((dataset, split, label) in present for split in SPLITS)]
        gaps = [f"{label} in {s}" for s in SPLITS for label in labels if (dataset, s, label) not in present]
        if gaps and (dataset, "train") in sides:
            yield f"{dataset} has too few separate groups of files: there is no {', no '.join(gaps)}."
    if any(entry.split and CELEB_ID in entry.columns for entry in entries):
        yield "Celeb-DF's official test list is kept as it is. It shares people and scenes with the rest."
