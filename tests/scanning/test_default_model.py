import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import facetell
from facetell.models import locate


def test_examples_get_their_verdicts(examples):
    results = {result.path.rpartition("/")[2]: result for result in facetell.scan_many(examples)}
    flagged = {name for name, result in results.items() if result.verdict == "likely_fake"}
    assert (len(results), flagged) == (4, {"astronaut-altered.jpg", "clip-altered.mp4"})
    (segment,) = results["clip-altered.mp4"].faces[0].segments
    assert (segment.start, segment.end) == pytest.approx((3, 6), abs=1)


def test_the_altered_one_of_two_faces_is_named(astronaut, altered, scanner, tmp_path):
    Image.fromarray(np.hstack([astronaut, altered])).save(tmp_path / "two.png")
    result = scanner.scan(tmp_path / "two.png")
    assert [face.box[0] > 512 for face in result.faces if face.verdict == "likely_fake"] == [True]


def test_picture_without_a_face_has_no_score(astronaut, scanner, tmp_path):
    Image.fromarray(astronaut[:250, 330:]).save(tmp_path / "shuttle.png")
    result = scanner.scan(tmp_path / "shuttle.png")
    assert (result.verdict, result.score, result.faces) == ("no_face", None, ())


def test_scanning_needs_nothing_of_the_train_extra(examples):
    code = f"import sys, facetell; facetell.scan({str(examples / 'clip.mp4')!r}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "sklearn", "scipy", "skimage", "onnx", "matplotlib"}


def test_model_is_small_and_retraining_changes_little_of_it():
    sizes = {file.name: file.stat().st_size for file in locate("default").iterdir()}
    assert sum(sizes.values()) < 90e6
    assert sum(sizes.values()) - sizes["trunk.bin"] < 6e6
