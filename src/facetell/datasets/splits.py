"""Deal whole groups of files to train, val and test, or to folds."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from facetell.datasets.manifest import LABELS, SPLITS, Entry, Manifest, Split
from facetell.errors import DataError, SettingError

_HELD_OUT = 0.1


@dataclass(slots=True)
class _Group:
    members: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=lambda: [0, 0])
    """Real files, then fake ones."""


def safest(splits: Iterable[Split | None]) -> Split | None:
    """Test wins over val, and val over train: a file that is measured on is never learnt from."""
    return max(filter(None, splits), key=SPLITS.index, default=None)


def _shuffled(entries: Sequence[Entry], keys: Iterable[Hashable], seed: int) -> list[_Group]:
    """Groups in an order that follows from the seed and their content, not from where they lie."""
    groups: defaultdict[Hashable, _Group] = defaultdict(_Group)
    for i, (entry, key) in enumerate(zip(entries, keys, strict=True)):
        groups[key].members.append(i)
        groups[key].counts[LABELS.index(entry.label)] += 1

    def rank(group: _Group) -> bytes:
        content = min(entries[i].digest or f"~{Path(entries[i].path).name}" for i in group.members)
        return hashlib.sha256(f"{seed} {content}".encode(errors="replace")).digest()

    return sorted(groups.values(), key=rank)


def _totals(groups: Sequence[_Group]) -> list[int]:
    return [sum(group.counts[label] for group in groups) for label in (0, 1)]


def _hold_out(groups: list[_Group], totals: Sequence[int]) -> tuple[list[_Group], list[_Group]]:
    """Take about a tenth of each class's total, never a class's last group. Returns taken and kept."""
    lacking = [max(1, round(total * _HELD_OUT)) if total else 0 for total in totals]
    left, before = _totals(groups), _totals(groups)
    taken: set[int] = set()

    def can_spare(group: _Group) -> bool:
        return all(count < rest for count, rest in zip(group.counts, left, strict=True) if count)

    def take(i: int) -> None:
        taken.add(i)
        for label, count in enumerate(groups[i].counts):
            lacking[label] -= count
            left[label] -= count

    for i, group in enumerate(groups):
        if max(lacking) <= 0:
            break
        # By how much the squared distance from the wanted shares would shrink.
        gain = sum(
            n * (2 * lacking[label] - n) / totals[label] ** 2 for label, n in enumerate(group.counts) if n
        )
        if gain > 0 and can_spare(group):
            take(i)
    for label in (0, 1):
        if left[label] == before[label]:
            spare = [i for i, g in enumerate(groups) if g.counts[label] and i not in taken and can_spare(g)]
            if spare:
                take(min(spare, key=lambda i: len(groups[i].members)))
    return [groups[i] for i in sorted(taken)], [g for i, g in enumerate(groups) if i not in taken]


def assign(entries: Sequence[Entry], keys: Iterable[Hashable], seed: int) -> list[Split]:
    """A split for each entry of one data set. Entries with the same key get the same one.

    Official splits are kept, and a missing val or test is taken out of the official train. Groups
    without an official split are dealt 80/10/10.
    """
    sides: dict[Split | None, list[_Group]] = {split: [] for split in (*SPLITS, None)}
    for group in _shuffled(entries, keys, seed):
        sides[safest(entries[i].split for i in group.members)].append(group)
    held_out: tuple[Split, ...] = ("test", "val")
    official = {entry.split for entry in entries}
    for source in ("train", None):
        totals = _totals(sides[source])
        for split in held_out:
            if source is None or split not in official:
                taken, sides[source] = _hold_out(sides[source], totals)
                sides[split] += taken
    dealt = {
        i: split or "train" for split, groups in sides.items() for group in groups for i in group.members
    }
    return [dealt[i] for i in range(len(entries))]


def folds(manifest: Manifest, k: int, seed: int = 0) -> list[Manifest]:
    """`k` manifests for cross-validation, with whole groups and a like share of each class in every fold.

    The test split, official or not, is the same in all of them, so their figures compare with each
    other and with a plain run. Every other file is val in one fold and train in the rest.
    """
    if k < 2:
        raise SettingError(f"Cross-validation needs at least 2 folds, not {k}.")
    rest = [entry for entry in manifest.entries if entry.split != "test"]
    groups = _shuffled(rest, (entry.group or entry.path for entry in rest), seed)
    if len(groups) < k:
        raise DataError(
            f"{manifest.name} has {len(groups)} groups outside its test split, too few for {k} folds."
        )
    totals = _totals(groups)
    overall = [[0, 0] for _ in range(k)]
    by_dataset: defaultdict[str, list[list[int]]] = defaultdict(lambda: [[0, 0] for _ in range(k)])
    fold_of: dict[str, int] = {}
    for group in sorted(groups, key=lambda group: -len(group.members)):
        filled = by_dataset[rest[group.members[0]].dataset]
        weights = [
            count / total**2 if count else 0 for count, total in zip(group.counts, totals, strict=True)
        ]
        _, _, fold = min(
            (weights[0] * real + weights[1] * fake, sum(overall[i]), i)
            for i, (real, fake) in enumerate(filled)
        )
        for label, count in enumerate(group.counts):
            filled[fold][label] += count
            overall[fold][label] += count
        fold_of.update((rest[i].path, fold) for i in group.members)

    def placed(entry: Entry, fold: int) -> Entry:
        split: Split = "val" if fold_of.get(entry.path) == fold else "train"
        return entry if entry.split in ("test", split) else replace(entry, split=split)

    return [replace(manifest, entries=tuple(placed(e, fold) for e in manifest.entries)) for fold in range(k)]
