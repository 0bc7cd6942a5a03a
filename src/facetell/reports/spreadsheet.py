"""Scan results as CSV, a row for each file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from facetell.results import Result, spans
from facetell.storage import csv_rows

_COLUMNS = (
    *("path", "verdict", "score", "reason", "suspected", "kind", "width", "height", "duration"),
    *("faces", "fake_faces", "segments", "warnings", "declares", "credentials", "signer"),
    *("model", "model_version", "format"),
)


@contextmanager
def results_csv(path: Path) -> Iterator[Callable[[Result], None]]:
    """Give a function that adds a result. The file appears, whole, when the block ends."""
    with csv_rows(path) as write:

        def add(result: Result) -> None:
            cells = dict(result) | dict(result.provenance or ())
            cells |= {
                "faces": len(result.faces),
                "fake_faces": sum(face.verdict == "likely_fake" for face in result.faces),
                "segments": "; ".join(
                    f"face {f.id}: {spans(f.segments)}" for f in result.faces if f.segments
                ),
                "warnings": "; ".join(result.warnings),
            }
            write(cells.get(column) for column in _COLUMNS)

        write(_COLUMNS)
        yield add
