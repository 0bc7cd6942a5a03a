"""95 % intervals, by resampling whole groups.

A resample is a row of weights, and its counts are one matrix product. Past a thousand groups, groups are
dealt at random into a thousand lots, and past a thousand scores, neighbouring scores are merged. So a
resample of 100,000 files costs what one of 1,000 does. The figures themselves are always exact.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facetell.evaluation.metrics import BINS, Flags, Indices, Tally, Values, auc, measure, ratio

RESAMPLES = 1000
_LOTS = 1000
_LEVELS = 1000
_Z = 1.959964
_NO_SHARES = ("mcc", "loss", "calibration_error")


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95 % interval. The interval is None where the groups are too few or too alike."""

    value: float
    low: float | None = None
    high: float | None = None


class Resampled(NamedTuple):
    """A figure, and what it is in each resample."""

    value: float
    draws: Values

    def minus(self, other: "Resampled") -> "Resampled":
        """The paired difference of two figures from one `Resampler`."""
        return Resampled(self.value - other.value, self.draws - other.draws)

    def estimate(self, groups: int = 0, trials: int = 0) -> Estimate | None:
        """The percentile interval, or None for a figure that is undefined.

        Resamples of 0 in n are all 0. So a share that rests on some `groups` then gets Wilson's interval for
        that many trials, and a plain count of `trials` never gets less than Wilson's for them.
        """
        if math.isnan(self.value):
            return None
        draws = self.draws[~np.isnan(self.draws)]
        low, high = np.quantile(draws, [0.025, 0.975]).tolist() if len(draws) else (self.value, self.value)
        if high - low < 1e-9 or groups == 1:
            if not groups:
                return Estimate(self.value)
            trials = groups
        if trials:
            least, most = wilson(self.value, trials)
            low, high = min(low, least), max(high, most)
        if groups:
            low, high = max(low, 0.0), min(high, 1.0)
        return Estimate(self.value, min(low, self.value), max(high, self.value))


def wilson(share: float, trials: int) -> tuple[float, float]:
    pull = _Z**2 / trials
    reach = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4)
    return (share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)


@lru_cache(4)
def _weights(lots: int, seed: int) -> Values:
    """How often each resample draws each lot."""
    drawn = np.random.default_rng(seed).integers(lots, size=(RESAMPLES, lots))
    cells = drawn + lots * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)


def _merged(fake: Flags, scores: Values) -> Indices:
    """The level of each score, highest first. No level holds much of either class, or spans two bins."""
    edges = np.unique(scores)
    if len(edges) > _LEVELS:
        ranked = (np.sort(scores[chosen]) for chosen in (fake, ~fake))
        edges = np.unique(np.concatenate([BINS, *(part[:: len(part) * 2 // _LEVELS + 1] for part in ranked)]))
    return np.unique(-np.searchsorted(edges, scores, "right"), return_inverse=True)[1]


class Resampler:
    """The resamples of some files, given the group of each."""

    def __init__(self, groups: Indices, seed: int = 0) -> None:
        names, self._groups = np.unique(groups, return_inverse=True)
        self._count = min(max(len(names), 1), _LOTS)
        self._lots = np.random.default_rng([seed, 1]).permutation(len(names))[self._groups] % self._count
        self._weights = _weights(self._count, seed)

    def groups(self, files: Flags | Indices) -> int:
        return len(np.unique(self._groups[files]))

    def share(self, hit: Flags, among: Flags) -> Resampled:
        """The share of the files `among` that are `hit`."""
        hits, totals = (np.bincount(self._lots, flags, self._count) * 1.0 for flags in (hit & among, among))
        draws = ratio(self._weights @ hits, self._weights @ totals)
        return Resampled(float(ratio(hits.sum(), totals.sum())), draws)

    def rate(self, hit: Flags, among: Flags) -> Estimate | None:
        return self.share(hit, among).estimate(self.groups(among), int(among.sum()))

    def _tally(self, files: Indices, fake: Flags, scores: Values) -> Tally:
        """The sample itself, with its scores merged, and then every resample."""
        at = _merged(fake, scores)
        sizes = np.bincount(at)
        least = np.full(len(sizes), np.inf)
        np.minimum.at(least, at, scores)
        # The mean is taken from the least score up, so that rounding cannot take it into the bin below.
        levels = least + np.bincount(at, scores - least[at]) / sizes
        cells = self._lots[files] * len(levels) + at
        weights = np.vstack([np.ones(self._count), self._weights])
        reals, fakes = (
            weights @ np.bincount(cells[chosen], minlength=self._count * len(levels)).reshape(self._count, -1)
            for chosen in (~fake, fake)
        )
        return Tally(levels, reals, fakes)

    def auc(self, files: Indices, fake: Flags, scores: Values) -> Resampled:
        """The AUC of scores, each from one of `files`."""
        if fake.all() or not fake.any():
            return Resampled(math.nan, np.full(RESAMPLES, np.nan))
        return _centred(auc(Tally.of(fake, scores)), auc(self._tally(files, fake, scores)))

    def metrics(self, files: Indices, fake: Flags, scores: Values, beta: float) -> dict[str, Estimate | None]:
        """Every metric of scores, each from one of `files`."""
        exact = measure(Tally.of(fake, scores), beta)
        if not len(scores):
            return dict.fromkeys(exact)
        drawn = measure(self._tally(files, fake, scores), beta)
        counted = {"accuracy": np.ones_like(fake), "recall": fake, "specificity": ~fake}
        support = {name: (self.groups(files[among]), int(among.sum())) for name, among in counted.items()}
        support |= dict.fromkeys(_NO_SHARES, (0, 0))
        pairs = min(support["recall"][0], support["specificity"][0]), 0
        resampled = {name: _centred(exact[name], drawn[name]) for name in exact}
        # Noise only ever adds to this error, so its resamples lie too high. They count mirrored too.
        value, draws = resampled["calibration_error"]
        resampled["calibration_error"] = Resampled(value, np.append(draws, np.maximum(2 * value - draws, 0)))
        return {name: figure.estimate(*support.get(name, pairs)) for name, figure in resampled.items()}


def _centred(exact: Values, merged: Values) -> Resampled:
    """Move the resamples by what merging scores did to the sample's own figure."""
    return Resampled(float(exact), merged[1:] + (exact - merged[0]))
