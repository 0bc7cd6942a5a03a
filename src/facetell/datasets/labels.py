"""A CSV of paths and labels becomes entries."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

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
    return os.path.normpath(os.path.join(folder, os.path.expanduser(cell.replace("\\", "/"))))  # noqa: PTH111, PTH118


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _finder() -> Callable[[str], str]:
    """Finds a file as Windows and macOS would, whatever the case of its path, if only one fits."""

    @cache
    def children(folder: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for child in Path(folder).glob("*"):
            found.setdefault(_folded(child.name), []).append(str(child))
        return found

    def find(path: str) -> str:
        folder, name = os.path.split(path)
        if not name or os.path.lexists(path):
            return path
        fitting = children(find(folder)).get(_folded(name), ())
        return fitting[0] if len(fitting) == 1 else path

    return find


def is_dfdc_test_set(path: Path) -> bool:
    """DFDC's test set has a `labels.csv` of ten-letter names, in which 1 means fake."""
    if path.name != "labels.csv" or not path.is_file():
        return False
    rows = records(path, lambda names: names == {"filename", "label"})
    return rows is not None and all(_DFDC_VIDEO.fullmatch(cells["filename"]) for _, cells in rows)


def read_labels(path: Path, dataset: str) -> list[Entry] | None:
    """The rows of a labels file, or None if it has no columns of paths and labels."""
    if (rows := records(path, _is_header)) is None:
        return None
    dfdc = is_dfdc_test_set(path)
    whole_split = "test" if dfdc else SPLIT_WORDS.get(path.stem.casefold(), "")
    folder, folder_of_140k = str(path.parent), path.parent / "real_vs_fake" / "real-vs-fake"
    find = _finder()
    spellings: dict[tuple[str, str], str] = {}
    entries: dict[str, Entry] = {}
    for line, cells in rows:
        if cells.keys() == _140K_COLUMNS:
            folder = str(folder_of_140k) if folder_of_140k.is_dir() else folder
            cells = {"path": cells["path"], "label": cells["label_str"]}
        column = _first(_LABEL_COLUMNS, cells)
        try:
            file = find(_located(cells.pop(_first(_PATH_COLUMNS, cells)), folder))
            label = _label(cells.pop(column), column, "fake" if dfdc else _MEANING_OF_YES.get(column))
            split = _split(cells.pop("split", whole_split))
            # Anna and ANNA are one group, and Male and male one row of a breakdown.
            cells = {
                key: spellings.setdefault((key, cell.casefold()), cell) for key, cell in cells.items() if cell
            }
            entry = Entry(
                path=file,
                label=label,
                dataset=cells.pop("dataset", dataset),
                method=cells.pop("method", "dfdc" if dfdc and label == "fake" else ""),
                pair=cells.pop("pair", ""),
                group=cells.pop("group", ""),
                split=split,
                columns=cells,
            )
            if entries.setdefault(file, entry) != entry:
                raise ValueError(f"{file} is listed above with other values. Keep one of the rows.")
        except ValueError as error:
            raise DataError(f"{path}, line {line}: {error}") from error
    return list(entries.values())
