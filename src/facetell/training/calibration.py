"""Turn a network's outputs into probabilities and thresholds, on validation data."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from facetell.models import Calibration, Thresholds
from facetell.training.examples import Example, stratum

Values = NDArray[np.floating[Any]]

FALSE_ALARMS = 0.015
"""The share of real validation files that may reach the threshold for fake; in any one set, twice that."""
MISSES = 0.04
"""The share of fake validation files that may fall below the threshold for real."""
_ENOUGH = 100  # Files of a class, under which such shares cannot be told.
_CAUTIOUS = Thresholds(real=0.1, fake=0.9)
_FEW = 5  # Files of a class, under which a calibration is a guess, and hardly any verdict is given.
_UNDECIDED = Thresholds(real=1e-4, fake=1 - 1e-4)


def _weights(examples: Sequence[Example]) -> Values:
    """Real and fake weigh the same, and so does each data set within them, unless it is very small."""
    strata = [stratum(example) for example in examples]
    sizes = Counter(strata)
    weights = np.array([1 / max(sizes[key], 30) for key in strata])
    fake = _fake(examples)
    return np.asarray(weights / np.where(fake, weights[fake].sum(), weights[~fake].sum()) / 2)


def _fake(examples: Sequence[Example]) -> NDArray[np.bool_]:
    return np.array([example.fake for example in examples])


def _loss(odds: Values, targets: NDArray[Any], weights: Values) -> float:
    return float(weights @ (np.logaddexp(0, odds) - targets * odds))


def summarise(examples: Sequence[Example], odds: Values) -> dict[str, float]:
    """Loss and accuracy with balanced classes, and the mean of each data set's AUC.

    A set of fakes alone is ranked against all real examples.
    """
    fake, weights = _fake(examples), _weights(examples)
    names = np.array([example.entry.dataset for example in examples])
    aucs = {}
    for name in np.unique(names[fake]):
        chosen = (names == name) | (~fake & fake[names == name].all())
        aucs[f"auc/{name}"] = float(roc_auc_score(fake[chosen], odds[chosen]))
    accuracy = float(weights @ ((odds > 0) == fake))
    overall = {
        "loss": _loss(odds, fake, weights),
        "accuracy": accuracy,
        "auc": float(np.mean([*aucs.values()])),
    }
    return overall | (aucs if len(aucs) > 1 else {})


def calibrate(examples: Sequence[Example], logits: Values) -> Calibration:
    """Platt scaling of all heads together. Its softened targets keep a small set from making a model sure."""
    fake, weights = _fake(examples), _weights(examples)
    files = Counter(label for _, label in {(example.entry.digest, example.fake) for example in examples})
    targets = np.where(fake, (files[True] + 1) / (files[True] + 2), 1 / (files[False] + 2))
    heads = logits.shape[1]
    centre, spread = logits.mean(0, np.float64), logits.std(0, np.float64) + 1e-3

    def cost(line: Values) -> float:
        odds = np.logaddexp.reduce((logits - centre) / spread * line[:heads] + line[heads:], axis=1)
        return _loss(odds, targets, weights)

    line = minimize(cost, [1] * heads + [0] * heads, bounds=[(0.01, 50)] * heads + [(None, None)] * heads).x
    scale = line[:heads] / spread
    return Calibration(scale=scale.tolist(), offset=(line[heads:] - scale * centre).tolist())


def choose_thresholds(files: Sequence[Example], scores: Values) -> Thresholds:
    """Thresholds that keep to `FALSE_ALARMS` and `MISSES`, given one example and one score for each file."""
    fake = _fake(files)
    if min(fake.sum(), (~fake).sum()) < _FEW:
        return _UNDECIDED
    weights, names = _weights(files), np.array([file.entry.dataset for file in files])

    def quantile(chosen: NDArray[np.bool_], share: float) -> float:
        return float(np.quantile(scores[chosen], share, weights=weights[chosen], method="inverted_cdf"))

    sets = [chosen for name in np.unique(names) if (chosen := ~fake & (names == name)).sum() >= _ENOUGH]
    upper = max(
        quantile(~fake, 1 - FALSE_ALARMS), *(quantile(chosen, 1 - 2 * FALSE_ALARMS) for chosen in sets), 0
    )
    return Thresholds(
        real=np.clip(quantile(fake, MISSES), 1e-4, 0.5 if fake.sum() >= _ENOUGH else _CAUTIOUS.real),
        fake=np.clip(upper + 1e-4, 0.5 if (~fake).sum() >= _ENOUGH else _CAUTIOUS.fake, 1 - 1e-4),
    )
