import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetell.features import FacePixels
from facetell.models import Calibration, Card, Thresholds
from facetell.scanning.verdicts import Look, judge

CARD = Card(
    recipe="test",
    version="0",
    reading=FacePixels(),
    heads=("altered", "generated"),
    calibration=Calibration(scale=(1, 1), offset=(0, 0)),
    thresholds=Thresholds(real=0.3, fake=0.85),
)


def track(odds, number=0, doubt=None, side=100, head=0):
    logits = [(value, -30) if head == 0 else (-30, value) for value in odds]
    return [Look(number, float(time), (0, 0, side, side), pair, doubt) for time, pair in enumerate(logits)]


@pytest.mark.parametrize(("odds", "verdict"), [(-3, "likely_real"), (0, "inconclusive"), (3, "likely_fake")])
def test_score_is_the_probability_and_thresholds_give_the_verdict(odds, verdict):
    judgement = judge(track([odds]), CARD)
    assert judgement.verdict == verdict
    assert judgement.score == pytest.approx(1 / (1 + np.exp(-odds)), abs=1e-5)
    assert (judgement.reason is not None) == (verdict == "inconclusive")


def test_no_face_is_no_guess():
    assert judge([], CARD)[:3] == ("no_face", None, "no face was found")


def test_the_suspected_kind_is_the_stronger_head():
    assert [judge(track([5], head=head), CARD).suspected for head in (0, 1)] == ["altered", "generated"]


def test_one_fake_face_flags_a_group():
    judgement = judge([look for n in range(10) for look in track([5 if n == 4 else -4], n)], CARD)
    assert judgement.verdict == "likely_fake"
    assert [face.id for face in judgement.faces if face.verdict == "likely_fake"] == [4]


def test_a_crowd_does_not_flag_on_what_would_barely_flag_one_face():
    assert judge(track([2.2]), CARD).verdict == "likely_fake"
    assert (
        judge([look for n in range(40) for look in track([-4 if n else 2.2], n)], CARD).verdict
        == "inconclusive"
    )


@pytest.mark.parametrize("length", [12, 3600])
def test_three_fake_seconds_are_found(length):
    odds = np.full(length, -4.0)
    odds[6:9] = 7
    ((segment,),) = (face.segments for face in judge(track(odds), CARD, length).faces)
    assert (segment.start, segment.end) == (5.5, 8.5)


def test_an_hour_of_noisy_real_looks_is_not_flagged():
    odds = np.random.default_rng(0).normal(-3, 2, 3600)
    assert odds.max() > 3
    assert judge(track(odds), CARD, 3600).verdict == "likely_real"


def test_one_wild_look_does_not_flag_a_video():
    assert judge(track([-2, -2, -2, 30, -2, -2, -2, -2]), CARD, 8).verdict != "likely_fake"


def test_an_unclear_face_accuses_nobody_and_clears_nobody():
    alone = judge(track([9], doubt="too small"), CARD)
    assert (alone.verdict, alone.reason) == ("inconclusive", "too small")
    behind = judge(track([-5]) + track([9], 1, "too small", side=20), CARD)
    assert (behind.verdict, behind.warnings) == ("likely_real", ("1 of 2 faces could not be judged",))
    in_front = judge(track([-5]) + track([9], 1, "too dark", side=400), CARD)
    assert (in_front.verdict, in_front.reason) == ("inconclusive", "too dark")


def test_a_face_that_the_model_cannot_read_has_no_score():
    assert judge([Look(0, 0, (0, 0, 90, 90), None, "needs video")], CARD)[:3] == (
        "inconclusive",
        None,
        "needs video",
    )


@given(st.lists(st.lists(st.floats(-20, 20), min_size=1, max_size=25), min_size=1, max_size=4))
def test_file_and_faces_agree_and_every_fake_face_has_its_segments(people):
    judgement = judge([look for number, odds in enumerate(people) for look in track(odds, number)], CARD, 25)
    fakes = [face for face in judgement.faces if face.verdict == "likely_fake"]
    assert (judgement.verdict == "likely_fake") == bool(fakes)
    for face in judgement.faces:
        times = [time for segment in face.segments for time in (segment.start, segment.end)]
        assert bool(times) == (face in fakes)
        assert times == sorted(times)
        assert all(0 <= time <= 25 for time in times)
