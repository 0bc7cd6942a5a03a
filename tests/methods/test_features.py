from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.fft import dctn
from skimage import feature, metrics

from facetell.faces import Face, Sighting
from facetell.features import Change, EyeStrip, WholePicture, degrade
from facetell.features.eyes import crop_eyes, describe
from facetell.features.measures import FEATURES, Measured, rates
from facetell.media import Frame

seeds = st.integers(0, 2**32 - 1)


def picture(seed, height, width):
    return degrade.blur(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8), 1.5)


def face_at(left, top, side=32):
    points = np.array([[0.3, 0.4], [0.7, 0.4], [0.5, 0.6], [0.35, 0.8], [0.65, 0.8]], np.float32)
    return Face(np.array([left, top, left + side, top + side], np.float32), points * side + [left, top], 1.0)


def named(row):
    return dict(zip(FEATURES, np.split(row, np.cumsum([*FEATURES.values()])[:-1]), strict=True))


@settings(max_examples=25)
@given(seeds)
def test_hog_is_scikit_images_of_the_strip_turned_clockwise(seed):
    strip = picture(seed, 20, 100)
    turned = cv2.rotate(strip, cv2.ROTATE_90_CLOCKWISE)
    expected = feature.hog(turned, 9, (8, 8), (2, 2), channel_axis=-1)
    np.testing.assert_allclose(describe(strip)["hog"], expected, atol=1e-5)


def test_sift_is_opencvs(astronaut):
    strip = astronaut[92:112, 175:275].copy()
    _, expected = cv2.SIFT.create().detectAndCompute(cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY), None)
    inputs = describe(strip)
    (count,) = inputs["keypoints"]
    assert sorted(inputs["sift"][:count].tolist()) == sorted(expected.tolist())
    assert not inputs["sift"][count:].any()


def test_the_strip_levels_the_eyes_and_leaves_out_the_mouth():
    rgb = np.zeros((200, 200, 3), np.uint8)
    landmarks = np.array([[70, 80], [130, 100], [92, 120], [65, 140], [105, 153]], np.float32)
    for x, y in landmarks[3:].astype(int).tolist():
        cv2.circle(rgb, (x, y), 15, (255, 255, 255), -1)
    crop = crop_eyes(rgb, Face(np.array([40, 40, 160, 180], np.float32), landmarks, 1.0))
    assert crop.rgb.shape == (20, 100, 3)
    assert not crop.rgb.any()
    np.testing.assert_allclose(crop.landmarks[:2], [[25, 20 * 0.45 / 0.7], [75, 20 * 0.45 / 0.7]], atol=0.3)


def test_a_face_under_the_papers_confidence_is_reported_but_not_judged():
    faces = [Sighting(0, face_at(0, 0)), Sighting(1, replace(face_at(40, 0), confidence=0.98))]
    sure, unsure = EyeStrip().extract([(Frame(picture(0, 40, 80)), faces)])
    assert sure.inputs and not sure.unusable
    assert "confidence of 0.99" in unsure.unusable


@settings(max_examples=15)
@given(seeds)
def test_the_features_agree_with_the_libraries(seed):
    before = picture(seed, 48, 48)
    rgb = degrade.noise(degrade.contrast(before, 3), 4, np.random.default_rng(seed))
    first, grey = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (before, rgb))
    terms = np.abs(dctn(grey.astype(float), norm="ortho"))
    expected = {
        "mse": metrics.mean_squared_error(before, rgb),
        "psnr": metrics.peak_signal_noise_ratio(before, rgb),
        "ssim": metrics.structural_similarity(first, grey),
        "rgb": rgb.sum((0, 1)) / rgb.sum(),
        "hsv": cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).mean((0, 1)) / [180, 255, 255],
        "histogram": np.histogram(grey, 32, (0, 256))[0] / 48**2,
        "luminance": grey.mean(),
        "variance": grey.var(),
        "edge_density": (cv2.Canny(grey, 50, 150) > 0).mean(),
        "dct": terms[np.indices(terms.shape).sum(0) >= 12].sum() / terms.sum(),
    }
    for name, value in named(Measured(rgb).row(Measured(before))).items():
        np.testing.assert_allclose(value, expected[name], rtol=1e-4, err_msg=name)


def test_equal_black_frames_give_no_infinity():
    black = Measured(np.zeros((16, 16, 3), np.uint8))
    row = black.row(black)
    assert [named(row)[name].item() for name in ("mse", "psnr", "ssim", "dct")] == [0, 0, 1, 0]
    assert not rates(np.stack([row, row]), row).any()


def test_a_rate_is_the_change_over_the_mean_of_the_feature():
    rows = np.zeros((3, sum(FEATURES.values())))
    rows[:, 0] = [1, 4, 7]
    rows[:, 3:6] = [[0.5, 0.3, 0.2], [0.4, 0.4, 0.2], [0.4, 0.4, 0.2]]
    expected = np.zeros((2, 10))
    expected[:, 0], expected[:, 3] = [3 / 4, 3 / 4], [0.2, 0]
    np.testing.assert_allclose(rates(rows, rows.mean(0)), expected)


def film(levels):
    """Flat frames of the given greys with one face, and none where the grey is None."""
    for number, level in enumerate(levels):
        sightings = [] if level is None else [Sighting(0, face_at(0, 0))]
        yield Frame(np.full((32, 32, 3), level or 0, np.uint8), number / 25), sightings


def test_a_sample_is_the_variance_of_a_windows_rates():
    (sample,) = Change(size=16, window=2).extract(film([9, 100, 110, 150]))
    luminance = [*FEATURES].index("luminance")
    assert sample.inputs["variances"][luminance] == pytest.approx(np.var([10 / 120, 40 / 120]))


@settings(max_examples=30)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=4))
def test_no_window_reaches_across_a_gap(runs):
    levels = [level for length in runs for level in (*(n * n + 9 for n in range(length)), None)]
    samples = list(Change(size=16, window=3).extract(film(levels)))
    windows = sum(max(length - 2, 0) // 3 for length in runs)
    assert [bool(sample.unusable) for sample in samples] == ([False] * windows or [True])


def test_two_people_are_never_compared():
    frames = [frame for frame, _ in film([20, 200] * 6)]
    swapping = [(frame, [Sighting(n % 2, face_at(0, 0))]) for n, frame in enumerate(frames)]
    assert all(sample.unusable for sample in Change(size=16, window=2).extract(swapping))


def test_a_standing_picture_is_not_judged():
    (sample,) = Change(size=16).extract(film([80] * 25))
    assert "stands still" in sample.unusable


def test_a_long_video_is_read_stretch_by_stretch():
    frames = film(n * n % 251 for n in range(1000))
    next(Change(size=16, stretch=30).extract(frames))
    assert len(list(frames)) > 900


def test_the_whole_picture_is_scored_for_its_largest_face():
    frame = Frame(picture(0, 90, 120))
    faces = [Sighting(0, face_at(0, 0)), Sighting(1, face_at(50, 20, 60))]
    (sample,) = WholePicture(size=32).extract([(frame, []), (frame, faces)])
    assert (sample.track, sample.box) == (1, (50, 20, 60, 60))
    expected = cv2.resize(frame.rgb, (32, 32), interpolation=cv2.INTER_AREA)
    np.testing.assert_array_equal(sample.inputs["pixels"], expected)
