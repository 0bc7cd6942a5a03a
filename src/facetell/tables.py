"""A table that shows itself in a terminal and in a notebook, and keeps users' text as text."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Group
from rich.table import Table as RichTable
from rich.text import Text

# Control characters, line separators, direction overrides and undecodable bytes of file names.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))


@dataclass(frozen=True)
class Table:
    """Rows under a title, followed by notes. Floats show three decimals, and None a dash."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()

    def __rich__(self) -> Group:
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False)
        for at, column in enumerate(self.columns):
            # Only words as long as a path are broken to fit.
            words = [
                word for value in (column, *(row[at] for row in self.rows)) for word in _cell(value).split()
            ]
            longest = max(map(len, words), default=0)
            table.add_column(Text(_cell(column)), overflow="fold", min_width=min(longest, 14))
        for row in self.rows:
            table.add_row(*(Text(_cell(value)) for value in row))
        return Group(Text(_cell(self.title), "bold"), table, *(Text(_cell(note)) for note in self.notes))

    def _repr_html_(self) -> str:
        def tags(name: str, values: Sequence[object]) -> str:
            return "".join(f"<{name}>{html.escape(_cell(value))}</{name}>" for value in values)

        body = "".join(f"<tr>{tags('td', row)}</tr>" for row in self.rows)
        head = f"{tags('caption', [self.title])}<thead><tr>{tags('th', self.columns)}</tr></thead>"
        return f"<table>{head}<tbody>{body}</tbody></table>{tags('p', self.notes)}"
