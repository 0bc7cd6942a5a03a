"""What a file's place and name tell about it, in each layout that facetell knows.

A layout looks at one folder and, if it is of its kind, returns a function that describes the files
in it. So a data set is recognised however deep it was unpacked, and so is any part of it.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from facetell.datasets.labels import LABEL_WORDS, SPLIT_WORDS, is_dfdc_test_set, read_labels
from facetell.datasets.manifest import SPLITS, Label, Split
from facetell.datasets.sheets import records, text_of
from facetell.errors import DataError

CELEB_ID = "celeb_id"

_CLASS_FOLDER = re.compile(r"(?:training_|[01]_)?(real|fake)s?", re.IGNORECASE)
_FORENSICS = re.compile(r"(.*)/(original|manipulated)_sequences/([^/]+)/([^/]+)(?:/([^/]+))?(?:/([^/]+))?")
_CELEB_FOLDERS: dict[str, Label] = {"celeb-real": "real", "youtube-real": "real", "celeb-synthesis": "fake"}
_VIDEO_SUFFIXES = {"mp4", "mov", "avi", "mkv", "webm", "m4v"}
_FRAME_NUMBER = re.compile(r"(?<=.)[-_. ]frame[-_ ]?\d+$")
_CLASS_SUFFIX = re.compile(r"(?<=.)[-_. ](?:real|fake)$")
_FOLDERS_THAT_ARE_GROUPS = 10
_AGES_THAT_EXCEL_MADE_DATES = {
    "03-Sep": "3-9",
    "3-Sep": "3-9",
    "9-Mar": "3-9",
    "Oct-19": "10-19",
    "19-Oct": "10-19",
}


class Facts(NamedTuple):
    """`donor` is the group of whoever lent a fake its face or expression."""

    label: Label
    method: str = ""
    pair: str = ""
    group: str = ""
    donor: str = ""
    split: Split | None = None
    columns: Mapping[str, str] = {}


Describe = Callable[[str], Facts | None]


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _json(path: Path) -> object:
    try:
        return json.loads(text_of(path))
    except ValueError as error:
        raise DataError(f"{path} is not valid JSON ({error}). Download it again.") from error


def _forensics_splits(folder: Path) -> dict[str, Split]:
    splits: dict[str, Split] = {}
    for split in SPLITS:
        if (path := folder / f"{split}.json").is_file():
            pairs = _json(path)
            if not isinstance(pairs, list) or not all(isinstance(pair, list) for pair in pairs):
                raise DataError(f"{path} is not a list of video pairs. Download it again.")
            splits.update((str(video), split) for pair in pairs for video in pair)
    return splits


def _forensics_video(name: str, method: str, quality: str, splits: Mapping[str, Split]) -> Facts:
    """`target_source` in FaceForensics++; `target_source__scene__code` in DeepFakeDetection."""
    people, *scene = name.split("__")
    target, _, source = people.partition("_")
    kind = "actor " if scene else ""
    return Facts(
        label="fake" if method else "real",
        method=method,
        pair="__".join([target, *scene[:1]]),
        group=kind + target,
        donor=source and kind + source,
        split=None if scene else splits.get(target),
        columns={"quality": quality},
    )


def _dfdc_rows(path: Path) -> Iterator[tuple[str, object, object]]:
    """Name, label and original of each video, or nothing if the file is not DFDC's."""
    if path.suffix == ".csv":
        for _, cells in records(path, {"videoname", "label"}.issubset) or ():
            yield cells["videoname"], cells["label"], cells.get("original")
    elif isinstance(videos := _json(path), dict):
        for name, about in videos.items():
            if isinstance(about, dict) and "label" in about:
                yield name, about["label"], about.get("original")


def _dfdc_index(path: Path) -> dict[str, Facts]:
    index = {}
    for name, word, original in _dfdc_rows(path):
        if (label := LABEL_WORDS.get(str(word).casefold())) is None:
            raise DataError(f"{path}: the label of {name} is {word!r}. It should be REAL or FAKE.")
        has_original = label == "fake" and isinstance(original, str) and "." in original
        pair = _stem(str(original)) if has_original else _stem(name) if label == "real" else ""
        index[_stem(name)] = Facts(label, "dfdc" if label == "fake" else "", pair, pair)
    return index


def _celeb_video(name: str, label: Label, folder: str, split: Split | None) -> Facts:
    """`idA_idB_N` is made from `idA_N`. The official test list shares its people with the rest."""
    side = f"{split} " if split else ""
    if not (match := re.fullmatch(r"(id\d+)_(?:(id\d+)_)?(\d+)", name)):
        return Facts(label, group=f"{side}{folder} {name}", split=split)
    person, donor, number = match.groups()
    method = "celeb-df" if label == "fake" else ""
    donor = side + donor if donor else ""
    return Facts(label, method, f"{person}_{number}", side + person, donor, split, {CELEB_ID: person})


def _fairface_columns(path: Path) -> dict[str, dict[str, str]]:
    return {
        _stem(cells["file"].rpartition("/")[2]): {
            "age": _AGES_THAT_EXCEL_MADE_DATES.get(cells["age"], cells["age"]),
            "gender": cells["gender"],
            "race": cells["race"],
        }
        for _, cells in records(path, {"file", "age", "gender", "race"}.issubset) or ()
    }


def _plain_file(name: str, known: Facts) -> Facts:
    """Names that differ only in a frame number, in `_fake`, or as `v1` and `vs1`, are of one source."""
    stem, _, suffix = name.casefold().rpartition(".")
    source = _CLASS_SUFFIX.sub("", _FRAME_NUMBER.sub("", stem or suffix))
    is_video = suffix in _VIDEO_SUFFIXES
    if is_video:
        source = re.sub(r"^vs?(?=\d+$)", "", source)
    # Numbering often starts again in each official split.
    side = f"{known.split} " if known.split else ""
    return known._replace(pair=side + source if is_video else "", group=side + (known.group or source))


@dataclass
class Layouts:
    """Describes files under `root`, reading each of a data set's own lists once."""

    root: Path
    indexes: dict[Path, dict[str, Facts]] = field(default_factory=dict)
    """DFDC's lists, by their path."""
    _describers: dict[str, Describe] = field(default_factory=dict)
    _official: dict[Path, dict[str, Split]] = field(default_factory=dict)
    _subfolders: dict[Path, int] = field(default_factory=dict)

    def describe(self, path: str) -> Facts | None:
        """None for a file that no layout labels."""
        folder, name = os.path.split(path)
        if folder not in self._describers:
            layouts = (self._forensics, self._celeb, self._dfdc, self._fairface, self._plain)
            found = (layout(Path(folder)) for layout in layouts)
            self._describers[folder] = next(filter(None, found), lambda _: None)
        return self._describers[folder](name)

    def _forensics(self, folder: Path) -> Describe | None:
        if not (match := _FORENSICS.fullmatch(folder.as_posix())):
            return None
        top, kind, source, quality, content, video = match.groups()
        if "masks" in (quality, content):
            return lambda _: None
        if (lists := Path(top, "splits")) not in self._official:
            self._official[lists] = _forensics_splits(lists) or _forensics_splits(lists.parent)
        method, splits = source if kind == "manipulated" else "", self._official[lists]
        return lambda name: _forensics_video(video or _stem(name), method, quality, splits)

    def _celeb(self, folder: Path) -> Describe | None:
        if (label := _CELEB_FOLDERS.get(kind := folder.name.casefold())) is None:
            return None
        if not (path := folder.parent / "List_of_testing_videos.txt").is_file():
            return lambda name: _celeb_video(_stem(name), label, kind, None)
        tested = set(text_of(path).casefold().replace("\\", "/").split())
        return lambda name: _celeb_video(
            _stem(name), label, kind, "test" if f"{kind}/{name.casefold()}" in tested else "train"
        )

    def _dfdc(self, folder: Path) -> Describe | None:
        for path in (folder / "metadata.json", folder / "metadata.csv", folder.parent / "metadata.csv"):
            if path not in self.indexes and path.is_file():
                self.indexes[path] = _dfdc_index(path)
            if index := self.indexes.get(path):
                return lambda name: index.get(_stem(name))
        if is_dfdc_test_set(path := folder / "labels.csv"):
            rows = read_labels(path, "") or ()
            return {Path(row.path).name: Facts(row.label, row.method, split="test") for row in rows}.get
        return None

    def _fairface(self, folder: Path) -> Describe | None:
        lists = (above / f"fairface_label_{folder.name}.csv" for above in folder.parents[:2])
        if (path := next(filter(Path.is_file, lists), None)) is None:
            return None
        people, split = _fairface_columns(path), SPLIT_WORDS.get(folder.name)
        return lambda name: Facts("real", split=split, columns=people.get(_stem(name), {}))

    def _plain(self, folder: Path) -> Describe | None:
        # The root's own name counts, so that `test/` or `real/` can be given alone.
        names = folder.parts
        start = len(self.root.parts) - 1 if folder.is_relative_to(self.root) else len(names) - 2
        classes = [i for i in range(max(start, 0), len(names)) if _CLASS_FOLDER.fullmatch(names[i])]
        if not classes:
            return None
        at = classes[-1]
        label: Label = "fake" if "fake" in names[at].casefold() else "real"
        split = SPLIT_WORDS.get(names[at - 1].casefold()) if at > start else None
        if names[at + 1 :] and names[at + 1].casefold() in SPLIT_WORDS:
            split, at = SPLIT_WORDS[names[at + 1].casefold()], at + 1
        method, group = "photoshop" if names[at].casefold() == "training_fake" else "", ""
        for depth in range(at + 1, len(names)):
            if self._count_subfolders(Path(*names[:depth])) >= _FOLDERS_THAT_ARE_GROUPS:
                group = _CLASS_SUFFIX.sub("", names[depth].casefold())
                break
            method = method or (names[depth] if label == "fake" else "")
        known = Facts(label, method, group=group, split=split)
        return lambda name: _plain_file(name, known)

    def _count_subfolders(self, folder: Path) -> int:
        if folder not in self._subfolders:
            self._subfolders[folder] = sum(1 for _ in folder.glob("[!.]*/"))
        return self._subfolders[folder]
