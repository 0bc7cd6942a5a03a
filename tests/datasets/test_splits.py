import shutil
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetell.datasets import Entry, Manifest, folds, load
from facetell.datasets.splits import assign
from facetell.errors import DataError, SettingError
from tests.datasets.trees import photos, picture, save, sides

pytestmark = pytest.mark.usefixtures("one_process")

quickly = settings(derandomize=True, deadline=None, max_examples=60, database=None)
labels = st.sampled_from(["real", "fake"])
seeds = st.integers(0, 9)


def entries_of(rows):
    return [
        Entry(f"/{i}", label, "set", group=f"g{group}", split=split, digest=f"{i:04}")
        for i, (label, group, split) in enumerate(rows)
    ]


def dealt(entries, seed=0):
    splits = assign(entries, [entry.group for entry in entries], seed)
    return [replace(entry, split=split) for entry, split in zip(entries, splits, strict=True)]


def no_group_crosses(entries):
    return len({(entry.group, entry.split) for entry in entries}) == len({entry.group for entry in entries})


rows = st.lists(
    st.tuples(labels, st.integers(0, 30), st.sampled_from([None, "train", "val", "test"])), max_size=60
)


@quickly
@given(rows, seeds)
def test_no_group_crosses_a_split_and_nothing_held_out_returns_to_train(rows, seed):
    before = entries_of(rows)
    after = dealt(before, seed)
    assert no_group_crosses(after)
    for old, new in zip(before, after, strict=True):
        assert new.split in {"test": ["test"], "val": ["val", "test"]}.get(
            old.split, ["train", "val", "test"]
        )


@quickly
@given(rows, seeds, st.randoms(use_true_random=False))
def test_the_order_of_the_files_does_not_matter(rows, seed, random):
    entries = entries_of(rows)
    assert set(dealt(random.sample(entries, len(entries)), seed)) == set(dealt(entries, seed))


@quickly
@given(st.lists(st.integers(1, 9), min_size=3, max_size=12), st.booleans(), seeds)
def test_three_groups_of_a_class_put_it_in_every_split(sizes, paired, seed):
    rows = [
        (label, i if paired else f"{label}{i}", None)
        for label in ("real", "fake")
        for i, size in enumerate(sizes)
        for _ in range(size)
    ]
    entries = dealt(entries_of(rows), seed)
    assert len({(entry.split, entry.label) for entry in entries}) == 6


def test_each_class_is_dealt_80_10_10_and_the_seed_matters():
    entries = entries_of([("real" if i < 100 else "fake", i, None) for i in range(600)])
    counts = Counter((entry.label, entry.split) for entry in dealt(entries))
    assert [counts[label, s] for label in ("real", "fake") for s in ("val", "test")] == [10, 10, 50, 50]
    assert dealt(entries, 1) != dealt(entries, 0)


@pytest.mark.parametrize(("official", "derived"), [("test", "val"), ("val", "test")])
def test_a_missing_split_comes_out_of_train(official, derived):
    entries = dealt(entries_of([("real", i, "train" if i < 50 else official) for i in range(70)]))
    assert Counter(entry.split for entry in entries[:50]) == {"train": 45, derived: 5}
    assert {entry.split for entry in entries[50:]} == {official}


@quickly
@given(st.lists(st.tuples(labels, st.integers(0, 30), st.none()), max_size=60), st.integers(2, 5), seeds)
def test_folds_keep_groups_whole_and_validate_on_each_file_once(rows, k, seed):
    rows = rows + [("real", i, None) for i in range(40, 50)]
    manifest = Manifest("set", tuple(dealt(entries_of(rows))))
    validated = []
    for fold in folds(manifest, k, seed):
        assert no_group_crosses(fold.entries)
        assert fold.select("test") == manifest.select("test")
        assert fold.select("train").entries
        assert fold.select("val").entries
        validated += [entry.path for entry in fold.select("val").entries]
    assert sorted(validated) == sorted(entry.path for entry in manifest.entries if entry.split != "test")


def test_folds_share_out_each_class_and_refuse_what_cannot_be():
    manifest = Manifest(
        "set", tuple(entries_of([("real" if i < 4 else "fake", i, "train") for i in range(24)]))
    )
    for fold in folds(manifest, 4, 0):
        assert Counter(entry.label for entry in fold.select("val").entries) == {"real": 1, "fake": 5}
    with pytest.raises(DataError, match="too few for 25 folds"):
        folds(manifest, 25, 0)
    with pytest.raises(SettingError, match="at least 2"):
        folds(manifest, 1, 0)


def test_a_split_follows_from_the_files_alone(tmp_path):
    root = photos(tmp_path / "a/set")
    expected = sides(load(root), root)
    moved = shutil.copytree(root, tmp_path / "elsewhere")
    (moved / "labels.csv").write_text("path,label\n" + "".join(f"{n},{n[:4]}\n" for n in reversed(expected)))
    assert sides(load(moved), moved) == expected
    together = load([photos(tmp_path / "b/set", first=100), root, root])
    assert expected.items() < sides(together, root).items()
    assert Counter(entry.dataset for entry in together.entries) == {"set": 24, "set (2)": 24}
    assert len({entry.group for entry in together.entries}) == 48


def test_frames_of_one_clip_stay_on_one_side(tmp_path):
    for clip in range(3):
        for frame in range(10):
            save(tmp_path / f"real/clip{clip}_frame{frame}.png", picture(10 * clip + frame))

    def clips_and_sides(manifest):
        return {(entry.path.split("_frame")[-2], entry.split) for entry in manifest.entries}

    assert len(clips_and_sides(load(tmp_path))) == 3
