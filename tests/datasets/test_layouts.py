import json
import shutil
from collections import Counter

import pytest

from facetell.datasets import load, read
from facetell.errors import DataError
from tests.datasets.trees import by_name, sides, touch

pytestmark = pytest.mark.usefixtures("one_process")

ORIGINAL = "original_sequences/youtube/c23/videos"
SWAPPED = "manipulated_sequences/Deepfakes/c40/videos"


@pytest.fixture
def forensics(tmp_path):
    touch(tmp_path, *(f"{ORIGINAL}/00{i}.mp4" for i in range(6)))
    touch(tmp_path, *(f"{SWAPPED}/00{i}_00{i ^ 1}.mp4" for i in range(6)))
    touch(tmp_path, "manipulated_sequences/Deepfakes/masks/videos/000_001.mp4")
    (tmp_path / "splits").mkdir()
    for i, split in enumerate(("train", "val", "test")):
        (tmp_path / f"splits/{split}.json").write_text(json.dumps([[f"00{2 * i}", f"00{2 * i + 1}"]]))
    return tmp_path


def test_faceforensics_has_methods_qualities_and_official_splits_but_no_masks(forensics):
    manifest = load(forensics)
    files = by_name(manifest, forensics)
    fake = files[f"{SWAPPED}/003_002.mp4"]
    assert (len(files), manifest.notes) == (12, ())
    assert (fake.label, fake.method, fake.split) == ("fake", "Deepfakes", "val")
    assert fake.columns == {"quality": "c40"}
    assert fake.pair == files[f"{ORIGINAL}/003.mp4"].pair != files[f"{ORIGINAL}/002.mp4"].pair
    assert fake.group == files[f"{ORIGINAL}/002.mp4"].group != files[f"{ORIGINAL}/000.mp4"].group


def test_a_part_of_faceforensics_and_a_csv_of_it_keep_the_official_splits(forensics):
    whole = sides(load(forensics), forensics)
    assert sides(load(forensics / "manipulated_sequences/Deepfakes"), forensics).items() < whole.items()
    rows = [f"{name},{'real' if name.startswith('orig') else 'fake'}" for name in whole]
    (forensics / "labels.csv").write_text("\n".join(["path,label", *rows]))
    assert sides(load(forensics), forensics) == whole


def test_damaged_official_splits_are_an_error(forensics):
    (forensics / "splits/test.json").write_text('[["004", ')
    with pytest.raises(DataError, match=r"test\.json is not valid JSON"):
        read(forensics)


@pytest.mark.parametrize(("donor", "groups"), [(lambda i: i ^ 1, 6), (lambda i: (i + 1) % 12, 12)])
def test_deepfakedetection_joins_both_actors_unless_all_would_be_one_group(forensics, donor, groups):
    for i in range(12):
        touch(forensics, f"original_sequences/actors/c23/videos/{i:02}__hall.mp4")
        touch(
            forensics,
            f"manipulated_sequences/DeepFakeDetection/c23/videos/{i:02}_{donor(i):02}__hall__X1.mp4",
        )
    manifest = load(forensics)
    actors = [entry for entry in manifest.entries if "__hall" in entry.path]
    assert len({entry.group for entry in actors}) == groups
    assert len({(entry.pair, entry.group) for entry in actors}) == 12
    assert {entry.split for entry in actors} == {"train", "val", "test"}
    assert any("may lend a face" in note for note in manifest.notes) == (groups == 12)


@pytest.fixture
def celeb(tmp_path):
    for i in range(8):
        touch(
            tmp_path, f"YouTube-real/0000{i}.mp4", f"Celeb-real/id{i}_0000.mp4", f"Celeb-real/id{i}_0001.mp4"
        )
        touch(tmp_path, *(f"Celeb-synthesis/id{i}_id{i ^ 1}_000{n}.mp4" for n in (0, 1)))
    return tmp_path


def test_celeb_df_keeps_a_person_on_one_side(celeb):
    files = by_name(load(celeb), celeb)
    fake = files["Celeb-synthesis/id2_id3_0001.mp4"]
    assert Counter(entry.label for entry in files.values()) == {"real": 24, "fake": 16}
    assert fake.pair == files["Celeb-real/id2_0001.mp4"].pair != files["Celeb-real/id2_0000.mp4"].pair
    assert fake.group == files["Celeb-real/id2_0000.mp4"].group == files["Celeb-real/id3_0000.mp4"].group


def test_celeb_df_official_test_list_is_exactly_the_test_split(celeb):
    listed = {
        "YouTube-real/00001.mp4": 1,
        "Celeb-real/id0_0000.mp4": 1,
        "Celeb-synthesis/id2_id3_0001.mp4": 0,
    }
    (celeb / "List_of_testing_videos.txt").write_text(
        "".join(f"{n} {name}\r\n" for name, n in listed.items())
    )
    manifest = load(celeb)
    tested = by_name(manifest.select("test"), celeb)
    assert {name: int(entry.label == "real") for name, entry in tested.items()} == listed
    assert {entry.label for entry in manifest.select("val").entries} == {"real", "fake"}
    assert any("shares people" in note for note in manifest.notes)


def test_dfdc_parts_and_test_set(tmp_path):
    videos = {
        "a.mp4": {"label": "REAL", "original": None},
        "b.mp4": {"label": "FAKE", "original": "a.mp4"},
        "c.mp4": {"label": "FAKE", "original": "gone.mp4"},
        "d.mp4": {"label": "FAKE", "original": "gone.mp4"},
        "e.mp4": {"label": "FAKE"},
        "f.mp4": {"label": "FAKE", "original": None},
        "gone.mp4": {"label": "REAL"},
    }
    touch(
        tmp_path, *(f"part_0/{name}.mp4" for name in "abcdefg"), "test/aalscayrfi.mp4", "test/aalyqplqns.mp4"
    )
    (tmp_path / "part_0/metadata.json").write_text(json.dumps(videos))
    (tmp_path / "test/labels.csv").write_text("filename,label\naalscayrfi.mp4,0\naalyqplqns.mp4,1\n")
    manifest = load(tmp_path)
    a, b, c, d, e, f, *tested = manifest.entries
    assert [entry.pair for entry in (a, b, c, d, e, f)] == ["a", "a", "gone", "gone", "", ""]
    assert (a.group, c.group) == (b.group, d.group)
    assert len({a.group, c.group, e.group, f.group}) == 4
    for entries in (tested, read(tmp_path / "test").entries):
        assert [(entry.label, entry.split) for entry in entries] == [("real", "test"), ("fake", "test")]
    assert f"Left out, because nothing labels them (1): {tmp_path}/part_0/g.mp4." in manifest.notes
    assert "Named in DFDC's metadata but not downloaded (1): gone." in manifest.notes


@pytest.mark.parametrize("given", ["", "metadata.csv", "faces_224"])
def test_dfdc_face_crops(tmp_path, given):
    touch(tmp_path, "faces_224/a.jpg", "faces_224/b.jpg")
    (tmp_path / "metadata.csv").write_text("videoname,label,original\na.mp4,REAL,NaN\nb.mp4,FAKE,a.mp4\n")
    assert [(e.label, e.pair) for e in read(tmp_path / given).entries] == [("real", "a"), ("fake", "a")]


def test_140k_by_its_folders_and_by_its_csv(tmp_path):
    inner = tmp_path / "real_vs_fake/real-vs-fake"
    official = {"train": "train", "valid": "val", "test": "test"}
    expected = {
        f"{folder}/{label}/1.jpg": side for folder, side in official.items() for label in ("real", "fake")
    }
    touch(inner, *expected)
    (tmp_path / "valid.csv").write_text(
        ",original_path,id,label,label_str,path\n0,/x/1.png,1,1,real,valid/real/1.jpg\n"
    )
    assert sides(load(tmp_path), inner) == expected
    (entry,) = read(tmp_path / "valid.csv").entries
    assert (entry.path, entry.label, entry.split) == (str(inner / "valid/real/1.jpg"), "real", "val")


def test_yonsei_downloaded_twice_counts_once(tmp_path):
    touch(tmp_path / "faces", "training_real/real_1.jpg", "training_fake/easy_1_1100.jpg")
    shutil.copytree(tmp_path / "faces", tmp_path / "faces_detection/faces")
    manifest = read(tmp_path)
    assert [(e.label, e.method) for e in manifest.entries] == [("fake", "photoshop"), ("real", "")]
    assert "second download of the same files (2)" in manifest.notes[0]


def test_fairface_labels_become_columns_and_excel_dates_ages_again(tmp_path):
    touch(tmp_path, "val/1.jpg", "val/2.jpg")
    (tmp_path / "fairface_label_val.csv").write_text(
        "file,age,gender,race\nval/1.jpg,03-Sep,Male,Indian\nval/2.jpg,Oct-19,Female,Black\n"
    )
    first, second = read(tmp_path).entries
    assert (first.label, first.split) == ("real", "val")
    assert first.columns == {"age": "3-9", "gender": "Male", "race": "Indian"}
    assert second.columns["age"] == "10-19"


@pytest.mark.parametrize(
    ("real", "fake", "together"),
    [
        ("real/0004.mp4", "fake/0004_fake.mp4", True),
        ("REAL/v16.mp4", "Fake/vs16.mp4", True),
        ("real/anna_frame1.png", "fake/anna_frame20.png", True),
        ("0_real/anna.png", "1_fake/sdxl/anna.jpg", True),
        ("real/anna.png", "fake/bert.png", False),
    ],
)
def test_plain_folders_group_files_by_name(tmp_path, real, fake, together):
    files = by_name(read(touch(tmp_path, real, fake)), tmp_path)
    assert (files[real].label, files[fake].label) == ("real", "fake")
    assert (files[real].group == files[fake].group) == together


def test_few_subfolders_are_methods_and_many_are_groups(tmp_path):
    touch(tmp_path, *(f"fake/swap/clip{clip}/{frame}.png" for clip in range(10) for frame in range(3)))
    entries = read(tmp_path).entries
    assert {entry.method for entry in entries} == {"swap"}
    assert len({(entry.group, entry.path.split("/")[-2]) for entry in entries}) == 10


def test_folders_above_the_data_set_say_nothing(tmp_path):
    touch(tmp_path, "fake/test/set/real/a.jpg", "fake/test/set/other/b.jpg")
    assert [(e.label, e.split) for e in read(tmp_path / "fake/test/set").entries] == [("real", None)]


def test_unknown_places_get_a_message(tmp_path):
    with pytest.raises(DataError, match="folders named real and fake"):
        read(touch(tmp_path, "holiday/a.jpg"))
    with pytest.raises(DataError, match="does not exist"):
        read(tmp_path / "nowhere")
