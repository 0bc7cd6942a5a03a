"""A data set in the one form that the rest of facetell reads, whatever its layout on disk."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, cast

from rich.console import Group

from facetell.errors import DataError, SettingError
from facetell.storage import csv_rows
from facetell.tables import Table

Label = Literal["real", "fake"]
Split = Literal["train", "val", "test"]
LABELS: tuple[Label, ...] = ("real", "fake")
SPLITS: tuple[Split, ...] = ("train", "val", "test")

_MAGIC = "facetell manifest"
_VERSION = "1"
_FIELDS = ("path", "label", "dataset", "method", "pair", "group", "split", "digest")
_NAMES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Entry:
    """One labelled photo or video."""

    path: str
    """Absolute."""
    label: Label
    dataset: str = ""
    method: str = ""
    """How a fake was made. Empty for a real file, and where unknown."""
    pair: str = ""
    """Shared, within a data set, by a fake and the real file that it was made from."""
    group: str = ""
    """Files of one group stay on one side of every split."""
    split: Split | None = None
    digest: str = ""
    """SHA-256 of the content. Empty before `load`, and for a file that cannot be read."""
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Whatever else is known, to break results down by."""


@dataclass(frozen=True, repr=False)
class Manifest:
    """Labelled files, and what their user should know about them."""

    name: str
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()

    def select(self, split: Split | Literal["all"]) -> "Manifest":
        """The files of one split."""
        if split not in (*SPLITS, "all"):
            raise SettingError(f"There is no split {split!r}. Choose train, val, test or all.")
        return replace(self, entries=tuple(e for e in self.entries if split in (e.split, "all")))

    def table(self) -> Table:
        """Files by data set, split and label, followed by the notes."""
        counts = Counter((entry.dataset, entry.split, entry.label) for entry in self.entries)
        rows = [
            (dataset, split, counts[dataset, split, "real"], counts[dataset, split, "fake"])
            for dataset in dict.fromkeys(dataset for dataset, _, _ in counts)
            for split in (*SPLITS, None)
        ]
        columns = ("data set", "split", *LABELS)
        return Table(self.name, columns, [row for row in rows if any(row[2:])], self.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV that `load` reads back as this manifest, splits included."""
        extra = sorted({name for entry in self.entries for name in entry.columns})
        with csv_rows(Path(path)) as write:
            write((_MAGIC, _VERSION, self.name, *self.notes))
            write((*_FIELDS, *extra))
            for entry in self.entries:
                cells = [getattr(entry, name) or "" for name in _FIELDS]
                write(cells + [entry.columns.get(name, "") for name in extra])

    def __repr__(self) -> str:
        return f"<Manifest {self.name!r} of {len(self.entries):,} files>"

    def __rich__(self) -> Group:
        return self.table().__rich__()

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def is_saved(path: Path) -> bool:
    """Whether `Manifest.save` wrote this file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MAGIC.encode() in file.read(len(_MAGIC) + 4)


def restored(path: Path, rows: Sequence[Sequence[str]]) -> Manifest:
    """The manifest in the rows of a saved file."""
    try:
        (_, version, name, *notes), header, *body = ([cell.removeprefix("'") for cell in row] for row in rows)
        if version != _VERSION:
            raise DataError(f"{path} is a manifest of format {version}; this release reads {_VERSION}.")
        entries = []
        for file, label, dataset, method, pair, group, split, digest, *extra in body:
            if label not in LABELS or split not in (*SPLITS, ""):
                raise ValueError(f"{file} has the label {label!r} and the split {split!r}")
            columns = {key: value for key, value in zip(header[len(_FIELDS) :], extra, strict=False) if value}
            side = cast("Split | None", split or None)
            entries.append(Entry(file, label, dataset, method, pair, group, side, digest, columns))
    except ValueError as error:
        raise DataError(f"The manifest {path} is damaged ({error}). Save it again.") from error
    return Manifest(name, tuple(entries), tuple(filter(None, notes)))


def listing(what: str, names: Sequence[str]) -> list[str]:
    """A note that counts the files and names the first few, or no note if there are none."""
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return [f"{what} ({len(names):,}): {', '.join(names[:_NAMES_SHOWN])}{more}."] if names else []
