"""A folder or a labels file becomes a manifest, without a look inside any photo or video."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facetell.datasets.duplicates import by_key, joined
from facetell.datasets.labels import SPLIT_WORDS, read_labels
from facetell.datasets.layouts import Facts, Layouts
from facetell.datasets.manifest import Entry, Manifest, is_saved, listing, restored
from facetell.datasets.sheets import rows_of, text_of
from facetell.errors import DataError
from facetell.media import find_media

_OWN_LISTS = {"metadata.csv", "metadata.json", "List_of_testing_videos.txt"}
_YONSEI_FOLDERS = ("training_real", "training_fake")

_LARGEST_SHARE = 0.8  # of a set's fakes that one group may hold: more leaves too few for val and test

Described = tuple[Entry, Facts]


def read(path: str | os.PathLike[str]) -> Manifest:
    """List a data set, with its official splits only.

    >>> read("FaceForensics++").table()  # doctest: +SKIP

    `path` is a folder in a known layout, a CSV of paths and labels, or a saved manifest.
    """
    source = Path(os.path.normpath(Path(path).expanduser().absolute()))
    if not source.exists():
        raise DataError(f"{os.fspath(path)} does not exist.")
    if is_saved(source):
        return restored(source, [row for _, row in rows_of(source, text_of(source, "surrogateescape"), ",")])
    if source.is_dir():
        labels = sorted(source.glob("[Ll][Aa][Bb][Ee][Ll][Ss].[Cc][Ss][Vv]"))
        return (_from_labels(labels[-1]) if labels else None) or _from_folder(source)
    if manifest := _from_labels(source):
        return manifest
    if source.name in _OWN_LISTS:
        return _from_folder(source.parent)
    raise DataError(
        f"{source} has no header row with the columns path and label. "
        "Add one, or give the folder that holds the data set."
    )


def _from_labels(path: Path) -> Manifest | None:
    name = path.parent.name if path.stem.casefold() in ("labels", *SPLIT_WORDS) else path.stem
    if (rows := read_labels(path, name)) is None:
        return None
    if not rows:
        raise DataError(f"{path} lists no files under its header.")
    missing = [row.path for row in rows if not os.path.isfile(row.path)]  # noqa: PTH113
    if len(missing) == len(rows):
        raise DataError(
            f"None of the files in {path} exists; the first would be {missing[0]}. "
            "Paths are absolute, or start at the folder of the CSV."
        )
    layouts = Layouts(path.parent)
    own_splits = {row.dataset for row in rows if row.split}
    described = []
    for row in rows:
        facts = layouts.describe(row.path) or Facts(row.label)
        if row.dataset in own_splits:
            # The CSV's splits overrule the layout's, and what is merely guessed from names.
            group, donor = (text and f"{row.split or 'free'} {text}" for text in (facts.group, facts.donor))
            facts = facts._replace(split=None, group=group, donor=donor)
        described.append((row, facts))
    entries, notes = _completed(described)
    return Manifest(name, entries, (*listing(f"Listed in {path.name} but missing", missing), *notes))


def _from_folder(root: Path) -> Manifest:
    layouts = Layouts(root)
    described: list[Described] = []
    unlabelled, twice = [], []
    present = set()
    seen: set[tuple[str, str, int]] = set()
    for path in find_media(str(root)):
        folder, name = os.path.split(path)
        if (facts := layouts.describe(path)) is None:
            if "masks" not in Path(folder).relative_to(root).parts:
                unlabelled.append(path)
            continue
        if folder.endswith(_YONSEI_FOLDERS) and Path(path).is_file():
            if (key := (facts.label, name, Path(path).stat().st_size)) in seen:
                twice.append(path)
                continue
            seen.add(key)
        present.add(name.rpartition(".")[0])
        described.append((Entry(path, facts.label, root.name), facts))
    if not described:
        raise DataError(
            f"{root} holds no labelled photos or videos. Put them in folders named real and fake, or list "
            "them in a labels.csv with the columns path and label. FaceForensics++, Celeb-DF and DFDC "
            "are read as they are downloaded."
        )
    absent = [video for index in layouts.indexes.values() for video in index if video not in present]
    entries, notes = _completed(described)
    notes += listing("Left out, because nothing labels them", unlabelled)
    notes += listing("Left out, as a second download of the same files", twice)
    notes += listing("Named in DFDC's metadata but not downloaded", absent)
    return Manifest(root.name, entries, tuple(notes))


def _with_donors(described: Sequence[Described]) -> tuple[dict[tuple[str, str], str], list[str]]:
    """New names that join each fake's group with its donor's, unless most of a set would become one group."""
    links = sorted({(e.dataset, facts.group, facts.donor) for e, facts in described if facts.donor})
    names = sorted({(dataset, name) for dataset, *ends in links for name in ends})
    place = {name: i for i, name in enumerate(names)}
    ends = np.array([[place[dataset, a], place[dataset, b]] for dataset, a, b in links], np.intp)
    roots = joined(by_key(names), *ends.reshape(-1, 2).T)
    renamed = {name: names[root][1] for name, root in zip(names, roots, strict=True)}
    fakes = [(e.dataset, facts) for e, facts in described if facts.donor and facts.split in ("train", None)]
    totals = Counter((dataset, facts.split) for dataset, facts in fakes)
    sizes = Counter((dataset, facts.split, renamed[dataset, facts.group]) for dataset, facts in fakes)
    people = Counter((dataset, root) for (dataset, _), root in renamed.items())
    lumps = {
        (dataset, root)
        for (dataset, split, root), size in sizes.items()
        if people[dataset, root] > 2 and size > _LARGEST_SHARE * totals[dataset, split]
    }
    notes = [
        f"{dataset}: faces are swapped among most of its people, so a person is kept on one side "
        "as the target of fakes, but may lend a face to the other side."
        for dataset in sorted({dataset for dataset, _ in lumps})
    ]
    return {name: root for name, root in renamed.items() if (name[0], root) not in lumps}, notes


def _completed(described: Sequence[Described]) -> tuple[tuple[Entry, ...], list[str]]:
    """Fill in from the layout whatever an entry does not say itself."""
    renamed, notes = _with_donors(described)
    entries = []
    for entry, facts in described:
        group = renamed.get((entry.dataset, facts.group), facts.group) or entry.pair
        entries.append(
            Entry(
                path=entry.path,
                label=entry.label,
                dataset=entry.dataset,
                method=(entry.method or facts.method) if entry.label == "fake" else "",
                pair=entry.pair or facts.pair,
                group=entry.group or (group and f"{entry.dataset}/{group}"),
                split=entry.split or facts.split,
                columns={**facts.columns, **entry.columns},
            )
        )
    return tuple(sorted(entries, key=lambda entry: entry.path)), notes
