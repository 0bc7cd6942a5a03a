from bisect import bisect_right
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetell.media import Sampling, open_media
from facetell.media.frames import on_screen
from tests.forms import write_video


@given(st.lists(st.integers(1, 300), max_size=60), st.integers(1, 200))
def test_the_frames_picked_are_those_on_screen_at_each_tick(gaps, step):
    starts = [0, *accumulate(gaps)]
    end = starts[-1] + (gaps[-1] if gaps else 1)
    showing = sorted({bisect_right(starts, tick) - 1 for tick in range(0, end, step)})
    timed = ((start / 100, index) for index, start in enumerate(starts))
    assert [index for _, index in on_screen(timed, step / 100)] == showing


@pytest.mark.parametrize(
    ("sampling", "count", "last"),
    [
        (Sampling(), 20, 19),
        (Sampling(interval=0.1, max_frames=10), 10, 18),
        (Sampling(interval=5, min_frames=8), 8, 17.5),
        (Sampling(interval=0, max_frames=30), 30, 2.9),
    ],
)
@pytest.mark.parametrize("form", [{}, {"container": "webm", "codec": "libvpx-vp9", "muxing": {"live": "1"}}])
def test_frames_span_the_video_and_carry_their_own_time(sampling, count, last, form, tmp_path):
    path = write_video(
        tmp_path / "ramp", (np.full((32, 32, 3), level, np.uint8) for level in range(200)), **form
    )
    with open_media(path) as media:
        frames = list(media.frames(sampling))
    assert len(frames) == count
    assert frames[-1].time == pytest.approx(last, abs=sampling.step(20) / 2 + 0.01)
    assert [frame.rgb.mean() for frame in frames] == pytest.approx(
        [10 * frame.time for frame in frames], abs=3
    )


@pytest.mark.parametrize(
    "form",
    [
        {"options": {"x264-params": "keyint=30:scenecut=0"}},
        {"options": {"x264-params": "keyint=12:open-gop=1:scenecut=0"}},
        {"options": {"x264-params": "keyint=70:min-keyint=5:open-gop=1"}},
        {"codec": "libx265", "options": {"x265-params": "keyint=25:log-level=none"}},
        {"codec": "libvpx-vp9", "container": "webm", "options": {"g": "20"}},
        {"codec": "mpeg2video", "container": "mpegts", "options": {"g": "15", "bf": "2"}},
    ],
)
def test_frames_are_the_same_when_others_are_left_undecoded(form, astronaut, tmp_path):
    shots = [0] * 20 + [200] * 15 + [100] * 130 + [300] * 25 + [0] * 80
    pictures = [astronaut[top : top + 64, at : at + 64] for at, top in enumerate(shots)]
    path = write_video(tmp_path / "pan", pictures, rate=30, **form)
    with open_media(path) as media:
        every = {round(frame.time, 3): frame.rgb for frame in media.frames(Sampling(interval=0))}
        sampled = list(media.frames(Sampling()))
    assert media.warning is None
    assert all(np.array_equal(frame.rgb, every[round(frame.time, 3)]) for frame in sampled)
    assert np.diff([0, *(frame.time for frame in sampled), 9]).max() < 1.9
