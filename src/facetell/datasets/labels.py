"""A CSV of paths and labels becomes entries."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from sys import intern

from facetell.datasets.manifest import Entry, Label, Split
from facetell.datasets.sheets import records
from facetell.errors import DataError

SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
LABEL_WORDS: dict[str, Label] = {
    **dict.fromkeys(("real", "genuine", "authentic", "original", "pristine", "bonafide"), "real"),
    **dict.fromkeys(("fake", "deepfake", "manipulated", "synthetic", "generated", "forged"), "fake"),
}
_ANSWERS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n"), False),
}
_PATH_COLUMNS = (
    *("path", "file_path", "filepath", "image_path", "video_path"),
    *("file", "filename", "file_name", "image", "video"),
)
_MEANING_OF_YES: dict[str, Label] = {"is_fake": "fake", "fake": "fake", "is_real": "real", "real": "real"}
_LABEL_COLUMNS = ("label_str", "is_fake", "is_real", "label", "class", "fake", "real")
_DFDC_VIDEO = re.compile(r"[a-z]{10}\.mp4")
_140K_COLUMNS = {"original_path", "id", "label", "label_str", "path"}


def _first(names: Iterable[str], header: Collection[str]) -> str:
    return next((name for name in names if name in header), "")


def _is_header(names: set[str]) -> bool:
    return bool(_first(_PATH_COLUMNS, names) and _first(_LABEL_COLUMNS, names))


def _label(cell: str, column: str, yes: Label | None) -> Label:
    word = cell.casefold()
    if word in LABEL_WORDS:
        return LABEL_WORDS[word]
    if word not in _ANSWERS:
        raise ValueError(f"the label is {repr(cell) if cell else 'empty'}. Write real or fake.")
    if yes is None:
        raise ValueError(
            f"the label is {cell!r}. Which is fake, 0 or 1? Data sets differ. Rename the column "
            f"{column!r} to is_fake if 1 means fake, or to is_real if 1 means real."
        )
    return "fake" if _ANSWERS[word] == (yes == "fake") else "real"


def _split(cell: str) -> Split | None:
    if cell and cell.casefold() not in SPLIT_WORDS:
        raise ValueError(f"the split is {cell!r}. Write train, val or test, or leave it empty.")
    return SPLIT_WORDS.get(cell.casefold())


def _located(cell: str, folder: str) -> str:
    if not cell:
        raise ValueError("the path is empty.")
    if "\n" in cell:
        raise ValueError("the path runs over several lines. Is a quote left open?")
    return os.path.normpath(os.path.join(folder, os.path.expanduser(cell.replace("\\", "/"))))  # noqa: PTH111, PTH118


def _is_dfdc_test_set(path: Path) -> bool:
    rows = records(path, lambda names: names == {"filename", "label"}) if path.name == "labels.csv" else None
    return rows is not None and all(_DFDC_VIDEO.fullmatch(cells["filename"]) for _, cells in rows)


def read_labels(path: Path, dataset: str) -> list[Entry] | None:
    """The rows of a labels file, or None if it has no columns of paths and labels."""
    if (rows := records(path, _is_header)) is None:
        return None
    dfdc = _is_dfdc_test_set(path)
    folder, folder_of_140k = str(path.parent), path.parent / "real_vs_fake" / "real-vs-fake"
    entries: dict[str, Entry] = {}
    for line, cells in rows:
        if not entries and cells.keys() == _140K_COLUMNS and folder_of_140k.is_dir():
            folder = str(folder_of_140k)
        if cells.keys() == _140K_COLUMNS:
            cells = {"path": cells["path"], "label": cells["label_str"]}
        column = _first(_LABEL_COLUMNS, cells)
        try:
            label = _label(cells.pop(column), column, "fake" if dfdc else _MEANING_OF_YES.get(column))
            entry = Entry(
                path=_located(cells.pop(_first(_PATH_COLUMNS, cells)), folder),
                label=label,
                dataset=intern(cells.pop("dataset", "") or dataset),
                method=intern(cells.pop("method", "")),
                pair=cells.pop("pair", ""),
                group=cells.pop("group", ""),
                split=_split(cells.pop("split", "test" if dfdc else "")),
                columns={name: intern(cell) for name, cell in cells.items() if cell},
            )
            if entries.setdefault(entry.path, entry) != entry:
                raise ValueError(f"{entry.path} is listed above with other values. Keep one of the rows.")
        except ValueError as error:
            raise DataError(f"{path}, line {line}: {error}") from error
    return list(entries.values())
