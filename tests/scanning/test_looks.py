from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetell.features import FacePixels, Sample
from facetell.models import Calibration, Card, Output, Thresholds
from facetell.reports.drawing import boxes_at
from facetell.results import Result
from facetell.scanning.looks import Looker
from facetell.scanning.verdicts import judge

CARD = Card(
    recipe="test",
    version="0",
    reading=FacePixels(),
    calibration=Calibration(scale=(1,), offset=(0,)),
    thresholds=Thresholds(real=0.2, fake=0.9),
    spares_looks=True,
)


class Echo:
    """A network that answers with the odds written on each sample."""

    batch_size, asked = 1, 0

    def run(self, samples):
        self.asked += len(samples)
        return Output(np.array([sample["odds"] for sample in samples]))


def scanned(*people, card=CARD, step=1.0, sides=None):
    """The judgement, and how many samples the network saw. A person is odds by moment, None where absent."""
    samples = (
        Sample(track, at * step, (0, 0, *[sides[at] if sides else 99] * 2), {"odds": np.float32([odds[at]])})
        for at in range(max(map(len, people)))
        for track, odds in enumerate(people)
        if at < len(odds) and odds[at] is not None
    )
    network = Echo()
    looks = Looker(SimpleNamespace(network=network, card=card)).looks(samples)
    return judge(looks, card, 60), network.asked


@pytest.mark.parametrize(("odds", "asked"), [(-4, 6), (4, 6), (0, 11)])
def test_half_the_looks_are_spared_unless_the_answer_is_in_doubt(odds, asked):
    judgement, seen = scanned([odds] * 11)
    assert seen == len(judgement.faces[0].samples) == asked


@pytest.mark.parametrize("step", [0.4, 1.5])
def test_nothing_is_spared_in_a_short_video_or_where_frames_are_far_apart(step):
    assert scanned([-4] * 8, step=step)[1] == 8


def test_a_clear_look_between_unclear_ones_is_scored():
    assert scanned([0] * 5, sides=[20] * 5)[1] == 3
    assert scanned([0] * 5, sides=[20, 99, 20, 99, 20])[1] == 5


@pytest.mark.parametrize("start", range(10))
def test_three_fake_seconds_are_found_wherever_they_lie(start):
    odds = [6 if start <= at < start + 3 else -4 for at in range(12)]
    judgement, _ = scanned(odds, [-4] * 12)
    assert [face.verdict for face in judgement.faces] == ["likely_fake", "likely_real"]
    ((segment,), ()) = (face.segments for face in judgement.faces)
    assert (segment.start, segment.end) == (max(start - 0.5, 0), start + 2.5)


runs = st.lists(st.tuples(st.sampled_from([-4, 0, 5, None]), st.integers(2, 5)), min_size=1, max_size=5)


@given(st.lists(runs, min_size=1, max_size=3))
def test_sparing_changes_no_answer_where_faces_hold_for_two_looks(people):
    people = [[odds for odds, length in person for _ in range(length)] for person in people]
    spared, _ = scanned(*people)
    whole, _ = scanned(*people, card=CARD.model_copy(update={"spares_looks": False}))
    assert spared[:5] == whole[:5]
    for ours, theirs in zip(spared.faces, whole.faces, strict=True):
        assert (ours.score, ours.segments) == (theirs.score, theirs.segments)
        assert [sample for sample in theirs.samples if sample in ours.samples] == list(ours.samples)


def test_a_picture_of_a_spared_moment_still_gets_its_box():
    judgement, _ = scanned([-4] * 3, sides=[100, 150, 200])
    result = Result(path="clip", model="test", width=1000, height=1000, **judgement._asdict())
    ((_, style),) = boxes_at(result, 1.0)
    assert "width:15.00%" in style
    assert list(boxes_at(result, 3.0)) == []
