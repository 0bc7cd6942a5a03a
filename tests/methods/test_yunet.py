"""YuNet is not bundled. The tests that run it need its file's path in `FACETELL_TEST_YUNET`."""

import os
import shutil

import huggingface_hub
import numpy as np
import pytest

import facetell
from facetell.errors import SettingError
from facetell.faces import Finding, open_finder, resize, yunet
from facetell.faces.face import overlaps
from facetell.faces.finders import YUNET


@pytest.fixture
def weights():
    return os.environ.get("FACETELL_TEST_YUNET") or pytest.skip("FACETELL_TEST_YUNET is not set")


@pytest.mark.parametrize("zoom", [0.5, 1, 5])
def test_yunet_finds_and_follows_the_face_that_mtcnn_finds(weights, astronaut, zoom):
    rgb = resize(astronaut[:300, 80:380], *[int(300 * zoom)] * 2)
    finder = open_finder(Finding(finder=weights))
    (face,), expected = finder.find(rgb, 24), open_finder(Finding()).find(rgb, 24 * zoom)[0]
    assert overlaps(face.box[None], expected.box[None]).item() > 0.7
    assert np.abs(face.landmarks - expected.landmarks).max() < face.side / 10
    (moved,) = finder.follow(np.roll(rgb, int(10 * zoom), axis=1), [face])
    np.testing.assert_allclose(moved.centre - face.centre, [10 * zoom, 0], atol=4 * zoom)
    assert finder.find(np.zeros_like(rgb), 24) == finder.follow(np.zeros_like(rgb), [face]) == []


def test_a_model_keeps_its_own_copy_of_yunet(weights, folders, tmp_path):
    given = shutil.copy(weights, tmp_path / "mine.onnx")
    settings = {"reading.size": 32, "reading.finding.finder": str(given)}
    trained = facetell.train("face-cnn", folders / "photos", tmp_path / "model", epochs=1, settings=settings)
    given.rename(tmp_path / "moved")
    assert facetell.scan(folders / "photos/real/0.png", model=trained.folder).score is not None
    assert "mine.onnx" not in (trained.folder / "model.json").read_text()


def test_a_finder_is_chosen_for_a_model(tmp_path):
    strict = Finding(min_confidence=0.99)
    assert strict.resolved(tmp_path) == strict.resolved(tmp_path, "MTCNN") == strict
    assert strict.resolved(tmp_path, "yunet") == Finding(finder="yunet")
    (tmp_path / YUNET).touch()
    own = Finding(finder="yunet", min_confidence=0.7).resolved(tmp_path)
    assert own == Finding(finder=str(tmp_path / YUNET), min_confidence=0.7)
    with pytest.raises(SettingError, match="no finder 'haar'"):
        strict.resolved(tmp_path, "haar")


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_file_that_is_not_yunet_is_named(content, tmp_path):
    if content is not None:
        (tmp_path / "x.onnx").write_bytes(content)
    with pytest.raises(SettingError, match=r"x\.onnx is missing, or is not YuNet"):
        open_finder(Finding(finder=str(tmp_path / "x.onnx")))


def test_the_hub_is_asked_only_for_a_file_that_is_not_cached(monkeypatch):
    def hub(repository, file, local_files_only=False):
        if local_files_only and cached:
            return f"{repository}/{file}"
        raise FileNotFoundError if local_files_only else ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub)
    cached = True
    assert yunet.download().name == yunet.FILE
    cached = False
    with pytest.raises(SettingError, match="give its path as the finder"):
        yunet.download()
