"""Read a CSV file as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from facetell.errors import DataError

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50


def column_name(cell: str) -> str:
    """`File Name`, `file-name` and `FILE_NAME` are one name."""
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def text_of(path: Path) -> str:
    """Bytes that are not UTF-8 are kept as Python keeps them in file names."""
    try:
        return path.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error


def rows_of(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise DataError(f"{path}, line {reader.line_num}: {error}. Is a quote left open?") from error


def records(path: Path, is_header: Callable[[set[str]], bool]) -> Iterator[tuple[int, dict[str, str]]] | None:
    """The line number and cells of each row under the header, or None if no row is that header."""
    text = text_of(path)
    if "\0" in text:
        raise DataError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    for delimiter in _DELIMITERS:
        rows = rows_of(path, text, delimiter)
        for _, row in islice(rows, _ROWS_ABOVE_HEADER):
            if is_header(set(header := [column_name(cell) for cell in row])):
                return _under(path, header, rows)
    return None


def _under(
    path: Path, header: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, dict[str, str]]]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise DataError(f"{path} has two columns named {twice[0]!r}. Rename or remove one.")
    for line, row in rows:
        if "".join(row[len(header) :]).strip():
            raise DataError(
                f"{path}, line {line}: there are more cells than columns. "
                "Put quotes around a cell that holds the separator."
            )
        if column_name(row[0]) != header[0] or [column_name(cell) for cell in row] != header:
            cells = [cell.strip() for cell in row] + [""] * len(header)
            yield line, {name: cell for name, cell in zip(header, cells, strict=False) if name}
