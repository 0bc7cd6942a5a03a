"""Tell when something other than the picture gives a data set's labels away."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from facetell.datasets.fingerprints import Fingerprint, fingerprints
from facetell.datasets.manifest import Manifest

_ACCURACY_OF_NOTE = 0.6
_STANDARD_ERRORS = 3.5  # high, because several cues are tried on every set
_LEAST_PER_CLASS = 4

_AMOUNTS: dict[str, Callable[[Fingerprint], float]] = {
    "size in pixels": lambda mark: mark.width * mark.height,
    "size in bytes": lambda mark: mark.size,
    "JPEG quality": lambda mark: mark.jpeg_quality,
}
_KINDS: dict[str, Callable[[Fingerprint], object]] = {
    "size in pixels": lambda mark: (mark.width, mark.height),
    "format": lambda mark: mark.format,
    "JPEG table": lambda mark: mark.jpeg_table,
}

Flags = NDArray[np.bool_]


def _by_threshold(values: NDArray[np.float64], weights: NDArray[np.float64], known: Flags) -> Flags:
    """Guess with the one cut that best parts the known files."""
    levels, level_of = np.unique(values[known], return_inverse=True)
    lead = np.cumsum(np.bincount(level_of, weights[known]))
    best = int(np.abs(lead).argmax())
    cut = levels[best : best + 2].mean()
    return np.asarray((values <= cut) == (lead[best] > 0))


def _by_kind(values: NDArray[np.float64], weights: NDArray[np.float64], known: Flags) -> Flags:
    """Guess the label that is commoner among the known files of the same kind."""
    return np.asarray(np.bincount(values.astype(np.intp), weights * known)[values.astype(np.intp)] > 0)


def _cues(marks: Sequence[Fingerprint], fake: Flags) -> dict[str, float]:
    """Balanced accuracy of each telling cue. A rule learnt on one half is tried on the other."""
    reals, fakes = int((~fake).sum()), int(fake.sum())
    if min(reals, fakes) < _LEAST_PER_CLASS:
        return {}
    half = np.where(fake, fake.cumsum(), (~fake).cumsum()) % 2 == 0
    weights = np.zeros(len(fake))
    for part in (half & fake, ~half & fake, half & ~fake, ~half & ~fake):
        weights[part] = np.where(fake[part], 1, -1) / part.sum()
    trials = [(name, _by_threshold, [cue(mark) for mark in marks]) for name, cue in _AMOUNTS.items()]
    for name, kind in _KINDS.items():
        codes: dict[object, int] = {}
        trials.append((name, _by_kind, [codes.setdefault(kind(mark), len(codes)) for mark in marks]))
    chance = 0.5 + _STANDARD_ERRORS * sqrt(1 / reals + 1 / fakes) / 4
    found: dict[str, float] = {}
    for name, rule, numbers in trials:
        values = np.array(numbers, np.float64)
        guess = np.where(half, rule(values, weights, ~half), rule(values, weights, half))
        accuracy = float(guess[fake].mean() + 1 - guess[~fake].mean()) / 2
        if accuracy >= max(_ACCURACY_OF_NOTE, min(chance, 1), found.get(name, 0)):
            found[name] = accuracy
    return found


def shortcuts(manifest: Manifest) -> list[str]:
    """A sentence for each data set whose labels follow from size, format or JPEG settings alone.

    Several data sets are also looked at as one, which is how a model meets them.
    """
    marks = fingerprints([entry.path for entry in manifest.entries])
    files = {
        (mark.digest, entry.dataset): (mark, entry.label == "fake")
        for entry, mark in zip(manifest.entries, marks, strict=True)
        if mark.kind
    }
    by_dataset = defaultdict(list)
    for (_, dataset), file in sorted(files.items()):
        by_dataset[dataset].append(file)
    subjects = sorted(by_dataset.items())
    if len(subjects) > 1:
        subjects.append(("the data sets together", [file for _, found in subjects for file in found]))
    sentences = []
    for subject, found in subjects:
        if cues := _cues([mark for mark, _ in found], np.array([fake for _, fake in found])):
            told = ", ".join(
                f"{name} ({cues[name]:.0%})" for name in sorted(cues, key=lambda name: -cues[name])
            )
            sentences.append(
                f"In {subject}, the label can be told without looking at the picture, by {told}; "
                "a guess gets 50%. A model may learn this instead of forgery."
            )
    return sentences
