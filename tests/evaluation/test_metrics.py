import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from facetell.evaluation import bootstrap
from facetell.evaluation.bootstrap import Resampler, wilson
from facetell.evaluation.metrics import Tally, measure

scores = st.integers(0, 20).map(lambda n: n / 20) | st.integers(0, 10**6).map(lambda n: n / 10**6)
items = st.lists(st.tuples(st.booleans(), scores), max_size=150)


def by_scikit_learn(fake, score, beta):
    said = score >= 0.5
    alarms, recalls, _ = sk.roc_curve(fake, score, drop_intermediate=False)
    bins = np.minimum((score * 10 + 1e-9).astype(int), 9)
    return {
        "auc": sk.roc_auc_score(fake, score),
        "accuracy": sk.accuracy_score(fake, said),
        "balanced_accuracy": sk.balanced_accuracy_score(fake, said),
        "precision": sk.precision_score(fake, said, zero_division=np.nan),
        "recall": sk.recall_score(fake, said),
        "specificity": sk.recall_score(~fake, ~said),
        "f1": sk.f1_score(fake, said),
        "f_beta": sk.fbeta_score(fake, said, beta=beta),
        "mcc": sk.matthews_corrcoef(fake, said),
        "loss": sk.log_loss(fake, np.clip(score, 1e-6, 1 - 1e-6)),
        "average_precision": sk.average_precision_score(fake, score),
        "eer": np.interp(0, alarms + recalls - 1, alarms),
        "recall_at_1_percent": recalls[alarms <= 0.01].max(),
        "calibration_error": sum(abs((score - fake)[bins == b].sum()) for b in range(10)) / len(score),
    }


@settings(derandomize=True, max_examples=40, deadline=None)
@given(items, scores, scores, st.sampled_from([0.5, 2]))
def test_metrics_equal_scikit_learns(pairs, a_real, a_fake, beta):
    fake, score = map(np.array, zip(*pairs, (False, a_real), (True, a_fake), strict=True))
    ours = {name: float(value) for name, value in measure(Tally.of(fake, score), beta).items()}
    assert ours == pytest.approx(by_scikit_learn(fake, score, beta), nan_ok=True, abs=1e-9)


def normal(count, seed=0):
    rng = np.random.default_rng(seed)
    fake = rng.random(count) < 0.4
    return fake, (1 / (1 + np.exp(1 - 2 * fake - 1.4 * rng.standard_normal(count)))).round(6)


def estimates(fake, score, groups=None):
    files = np.arange(len(fake))
    return Resampler(files if groups is None else groups).metrics(files, fake, score, 2)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(items, st.integers(1, 9))
def test_an_interval_holds_its_figure_and_has_a_width(pairs, size):
    fake, score = np.array([f for f, _ in pairs], bool), np.array([s for _, s in pairs], float)
    for name, estimate in estimates(fake, score, np.arange(len(fake)) // size).items():
        if estimate and (estimate.low is not None or name not in ("mcc", "loss", "calibration_error")):
            assert estimate.low <= estimate.value <= estimate.high
            assert estimate.low < estimate.high


@pytest.mark.parametrize(("fake", "rate"), [(True, "recall"), (False, "specificity")])
def test_one_class_gives_the_rates_that_it_can(fake, rate):
    found = estimates(np.full(4, fake), np.array([0.1, 0.6, 0.7, 0.9]))
    assert {name for name, estimate in found.items() if estimate} == {"accuracy", "loss", rate}
    assert found[rate].value == (0.75 if fake else 0.25)


def test_no_error_in_n_groups_is_no_certainty():
    rate = Resampler(np.arange(200) // 10).rate(np.zeros(200, bool), np.ones(200, bool))
    assert (rate.value, rate.low, rate.high) == pytest.approx((0, 0, 0.161), abs=1e-3)
    fake = np.arange(40) < 10
    perfect = estimates(fake, fake * 0.8 + 0.1)["auc"]
    assert (perfect.value, perfect.low) == pytest.approx((1, wilson(1, 10)[0]))


def test_copies_within_a_group_do_not_narrow_an_interval():
    fake, score = normal(80)
    once = estimates(fake, score)["auc"]
    often = estimates(fake.repeat(25), score.repeat(25), np.arange(80).repeat(25))["auc"]
    assert vars(often) == pytest.approx(vars(once))


def test_intervals_match_a_plain_bootstrap():
    fake, score = normal(300)
    draws = np.random.default_rng(1).integers(300, size=(1000, 300))
    plain = [measure(Tally.of(fake[draw], score[draw]), 2) for draw in draws]
    found = estimates(fake, score)
    for name in ("auc", "f1", "mcc", "loss", "average_precision", "eer"):
        low, high = np.quantile([draw[name] for draw in plain], [0.025, 0.975])
        assert (found[name].low, found[name].high) == pytest.approx((low, high), abs=0.12 * (high - low))


def test_a_calibrated_model_may_have_no_calibration_error():
    rng = np.random.default_rng(0)
    score = rng.integers(1, 100, 400) / 100
    error = estimates(rng.random(400) < score, score)["calibration_error"]
    assert error.low < 0.01 < error.value


def test_merging_groups_and_scores_hardly_moves_an_interval(monkeypatch):
    fake, score = normal(2500)
    merged = estimates(fake, score)
    monkeypatch.setattr(bootstrap, "_LOTS", 2500)
    monkeypatch.setattr(bootstrap, "_LEVELS", 2500)
    for name, whole in estimates(fake, score).items():
        assert merged[name].value == whole.value
        assert vars(merged[name]) == pytest.approx(vars(whole), abs=0.15 * (whole.high - whole.low))
