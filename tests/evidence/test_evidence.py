import hashlib
import io
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import facetell
from facetell.features import Sample
from facetell.media import Frame, Sampling
from facetell.models import Output
from facetell.scanning import evidence
from tests.evidence.toy import make_model, portrait, save_clip, save_photo


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return facetell.Scanner(make_model(tmp_path_factory.mktemp("toy")))


def test_evidence_changes_nothing_in_the_result(scanner, examples):
    path = examples / "astronaut-altered.jpg"
    found = scanner.examine(path)
    assert found.result == scanner.scan(path)
    assert found.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert found.views[0][0].heat.shape == (10, 10)


@pytest.mark.parametrize("own_heat", [True, False])
def test_the_map_is_hottest_on_what_raised_the_score(tmp_path, astronaut, own_heat):
    scanner = facetell.Scanner(make_model(tmp_path / "model", heat=own_heat))
    found = scanner.examine(save_photo(tmp_path / "fake.png", portrait(astronaut, fake=True)))
    (view,) = found.views[0]
    x, y, width, height = view.moment.box
    side = max(width, height)
    expected = 0.5 + np.array([110 - y - height / 2, 140 - x - width / 2]) / side
    hottest = (np.array(np.unravel_index(view.heat.argmax(), view.heat.shape)) + 0.5) / len(view.heat)
    assert found.result.verdict == "likely_fake"
    assert np.abs(hottest - expected).max() < 0.15


def test_a_network_that_ignores_the_pixels_gets_no_map(tmp_path):
    model = facetell.Scanner(make_model(tmp_path, heat=False)).model
    inputs = {"pixels": np.full((160, 160, 3), 90, np.uint8)}
    assert evidence.heat_map(model, inputs, model.network.run([inputs])) is None


def test_a_video_shows_its_most_suspect_moments(toy, tmp_path, astronaut):
    path = save_clip(tmp_path / "clip.mp4", astronaut)
    found = toy.examine(path)
    assert found.result == toy.scan(path)
    assert sorted(view.moment.time for view in found.views[0]) == [3, 4, 5]
    assert [still.time for still in found.stills] == list(range(9))
    assert found.with_one_still().stills[0].time in (3, 4, 5)


def test_a_model_that_reads_no_picture_still_shows_the_face(toy, tmp_path, astronaut, monkeypatch):
    monkeypatch.setattr(evidence.Collector, "add", lambda *_, clear: None)
    (view,) = toy.examine(save_photo(tmp_path / "fake.png", portrait(astronaut, fake=True))).views[0]
    assert view.heat is None
    assert Image.open(io.BytesIO(view.jpeg)).size == view.moment.box[2:]


def test_stills_of_a_long_video_are_few_and_evenly_spread(toy):
    class Long:
        kind, width, height, duration = "video", 8, 8, 1000

        def frames(self, sampling):
            return (Frame(np.zeros((8, 8, 3), np.uint8), second) for second in range(1000))

    collector = evidence.Collector(toy.model)
    assert sum(1 for _ in collector.watch(Long()).frames(Sampling())) == 1000
    assert [still.time for still in collector._stills] == list(range(0, 1000, 16))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(-50, 50)), min_size=1, max_size=60))
def test_crops_are_bounded_and_the_most_suspect_survives(toy, looks):
    collector, pixels = evidence.Collector(toy.model), np.zeros((4, 4, 3), np.uint8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evidence, "_TRACKS", 4)
        for time, (track, logit) in enumerate(looks):
            collector.add(
                Sample(track, time, (0, 0, 4, 4), {"pixels": pixels}), Output(np.array([[logit]])), True
            )
    held = [look.output.logits.item() for group in collector._held.values() for look in group]
    assert len(held) <= 4 * evidence.VIEWS
    assert max(held) == max(logit for _, logit in looks)


def test_what_is_no_file_has_no_evidence_and_does_not_block(toy, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "missing"):
        found = toy.examine(tmp_path / name)
        assert (found.result.verdict, found.sha256, found.stills) == ("error", None, ())


@pytest.mark.parametrize("finder", ["dlib", "missing.onnx"])
def test_a_wrong_finder_is_an_error_of_the_call(toy, examples, finder):
    with pytest.raises(facetell.FacetellError, match=finder):
        list(facetell.scan_many(examples / "astronaut.jpg", toy.model.folder, finder))
