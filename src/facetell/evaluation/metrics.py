"""Metrics from weighted counts, so that one call measures a sample or a thousand resamples of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

THRESHOLD = 0.5
BINS = np.arange(11) / 10
"""The edges of the calibration bins. `THRESHOLD` is one of them."""
_FEW_ALARMS = 0.01
_SUREST = 1e-6  # Scores have six decimals, and the loss of an outright 0 or 1 would be infinite.


@dataclass(frozen=True)
class Tally:
    """How many real and how many fake items have each score. Leading axes of the counts are resamples."""

    levels: Values
    """The distinct scores, highest first."""
    real: Values
    fake: Values

    @classmethod
    def of(cls, fake: Flags, scores: Values) -> "Tally":
        levels, at = np.unique(-scores, return_inverse=True)
        reals, fakes = (np.bincount(at[chosen], minlength=len(levels)) for chosen in (~fake, fake))
        return cls(-levels, reals.astype(float), fakes.astype(float))

    def confusion(self) -> tuple[Values, Values, Values, Values]:
        """Real called real, real called fake, fake called real, and fake called fake."""
        at = int((self.levels >= THRESHOLD).sum())
        real, fake = self.real, self.fake
        return real[..., at:].sum(-1), real[..., :at].sum(-1), fake[..., at:].sum(-1), fake[..., :at].sum(-1)

    def roc(self) -> tuple[Values, Values]:
        """The shares of real and of fake items at or above each level, after the point (0, 0)."""
        alarms, recalls = (np.insert(counts, 0, 0, -1).cumsum(-1) for counts in (self.real, self.fake))
        return ratio(alarms, alarms[..., -1:]), ratio(recalls, recalls[..., -1:])

    def calibration(self) -> tuple[Values, Values, Values]:
        """For each bin: its items, the sum of their scores, and its fakes."""
        member = (np.digitize(self.levels, BINS[1:-1])[:, None] == np.arange(len(BINS) - 1)).astype(float)
        items = self.real + self.fake
        return items @ member, (items * self.levels) @ member, self.fake @ member


def ratio(part: Values, whole: Values) -> Values:
    """The quotient, and NaN for 0 of 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(part / whole)


def auc(tally: Tally) -> Values:
    above = tally.fake.cumsum(-1) - tally.fake / 2
    return ratio((tally.real * above).sum(-1), tally.real.sum(-1) * tally.fake.sum(-1))


def _equal_error(alarms: Values, recalls: Values) -> Values:
    """Where the ROC curve, drawn with straight lines, has as many false alarms as misses."""
    excess = alarms + recalls - 1
    past = (excess >= 0).argmax(-1)[..., None]
    x0, x1, y0, y1 = (
        np.take_along_axis(values, at, -1)[..., 0] for values in (alarms, excess) for at in (past - 1, past)
    )
    return x0 + (x1 - x0) * ratio(y0, y0 - y1)


def measure(tally: Tally, beta: float) -> dict[str, Values]:
    """Every metric, with fake as the positive class. NaN stands for one that the labels cannot give."""
    tn, fp, fn, tp = tally.confusion()
    reals, fakes = tn + fp, fn + tp
    recall, specificity = ratio(tp, fakes), ratio(tn, reals)
    sure = np.clip(tally.levels, _SUREST, 1 - _SUREST)
    alarms, recalls = tally.roc()
    _, expected, found = tally.calibration()
    precisions = tally.fake.cumsum(-1) / np.maximum((tally.real + tally.fake).cumsum(-1), 1)

    def with_both(values: Values) -> Values:
        return np.where(reals * fakes > 0, values, np.nan)

    def f_score(weight: float) -> Values:
        return with_both(ratio((1 + weight) * tp, (1 + weight) * tp + weight * fn + fp))

    return {
        "auc": auc(tally),
        "accuracy": ratio(tp + tn, reals + fakes),
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": with_both(ratio(tp, tp + fp)),
        "recall": recall,
        "specificity": specificity,
        "f1": f_score(1),
        "f_beta": f_score(beta**2),
        "mcc": with_both((tp * tn - fp * fn) / np.sqrt(np.maximum(reals * fakes * (tp + fp) * (tn + fn), 1))),
        "loss": ratio(-(tally.fake @ np.log(sure) + tally.real @ np.log1p(-sure)), reals + fakes),
        "average_precision": with_both(ratio((tally.fake * precisions).sum(-1), fakes)),
        "eer": _equal_error(alarms, recalls),
        "recall_at_1_percent": with_both(np.where(alarms <= _FEW_ALARMS, recalls, 0).max(-1)),
        "calibration_error": with_both(ratio(np.abs(expected - found).sum(-1), reals + fakes)),
    }
