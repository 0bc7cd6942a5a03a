"""Scan labelled files in worker processes, and keep only what the figures need."""

import sys
import time
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from facetell.datasets import Entry
from facetell.datasets.workers import in_parallel
from facetell.errors import MediaError
from facetell.evaluation.conditions import Degraded
from facetell.evaluation.metrics import Flags, Indices, Values
from facetell.faces import open_finder
from facetell.media import open_media
from facetell.results import Result, Verdict
from facetell.scanning.many import worker_scanner
from facetell.scanning.verdicts import prominence

CLEAN = "clean"
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class _Outcome(NamedTuple):
    verdict: Verdict
    reason: str | None
    score: float | None = None
    frames: Sequence[float] = ()
    seconds: float = 0.0


@dataclass(frozen=True)
class Scans:
    """What one model said under one condition, in the order of the files."""

    verdicts: NDArray[np.uint8]
    """Places in `VERDICTS`."""
    scores: Values
    """NaN where nothing could be scored."""
    reasons: Sequence[str]
    seconds: Values
    frame_scores: Values
    """The score of each look at a face whose label is known, file after file."""
    frame_starts: Indices
    """Where each file's looks start, and at the end their total."""

    @classmethod
    def of(cls, outcomes: Iterable[_Outcome]) -> "Scans":
        verdicts, starts, reasons = array("B"), array("q", [0]), []
        scores, seconds, frames = array("d"), array("d"), array("d")
        for outcome in outcomes:
            verdicts.append(VERDICTS.index(outcome.verdict))
            scores.append(np.nan if outcome.score is None else outcome.score)
            reasons.append(sys.intern(outcome.reason or ""))
            seconds.append(outcome.seconds)
            frames.extend(outcome.frames)
            starts.append(len(frames))
        return cls(
            np.array(verdicts),
            np.array(scores),
            reasons,
            np.array(seconds),
            np.array(frames),
            np.array(starts),
        )

    def said(self, verdict: Verdict, files: Indices) -> Flags:
        return np.asarray(self.verdicts[files] == VERDICTS.index(verdict))

    def by_file(self, files: Indices) -> tuple[Indices, Values]:
        """The scores of `files`, each with its file's place among them."""
        scored = np.flatnonzero(~np.isnan(self.scores[files]))
        return scored, self.scores[files[scored]]

    def by_frame(self, files: Indices) -> tuple[Indices, Values]:
        """The scores of the looks in `files`, each with its file's place among them."""
        starts = self.frame_starts[files]
        counts = self.frame_starts[files + 1] - starts
        owners = np.repeat(np.arange(len(files)), counts)
        return owners, self.frame_scores[np.arange(len(owners)) + (starts + counts - counts.cumsum())[owners]]


def labelled_looks(result: Result, fake: bool) -> list[float]:
    """Every face of a real file is real. Of a fake file, only the most prominent is known to be fake."""
    faces = result.faces
    if fake and faces:
        faces = (max(faces, key=lambda face: prominence(max(sample.box[2:]) for sample in face.samples)),)
    return [sample.score for face in faces for sample in face.samples if sample.score is not None]


def _scan(model: str, seed: int, job: tuple[str, Entry]) -> _Outcome:
    condition, entry = job
    scanner = worker_scanner(model)
    finder = open_finder(scanner.reading.finding)
    start = time.perf_counter()
    try:
        with open_media(entry.path) as media:
            if condition != CLEAN:
                media = Degraded(media, condition, (seed, int(entry.digest or "0", 16)), finder)
            result = scanner.scan_media(media, entry.path)
    except MediaError as error:
        return _Outcome("error", str(error))
    looks = labelled_looks(result, entry.label == "fake")
    return _Outcome(result.verdict, result.reason, result.score, looks, time.perf_counter() - start)


def scan_all(model: str, entries: Sequence[Entry], conditions: Sequence[str], seed: int) -> dict[str, Scans]:
    """Scan every file as it is, and under each condition."""
    names = [CLEAN, *conditions]
    jobs = [(name, entry) for name in names for entry in entries]
    outcomes = in_parallel(
        partial(_scan, model, seed), jobs, "Scanning", lambda _, error: _Outcome("error", str(error))
    )
    scans = {name: Scans.of(islice(outcomes, len(entries))) for name in names}
    next(outcomes, None)  # Running out ends the workers and the progress bar.
    return scans
