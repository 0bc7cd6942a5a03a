"""The figures of one model on some files: whole, broken down, and under conditions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facetell.datasets import Entry
from facetell.errors import SettingError
from facetell.evaluation.bootstrap import Estimate, Resampled, Resampler
from facetell.evaluation.conditions import CONDITIONS
from facetell.evaluation.metrics import Indices
from facetell.evaluation.scoring import CLEAN, Scans
from facetell.evaluation.selection import Selection

Estimates = dict[str, Estimate | None]

_MOST_VALUES = 20  # A column with more is broken down only on request.
_FIELDS = ("method", "split", "group", "pair")


@dataclass(frozen=True)
class Figures:
    """What was measured on some files. A figure that they cannot give is None."""

    real: int
    fake: int
    unscored: int
    """Files, among the real and fake, without a score. They count in `verdicts` but not in the metrics."""
    auc: float | None
    auc_against_all_reals: float | None
    """For fakes from a set without reals: their AUC against the reals of the other sets."""
    frames: int
    by_file: Estimates
    by_frame: Estimates
    verdicts: Estimates


@dataclass(frozen=True)
class UnderCondition(Figures):
    setting: str
    auc_change: Estimate | None
    false_alarms_change: Estimate | None


def _value(entry: Entry, column: str) -> str:
    return (getattr(entry, column) if column in _FIELDS else entry.columns.get(column)) or ""


def find_columns(entries: Sequence[Entry], wanted: Sequence[str]) -> list[str]:
    """The columns that a user names, in any letter case."""
    known = [*_FIELDS, *sorted({name for entry in entries for name in entry.columns})]
    spelt = {name.casefold(): name for name in known}
    for name in wanted:
        if name.strip().casefold() not in spelt:
            raise SettingError(f"The data has no column {name!r}. Choose from {', '.join(known)}.")
    return [spelt[name.strip().casefold()] for name in wanted]


class Measurer:
    """Figures for any part of a selection, from one model's scans of it."""

    def __init__(self, selection: Selection, scans: Mapping[str, Scans], beta: float, seed: int) -> None:
        self._entries, self._groups = selection.entries, selection.groups
        self._scans, self._beta, self._seed = scans, beta, seed
        self._fake = np.array([entry.label == "fake" for entry in selection.entries], bool)
        self._reals = np.flatnonzero(~self._fake)

    def _resampler(self, files: Indices) -> Resampler:
        return Resampler(self._groups[files], self._seed)

    def _auc(self, files: Indices, condition: str) -> Resampled:
        owners, scores = self._scans[condition].by_file(files)
        return self._resampler(files).auc(owners, self._fake[files][owners], scores)

    def _ranked(self, files: Indices) -> Indices:
        """The files that an AUC is taken over: fakes alone are joined by every real."""
        return np.concatenate([files, self._reals]) if self._fake[files].all() else files

    def figures(self, files: Indices, condition: str = CLEAN, borrow: bool = True) -> Figures:
        """With `borrow`, files that are all fake are also ranked against every real."""
        scans, fake, resampler = self._scans[condition], self._fake[files], self._resampler(files)
        (scored, scores), (owners, looks) = scans.by_file(files), scans.by_frame(files)
        by_file = resampler.metrics(scored, fake[scored], scores, self._beta)
        same = np.array_equal(scored, owners) and np.array_equal(scores, looks)  # As in photos of one face.
        by_frame = dict(by_file) if same else resampler.metrics(owners, fake[owners], looks, self._beta)
        against = None
        if borrow and len(scored) and fake.all():
            pairs = min(resampler.groups(scored), len(np.unique(self._groups[self._reals])))
            against = self._auc(self._ranked(files), condition).estimate(pairs)
            by_file["auc_against_all_reals"] = against
        flagged, everyone = scans.said("likely_fake", files), np.ones_like(fake)
        verdicts = {
            "false_alarms": resampler.rate(flagged, ~fake),
            "fakes_found": resampler.rate(flagged, fake),
            "fakes_missed": resampler.rate(scans.said("likely_real", files), fake),
            "inconclusive": resampler.rate(scans.said("inconclusive", files), everyone),
            "no_face": resampler.rate(scans.said("no_face", files), everyone),
            "error": resampler.rate(scans.said("error", files), everyone),
        }
        return Figures(
            real=int((~fake).sum()),
            fake=int(fake.sum()),
            unscored=len(files) - len(scored),
            auc=auc.value if (auc := by_file["auc"]) else None,
            auc_against_all_reals=against.value if against else None,
            frames=len(looks),
            by_file=by_file,
            by_frame=by_frame,
            verdicts=verdicts,
        )

    def breakdowns(self, files: Indices, wanted: Sequence[str]) -> dict[str, dict[str, Figures]]:
        """Figures by column and value. Where only fakes have the column, each value gets all the reals."""
        entries = [self._entries[i] for i in files]
        reals = files[~self._fake[files]]
        found = {}
        for column in dict.fromkeys(["method", *sorted({n for e in entries for n in e.columns}), *wanted]):
            members = defaultdict(list)
            for i, entry in zip(files.tolist(), entries, strict=True):
                if value := _value(entry, column):
                    members[value].append(i)
            holders = [i for same in members.values() for i in same]
            sensible = 1 < len(members) <= min(_MOST_VALUES, len(holders) - 1)
            if members and (sensible or column in ("method", *wanted)):
                shared = reals if self._fake[holders].all() else reals[:0]
                found[column] = {
                    value: self.figures(np.concatenate([members[value], shared]), borrow=not len(reals))
                    for value in sorted(members)
                }
        return found

    def conditions(self, files: Indices) -> dict[str, UnderCondition]:
        """The figures under each condition, and how they differ from those of the same files untouched."""
        names = [name for name in self._scans if name != CLEAN]
        if not names or not len(files):
            return {}
        resampler, ranked = self._resampler(files), self._ranked(files)

        def alarms(condition: str) -> Resampled:
            return resampler.share(self._scans[condition].said("likely_fake", files), ~self._fake[files])

        clean_auc, clean_alarms = self._auc(ranked, CLEAN), alarms(CLEAN)
        return {
            name: UnderCondition(
                **vars(self.figures(files, name)),
                setting=CONDITIONS[name].setting,
                auc_change=self._auc(ranked, name).minus(clean_auc).estimate(),
                false_alarms_change=alarms(name).minus(clean_alarms).estimate(),
            )
            for name in names
        }
