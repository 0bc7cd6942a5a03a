import csv

import pytest

from facetell.datasets import load, read
from facetell.errors import DataError, SettingError
from tests.datasets.trees import photos, sides, touch

pytestmark = pytest.mark.usefixtures("one_process")

CLEAN = "path,label,group,race\nx/a.jpg,real,g1,Asian\nx/b.jpg,fake,g1,Asian\nx/é.jpg,fake,g2,\n"


@pytest.fixture
def labels(tmp_path):
    touch(tmp_path, "x/a.jpg", "x/b.jpg", "x/é.jpg")

    def write(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


def test_a_clean_file(labels, tmp_path):
    a, b, c = read(labels(CLEAN)).entries
    assert (a.path, a.label, a.group, a.columns) == (
        str(tmp_path / "x/a.jpg"),
        "real",
        "g1",
        {"race": "Asian"},
    )
    assert (b.label, b.group, c.group, c.columns) == ("fake", "g1", "g2", {})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "Our faces, spring\n\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("path,label,group", "File Name,LABEL,Group").replace("fake", "FAKE"),
        CLEAN.replace("fake,g1,Asian", "fake,G1,ASIAN"),
        CLEAN.replace("x/a.jpg", "X/A.JPG").replace("é", "e\u0301"),
        CLEAN.replace("x/", ".\\x\\"),
        CLEAN.replace("g2,", "g2"),
        CLEAN + CLEAN,
        CLEAN.replace("real", "0").replace("fake", "1").replace("label", "is_fake"),
        CLEAN.replace("real", "TRUE").replace("fake", "FALSE").replace("label", "Is real"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_manifest(labels, text):
    assert read(labels(CLEAN)) == read(labels(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\nx/a.jpg,1\n", "line 2.*Which is fake, 0 or 1.*is_fake.*is_real"),
        ("filename,label\nx/a.jpg,1\n", "Which is fake"),
        ("path,label\nx/a.jpg,real\nx/b.jpg,maybe\n", "line 3.*'maybe'"),
        ("path,label\nx/a.jpg,\n", "label is empty"),
        ("path,label\n,real\n", "path is empty"),
        ("path,label,split\nx/a.jpg,real,later\n", "the split is 'later'"),
        ("path,label\nx/a.jpg,real\nx/a.jpg,fake\n", "line 3.*listed above"),
        ("path,label\nx/a,b.jpg,real\n", "more cells than columns"),
        ('path,label\n"x/a.jpg,real\nx/b.jpg,fake\n', "quote left open"),
        ('path,label,note\nx/a.jpg,real,"tall\nx/b.jpg,fake,\n', "quote left open"),
        ("path,label,Label\nx/a.jpg,real,fake\n", "two columns"),
        ("path,label\ny/a.jpg,real\n", "None of the files"),
        ("path,label\n", "lists no files"),
        ("x/a.jpg,real\n", "no header row"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_unclear_file_gets_a_message(labels, text, message):
    with pytest.raises(DataError, match=message):
        read(labels(text))


def test_missing_files_stay_listed_and_counted(labels, tmp_path):
    manifest = load(labels(CLEAN + "x/gone.jpg,real,g3,\n"))
    assert [entry.path for entry in manifest.entries if not entry.digest] == [str(tmp_path / "x/gone.jpg")]
    assert f"Listed in labels.csv but missing (1): {tmp_path}/x/gone.jpg." in manifest.notes


def test_a_file_named_test_is_all_test(labels):
    assert {entry.split for entry in load(labels(CLEAN, "test.csv")).entries} == {"test"}


def test_given_splits_overrule_guesses_from_names_but_not_given_groups(tmp_path):
    touch(tmp_path, "real/1.jpg", "fake/1.jpg", "real/2.jpg", "real/3.jpg")
    (tmp_path / "labels.csv").write_text(
        "path,label,split,group\nreal/1.jpg,real,train,\nfake/1.jpg,fake,test,\n"
        "real/2.jpg,real,train,anna\nreal/3.jpg,real,Validation,anna\n"
    )
    manifest = load(tmp_path)
    assert [entry.split for entry in manifest.entries] == ["test", "train", "val", "val"]
    assert any(note.startswith("Moved") and "real/2.jpg" in note for note in manifest.notes)


def test_a_saved_manifest_loads_as_it_was_and_holds_no_formula(tmp_path):
    root = photos(tmp_path / "=set")
    rows = [f"{name},{name[:4]},=1+{i},'x" for i, name in enumerate(sides(read(root), root))]
    (root / "labels.csv").write_text("\n".join(["path,label,@sum,note", *rows, "gone.jpg,real"]))
    for manifest in (load(root), load(root).select("train")):
        manifest.save(tmp_path / "saved.csv")
        assert load(tmp_path / "saved.csv", seed=5) == manifest
    with (tmp_path / "saved.csv").open() as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]


@pytest.mark.parametrize(
    ("old", "new", "message"), [('"1"', '"2"', "format 2"), ('"real"', '"ral"', "damaged")]
)
def test_a_newer_or_damaged_manifest_is_refused(labels, tmp_path, old, new, message):
    load(labels(CLEAN)).save(saved := tmp_path / "saved.csv")
    saved.write_text(saved.read_text().replace(old, new, 1))
    with pytest.raises(DataError, match=message):
        load(saved)


def test_a_manifest_shows_its_counts_and_keeps_names_as_text(tmp_path):
    manifest = load(photos(tmp_path / "<b>"))
    assert manifest.table().rows == [("<b>", "train", 10, 10), ("<b>", "val", 1, 1), ("<b>", "test", 1, 1)]
    assert "<b>" not in manifest._repr_html_()
    with pytest.raises(SettingError, match="no split 'valid'"):
        manifest.select("valid")
