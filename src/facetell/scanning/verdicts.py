"""From the scores of single looks to verdicts on faces and files. docs/verdicts.md gives the reasoning."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facetell.models import Card
from facetell.results import Box, FaceResult, Moment, Segment, Verdict

Odds = NDArray[np.float64]

_WINDOW = 2.0  # Seconds from the first to the last look of the shortest stretch that can flag a face.
_CHANCE = 0.6  # Log odds taken off for each e-fold of chances to raise a false alarm.
_CAP = 12.0  # No single look counts for more than these log odds.
_CLEAR_SHARE = 0.25  # A face is judged if this share of the looks at it are clear, or `_CLEAR_COUNT` of them.
_CLEAR_COUNT = 3
_BETWEEN = "the score lies between the thresholds for real and for fake"


@dataclass(frozen=True, slots=True)
class Look:
    """One scored sample."""

    track: int
    time: float
    box: Box
    logits: tuple[float, ...] | None
    """The network's output, or None if the face gave it nothing to read."""
    doubt: str | None = None
    """Why this look is not to be trusted."""
    spared: bool = False
    """The looks before and after agreed, so `logits` is their mean. Such a look counts, but is not shown."""


class Judgement(NamedTuple):
    verdict: Verdict
    score: float | None = None
    reason: str | None = None
    suspected: str | None = None
    warnings: tuple[str, ...] = ()
    faces: tuple[FaceResult, ...] = ()


def probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def prominence(sides: Iterable[int]) -> int:
    """How much a face stands out, by its size and its time on screen, from its longer side in each look."""
    return sum(side**2 for side in sides)


def _discount(odds: float, chances: float) -> float:
    """Weaken a suspicion that had many chances to arise. It is never turned into evidence of real."""
    return min(odds, max(odds - _CHANCE * math.log(max(chances, 1)), 0))


class _Track:
    def __init__(self, looks: Sequence[Look], card: Card, brief: bool) -> None:
        self.looks = looks
        scored = [look for look in looks if look.logits is not None]
        logits = np.reshape([look.logits for look in scored], (-1, len(card.heads)))
        heads, odds = card.calibration.apply(logits), card.calibration.odds(logits)
        self.scores = {look.time: probability(value) for look, value in zip(scored, odds, strict=True)}
        used = np.array([look.doubt is None for look in scored], bool)
        self.doubt = None
        if used.sum() < min(max(_CLEAR_SHARE * len(scored), 1), _CLEAR_COUNT):
            self.doubt = Counter(look.doubt for look in looks if look.doubt).most_common(1)[0][0]
            used[:] = True
        elif brief and len(looks) == 1:
            self.doubt = "the face is seen too briefly to judge"
        self.times = np.array([look.time for look in scored])[used]
        self.odds: Odds = np.clip(odds[used], -_CAP, _CAP)
        self.head = (
            card.heads[int(np.logaddexp.reduce(heads).argmax())] if scored and len(card.heads) > 1 else None
        )

    @cached_property
    def windows(self) -> tuple[Odds, NDArray[np.intp], NDArray[np.intp]]:
        """The evidence of each short stretch of three looks or more, with its first and one past its last look."""
        starts = np.arange(len(self.times))
        ends = np.maximum(np.searchsorted(self.times, self.times + _WINDOW * 0.9) + 1, starts + 3)
        starts, ends = starts[ends <= len(starts)], ends[ends <= len(starts)]
        stretches = (self.odds[start:end].tolist() for start, end in zip(starts, ends, strict=True))
        # By the median, one wild look carries nothing, and one look that misses the fake spoils nothing.
        return np.array([median(odds) for odds in stretches]), starts, ends

    def evidence(self, faces: int, stretches: float) -> float:
        """Log odds that this face is fake throughout, or else in its most suspect stretch."""
        whole = _discount(float(self.odds.mean()), faces)
        windows = self.windows[0]
        if not len(windows):
            return whole
        return max(whole, float(windows.max()) - _CHANCE * math.log(max(stretches, faces)))

    def segments(self, least: float, duration: float) -> tuple[Segment, ...]:
        """The runs of suspect looks that hold a stretch of `least` log odds, or the best that there is."""
        padded = np.pad(self.odds, 1, "edge")
        suspect = np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0) > min(
            least / 2, self.odds.max() / 2
        )
        suspect |= self.odds >= least
        windows, starts, ends = self.windows
        strong = np.full(len(suspect), not len(windows))
        for at in np.flatnonzero(windows >= min(least, windows.max(initial=-np.inf))):
            strong[starts[at] : ends[at]] = True
        # A run reaches halfway to the next look, and no further than the usual gap.
        gaps = np.diff(self.times)
        reach = float(np.median(gaps)) / 2 if len(gaps) else 0.5
        edges = np.flatnonzero(np.diff(suspect, prepend=False, append=False)).reshape(-1, 2)
        return tuple(
            Segment(start=max(self.times[first] - reach, 0), end=min(self.times[past - 1] + reach, duration))
            for first, past in edges
            if strong[first:past].any()
        )


def judge(looks: Iterable[Look], card: Card, duration: float | None = None) -> Judgement:
    """The verdict on a file, from every look at its faces. A photo has no `duration`."""
    by_track: dict[int, list[Look]] = defaultdict(list)
    for look in looks:
        by_track[look.track].append(look)
    if not by_track:
        return Judgement("no_face", reason="no face was found")
    moments = {look.time for group in by_track.values() for look in group}
    tracks = [_Track(group, card, brief=len(moments) > 2) for _, group in sorted(by_track.items())]
    clear = [track for track in tracks if not track.doubt]
    stretches = sum(max(np.ptp(track.times) / _WINDOW, 1) for track in clear)
    chances = len(clear) or len(tracks)
    faces = tuple(
        _face(number, track, card, chances, stretches, duration) for number, track in enumerate(tracks)
    )

    judged = [face for face, track in zip(faces, tracks, strict=True) if not track.doubt]
    top = max(judged or faces, key=lambda face: -1 if face.score is None else face.score)
    main = max(tracks, key=lambda track: prominence(max(look.box[2:]) for look in track.looks))
    if main.doubt and top.verdict != "likely_fake":
        return Judgement("inconclusive", top.score, main.doubt, faces=faces)
    unjudged = len(faces) - len(judged)
    warnings = (f"{unjudged} of {len(faces)} faces could not be judged",) if unjudged else ()
    return Judgement(top.verdict, top.score, top.reason, top.suspected, warnings, faces)


def _face(
    number: int, track: _Track, card: Card, faces: int, stretches: float, duration: float | None
) -> FaceResult:
    samples = tuple(
        Moment(time=look.time, box=look.box, score=track.scores.get(look.time))
        for look in track.looks
        if not look.spared
    )
    box = max(samples, key=lambda sample: sample.score or 0).box
    score = probability(track.evidence(faces, stretches)) if track.scores else None
    face = FaceResult(
        id=number, verdict="inconclusive", score=score, reason=track.doubt, box=box, samples=samples
    )
    if track.doubt or face.score is None:
        return face
    if face.score < card.thresholds.real:
        return face.model_copy(update={"verdict": "likely_real"})
    if face.score < card.thresholds.fake:
        return face.model_copy(update={"reason": _BETWEEN})
    least = math.log(card.thresholds.fake / (1 - card.thresholds.fake))
    segments = track.segments(least, duration) if duration else ()
    return face.model_copy(update={"verdict": "likely_fake", "suspected": track.head, "segments": segments})
