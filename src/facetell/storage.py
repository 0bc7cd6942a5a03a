"""Where facetell keeps its cache, and how it writes a file whole or not at all."""

import csv
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """`$FACETELL_CACHE`, or else `facetell` in the user's cache folder. It is created if need be."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("FACETELL_CACHE") or base / "facetell")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `target` only if the block ends without an error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def csv_rows(target: Path) -> Iterator[Callable[[Iterable[object]], None]]:
    """Give a function that writes a row of a CSV that spreadsheets open right, and that appears whole.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, and so does text that
    starts with one, so that taking one off always gives the text back.
    """

    def guarded(cell: object) -> object:
        risky = isinstance(cell, str) and (
            cell.lstrip().startswith((*"=+-@'",)) or cell.startswith(("\t", "\r"))
        )
        return f"'{cell}" if risky else cell

    with (
        replacing(target) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="surrogateescape", newline="") as file,
    ):
        # Text is quoted, so that a semicolon in it starts no new cell where that is the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        yield lambda row: writer.writerow(map(guarded, row))
