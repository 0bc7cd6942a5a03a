import numpy as np
import pytest
from av.video.frame import PictureType

from facetell.errors import SettingError
from facetell.evaluation.conditions import CONDITIONS, Degraded, named, reencoded
from facetell.faces import Finding, open_finder
from facetell.media import Frame, Sampling, open_media
from tests.evaluation import made


def read(path, condition=None, sampling=None, seed=0):
    with open_media(path) as media:
        worn = Degraded(media, condition, (seed,), open_finder(Finding())) if condition else media
        frames = list(worn.frames(sampling or Sampling(min_frames=4)))
    assert {frame.rgb.shape for frame in frames} == {(worn.height, worn.width, 3)}
    return frames


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    frames = [made.face(1, shift // 4)[:127, :125].copy() for shift in range(20)]
    return made.video(tmp_path_factory.mktemp("clip") / "odd.mkv", frames)


@pytest.mark.parametrize("condition", [name for name in CONDITIONS if name != "perturbation"])
def test_a_condition_changes_the_same_frames_the_same_way_each_time(clip, condition):
    clean, worn, again = read(clip), read(clip, condition), read(clip, condition)
    assert [frame.time for frame in worn] == [frame.time for frame in clean]
    for before, after, repeated in zip(clean, worn, again, strict=True):
        assert not np.array_equal(before.rgb, after.rgb)
        assert np.array_equal(after.rgb, repeated.rgb)


def test_video_is_encoded_with_predicted_frames_and_keeps_its_order():
    frames = [Frame(made.face(1, shift), shift / 25) for shift in range(12)]
    times, pictures = zip(*reencoded(iter(frames)), strict=True)
    assert list(times) == [frame.time for frame in frames]
    assert [picture.pict_type for picture in pictures].count(PictureType.I) == 1
    for number, picture in enumerate(pictures):
        errors = [
            np.abs(picture.to_ndarray(format="rgb24") - frame.rgb.astype(int)).mean() for frame in frames
        ]
        assert np.argmin(errors) == number


def test_the_perturbation_hits_a_seeded_share_of_frames(tmp_path):
    still = made.face(1)[::8, ::8].copy()
    path = made.video(tmp_path / "long.mkv", [still] * 400)

    def hit(interval, seed):
        frames = read(path, "perturbation", Sampling(interval=interval), seed)
        return {round(frame.time * 10) for frame in frames if not np.array_equal(frame.rgb, still)}

    every = hit(0, 0)
    assert 0.1 < len(every) / 400 < 0.2
    assert hit(0.5, 0) == {number for number in every if number % 5 == 0}
    assert hit(0, 1) != every


def test_the_mask_covers_the_mouth_of_each_face(tmp_path):
    pair = np.hstack([made.face(1)] * 2)
    (masked,) = read(made.photo(tmp_path / "two.png", pair), "mask")
    changed = (masked.rgb != pair).any(-1)
    faces = open_finder(Finding()).find(pair, 24)
    assert len(faces) == 2
    for face in faces:
        x, y = face.landmarks.astype(int).T
        assert changed[y, x].tolist() == [False, False, True, True, True]


def test_conditions_are_named_as_people_type_them():
    assert named(["JPEG", "H.264", "salt_and_pepper", "jpeg"]) == ["jpeg", "h264", "salt-and-pepper"]
    with pytest.raises(SettingError, match="Choose from jpeg"):
        named(["fog"])
