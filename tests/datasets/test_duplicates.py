import hashlib
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from facetell.datasets import fingerprints, load, shortcuts
from facetell.datasets.duplicates import copies, joined
from facetell.errors import DataError
from facetell.storage import cache_folder
from tests.datasets.trees import by_name, photos, picture, save, save_video, touch


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_joining_equals_merging_sets_one_by_one(links):
    expected = list(range(20))
    for a, b in links:
        low, high = sorted((expected[a], expected[b]))
        expected = [low if group == high else group for group in expected]
    assert joined(np.arange(20), *np.array(links, np.intp).reshape(-1, 2).T).tolist() == expected


def test_resized_recompressed_and_retouched_copies_follow_the_test_file(tmp_path):
    original = picture(100, 256)
    retouched = original.copy()
    retouched.paste(original.crop((104, 104, 152, 152)).rotate(180), (104, 104))
    photos(tmp_path / "train")
    save(tmp_path / "test/real/original.png", original)
    save(tmp_path / "train/real/small.jpg", original.resize((90, 90)), quality=30)
    save(tmp_path / "train/fake/retouched.jpg", retouched)
    save(tmp_path / "val/real/other.webp", original)
    manifest = load(tmp_path)
    assert len(manifest.select("test").entries) == 4
    assert len({entry.group for entry in manifest.entries}) == 25
    assert any(note.startswith("Moved to val or test") and "(3)" in note for note in manifest.notes)


def test_a_recompressed_video_is_a_copy_but_a_black_first_frame_makes_none(tmp_path):
    save_video(tmp_path / "real/a.mp4", picture(1, 128))
    save_video(tmp_path / "real/b.mkv", picture(1, 64), quality=30)
    save_video(tmp_path / "real/c.mp4", picture(2, 128))
    a, b, c = load(tmp_path).entries
    assert a.group == b.group != c.group


def test_a_copy_in_another_set_takes_the_safer_split(tmp_path):
    first, second = photos(tmp_path / "first"), photos(tmp_path / "second", first=100)
    for i, entry in enumerate(load(first).select("test").entries):
        shutil.copy(entry.path, second / f"real/copy{i}.jpg")
    manifest = load([first, second])
    files = by_name(manifest, second)
    assert files["real/copy0.jpg"].split == files["real/copy1.jpg"].split == "test"
    assert any("the same as a real file (1)" in note for note in manifest.notes)


def test_dark_frames_and_look_alikes_stay_apart(tmp_path):
    random = np.random.default_rng(0)
    for i in range(20):
        save(tmp_path / f"real/dark{i}.png", Image.fromarray(random.integers(0, 6, (64, 64), np.uint8)))
        face = Image.new("L", (64, 64), 200)
        ImageDraw.Draw(face).ellipse((12, 6, 52, 58), fill=60)
        save(tmp_path / f"fake/face{i}.png", Image.blend(face, picture(i).convert("L"), 0.4))
    assert len({entry.group for entry in load(tmp_path).entries}) == 40


def test_hundreds_of_like_frames_become_one_group():
    random = np.random.default_rng(0)
    scene = random.integers(10, 240, 256)
    marks = [
        fingerprints.Fingerprint(str(i), thumbnail=bytes((scene + random.integers(0, 3, 256)).tolist()))
        for i in range(300)
    ]
    within, across = copies(marks, np.arange(300) % 2, np.zeros(300, bool))
    assert (set(within), set(across)) == ({0, 1}, {0})


def test_a_file_is_read_once_until_it_changes(tmp_path, monkeypatch):
    path = save(tmp_path / "a.jpg", picture(0, 80), quality=60)
    (mark,) = fingerprints.fingerprints([str(path)])
    assert mark.digest == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (mark.format, mark.width, mark.jpeg_quality, mark.size) == ("jpeg", 80, 60, path.stat().st_size)
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "_fingerprint", lambda path: pytest.fail("read again"))
        assert fingerprints.fingerprints([str(path)]) == [mark]
    save(path, picture(1, 96))
    assert fingerprints.fingerprints([str(path)])[0].width == 96


def test_damaged_files_keep_their_place(tmp_path):
    path = save(touch(tmp_path, "real/text.jpg") / "real/cut.jpg", picture(0))
    path.write_bytes(path.read_bytes()[:700])
    assert [len(entry.digest) for entry in load(tmp_path).entries] == [64, 64]


def test_a_damaged_cache_says_what_to_do(tmp_path):
    (cache_folder() / "fingerprints-v1.sqlite").write_text("not a database" * 20)
    with pytest.raises(DataError, match="safe to delete"):
        load(photos(tmp_path, 1))


@pytest.mark.parametrize(
    ("side", "name", "quality", "cue"),
    [(96, "jpg", 75, "size in pixels"), (64, "png", 75, "format"), (64, "jpg", 90, "JPEG quality")],
)
def test_shortcuts_are_named(tmp_path, one_process, side, name, quality, cue):
    for i in range(8):
        save(tmp_path / f"real/r{i}.jpg", picture(i), quality=75)
        save(tmp_path / f"fake/f{i}.{name}", picture(50 + i, side), quality=quality)
    (sentence,) = shortcuts(load(tmp_path))
    assert f"{cue} (100%)" in sentence


@pytest.mark.parametrize("count", [1, 5, 12, 40])
def test_a_fair_set_has_no_shortcuts(tmp_path, one_process, count):
    assert shortcuts(load(photos(tmp_path, count))) == []


def test_sets_of_one_class_can_give_the_label_away_together(tmp_path):
    for i in range(8):
        save(tmp_path / f"a/real/{i}.jpg", picture(i))
        save(tmp_path / f"b/fake/{i}.jpg", picture(50 + i, 96))
    (sentence,) = shortcuts(load([tmp_path / "a", tmp_path / "b"]))
    assert sentence.startswith("In the data sets together")
