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


def text_of(path: Path, errors: str = "strict") -> str:
    try:
        return path.read_bytes().decode("utf-8-sig", errors)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'.") from error


def rows_of(
    path: Path, text: str, delimiter: str, under: int | None = None
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number.

    Below the header at line `under`, quoting must be sound: an open quote would swallow rows.
    """
    lines = islice(io.StringIO(text, newline=""), under, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=under is not None)
    line = above = under or 0
    try:
        for row in reader:
            line = above + reader.line_num
            if "".join(row).strip():
                yield line, row
    except csv.Error as error:
        raise DataError(f"{path}, line {line + 1}: {error}. Is a quote left open?") from error


def records(path: Path, is_header: Callable[[set[str]], bool]) -> Iterator[tuple[int, dict[str, str]]] | None:
    """The line number and cells of each row under the header, or None if no row is that header."""
    text = text_of(path)
    for delimiter in _DELIMITERS:
        for line, row in islice(rows_of(path, text, delimiter), _ROWS_ABOVE_HEADER):
            if is_header(set(map(column_name, row))):
                return _under(path, row, rows_of(path, text, delimiter, line))
    return None


def _under(
    path: Path, titles: list[str], rows: Iterator[tuple[int, list[str]]]
) -> Iterator[tuple[int, dict[str, str]]]:
    header = [column_name(title) for title in titles]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise DataError(f"{path} has two columns named {twice[0]!r}. Rename or remove one.")
    for line, row in rows:
        if "".join(row[len(header) :]).strip():
            raise DataError(
                f"{path}, line {line}: there are more cells than columns. "
                "Put quotes around a cell that holds the separator."
            )
        if row != titles:  # Joined files repeat their header.
            cells = [cell.strip() for cell in row] + [""] * len(header)
            yield line, {name: cell for name, cell in zip(header, cells, strict=False) if name}
