import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetell.faces import Face, Finding, crop_face, open_finder, resize, track_faces
from facetell.media import Frame


def tracks(pictures, step=0.5):
    frames = (Frame(np.ascontiguousarray(rgb), index * step) for index, rgb in enumerate(pictures))
    found = track_faces(frames, open_finder(Finding()), video=len(pictures) > 1)
    return [{sighting.track: sighting.face for sighting in sightings} for _, sightings in found]


@pytest.fixture(scope="module")
def head(astronaut):
    return astronaut[30:210, 140:320]


def scene(*heads):
    canvas = np.tile(np.linspace(60, 200, 640).astype(np.uint8)[:, None], (240, 1, 3))
    for picture, left in heads:
        canvas[30 : 30 + len(picture), left : left + len(picture)] = picture
    return canvas


def test_box_and_landmarks_lie_on_the_face(astronaut):
    ((face,),) = (found.values() for found in tracks([astronaut]))
    assert face.box == pytest.approx([181, 64, 266, 172], abs=8)
    expected = [[204, 101], [246, 103], [224, 126], [202, 141], [244, 143]]
    assert face.landmarks == pytest.approx(np.array(expected), abs=4)


def test_every_face_of_a_crowd_is_found(head):
    assert len(tracks([np.tile(resize(head, 72, 72), (5, 8, 1))])[0]) == 40


@pytest.mark.parametrize("light", [1, 0.15])
def test_face_that_overfills_the_frame_is_found(astronaut, light):
    selfie = (resize(astronaut[78:166, 182:268], 900, 920) * light).astype(np.uint8)
    assert len(tracks([selfie])[0]) == 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 300)])
def test_noise_holds_no_face(shape):
    assert tracks([np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)]) == [{}]


@pytest.mark.parametrize("step", [0.04, 1.0])
def test_each_person_keeps_one_track(head, step):
    small = resize(head, 130, 130)
    found = tracks([scene((head, 10 + 12 * at), (small, 480 - 12 * at)) for at in range(8)], step)
    assert all(faces.keys() == {0, 1} and faces[0].centre[0] < faces[1].centre[0] for faces in found)


def test_track_outlasts_a_glance_away(head):
    seen, hidden = scene((head, 50)), scene((head, 50))
    hidden[60:170, 90:180] = 150
    assert [list(faces) for faces in tracks([seen, hidden, seen])] == [[0], [], [0]]


def test_track_ends_at_a_cut(head):
    before, after = scene((head, 50)), scene((head, 50))
    after[:, 240:] = (20, 70, 10)
    assert [list(faces) for faces in tracks([before, before, after, after])] == [[0], [0], [1], [1]]


@given(st.integers(-20, 90), st.integers(-20, 50), st.integers(24, 300), st.floats(0, 1), st.booleans())
def test_crop_has_its_size_and_no_padding(left, top, side, margin, align):
    box = np.float32([left, top, left + 0.8 * side, top + side])
    landmarks = box[:2] + side * np.float32([[0.2, 0.35], [0.6, 0.45], [0.4, 0.6], [0.25, 0.8], [0.55, 0.8]])
    crop = crop_face(np.full((60, 100, 3), 200, np.uint8), Face(box, landmarks, 1), 48, margin, align)
    assert crop.rgb.shape == (48, 48, 3)
    assert (crop.rgb == 200).all()
    assert (abs(crop.landmarks[0, 1] - crop.landmarks[1, 1]) < 0.01) == align


@pytest.mark.parametrize("enters", [1, 2])
def test_someone_who_enters_is_found_within_a_second(head, enters):
    alone, both = scene((head, 10)), scene((head, 10), (resize(head, 130, 130), 480))
    found = tracks([alone] * enters + [both] * 3, step=1.0)
    assert [len(faces) for faces in found[enters + 1 :]] == [2, 2]


def test_a_followed_face_gets_the_box_of_a_found_one(head):
    before, after = scene((head, 50)), scene((head, 68))
    assert tracks([before, after], step=1.0)[1][0].box == pytest.approx(tracks([after])[0][0].box, abs=3)


def test_searching_a_large_picture_in_strips_changes_nothing(head, monkeypatch):
    crowd = np.tile(resize(head, 73, 73), (9, 14, 1))
    boxes = [face.box for face in tracks([crowd])[0].values()]
    monkeypatch.setattr("facetell.faces.mtcnn._STRIP", 10**9)
    assert len(boxes) == 126
    assert np.sort(boxes, 0) == pytest.approx(
        np.sort([face.box for face in tracks([crowd])[0].values()], 0), abs=0.1
    )
