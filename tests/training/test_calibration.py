import numpy as np
import pytest

from facetell.datasets import Entry
from facetell.training.calibration import FALSE_ALARMS, MISSES, calibrate, choose_thresholds
from facetell.training.examples import Example


def files(**counts):
    """`a_real=3` gives three real files of the data set `a`."""
    keys = [key.split("_") for key, count in counts.items() for _ in range(count)]
    return [Example(Entry("", label, name, digest=str(n)), None) for n, (name, label) in enumerate(keys)]


def test_calibration_finds_the_true_odds_whatever_the_class_sizes():
    rng = np.random.default_rng(0)
    logits = np.concatenate([rng.normal(4, 1, 6000), rng.normal(6, 1, 1500)])[:, None]
    line = calibrate(files(a_real=6000, a_fake=1500), logits)
    assert line.apply(np.array([[4.0], [5.0], [6.0]])).ravel() == pytest.approx([-2, 0, 2], abs=0.15)


def test_two_files_make_no_model_sure():
    examples = files(a_real=1, a_fake=1)
    assert np.abs(calibrate(examples, logits := np.array([[-9.0], [9.0]])).apply(logits)).max() < 1
    thresholds = choose_thresholds(examples, np.array([0.3, 0.7]))
    assert (thresholds.real, thresholds.fake) == (0.0001, 0.9999)
    thresholds = choose_thresholds(files(a_real=9, a_fake=9), np.repeat([0.3, 0.7], 9))
    assert (thresholds.real, thresholds.fake) == (0.1, 0.9)


def test_thresholds_hold_in_a_small_hard_set_too():
    rng = np.random.default_rng(0)
    easy, hard, fakes = rng.beta(1, 9, 3000), rng.beta(2, 3, 200), rng.beta(3, 2, 1000)
    thresholds = choose_thresholds(
        files(a_real=3000, b_real=200, a_fake=1000), np.concatenate([easy, hard, fakes])
    )
    assert 0 < (hard >= thresholds.fake).mean() <= 2 * FALSE_ALARMS
    assert (fakes < thresholds.real).mean() == pytest.approx(MISSES, abs=0.002)
