"""Scan results as rows that can be printed one by one, as files finish."""

from collections import Counter
from collections.abc import Iterator

from rich.table import Table
from rich.text import Text

from facetell.reports.wording import NO_EXTRA, credentials_line
from facetell.results import MEANING, FaceResult, Result, Verdict, spans
from facetell.tables import printable

_STYLES: dict[Verdict, str] = {
    "likely_fake": "bold red",
    "likely_real": "green",
    "inconclusive": "yellow",
    "no_face": "dim",
    "error": "magenta",
}
_FACES_SHOWN = 8
_TRACE_SHOWN = 100


def _grid() -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(width=12)
    grid.add_column(width=5, justify="right")
    grid.add_column(width=5, justify="right")
    grid.add_column(overflow="fold")
    return grid


def header() -> Table:
    grid = _grid()
    grid.add_row("verdict", "score", "faces", "file", style="bold")
    return grid


def _score(score: float | None) -> str:
    return "-" if score is None else f"{score:.2f}"


def _describe(face: FaceResult) -> Text:
    x, y, width, height = face.box
    details = [f"{width}x{height} at ({x}, {y})"]
    details += [f"looks {face.suspected}"] if face.suspected else []
    details += [f"during {spans(face.segments)}"] if face.segments else []
    verdict = Text(face.verdict, _STYLES[face.verdict])
    return Text.assemble(f"  face {face.id}: ", verdict, f" {_score(face.score)}, {', '.join(details)}")


def _origin(result: Result) -> Iterator[str]:
    if origin := result.provenance:
        if origin.credentials not in ("none", "unchecked") or origin.problems:
            yield credentials_line(origin)
        for trace in origin.traces:
            yield f"{trace.source}: {trace.text[:_TRACE_SHOWN]}{'...' * (len(trace.text) > _TRACE_SHOWN)}"


def row(result: Result) -> Table:
    """A file's verdict. Under it stand its notes, and its faces if one is fake or there are several."""
    declaration = f"[{result.declaration}] " if result.declaration else ""
    lines = [Text.assemble((declaration, "bold red"), printable(result.path))]
    notes = (result.reason, *result.warnings, *_origin(result))
    lines += [Text(f"  {printable(note)}", "dim") for note in notes if note]
    if len(result.faces) > 1 or result.verdict == "likely_fake":
        faces = sorted(result.faces, key=lambda face: (face.verdict != "likely_fake", -(face.score or 0)))
        shown = max(_FACES_SHOWN, sum(face.verdict == "likely_fake" for face in faces))
        lines += map(_describe, faces[:shown])
        if rest := Counter(face.verdict for face in faces[shown:]):
            lines.append(Text(f"  and {_counted(rest)}; --json lists every face", "dim"))
    grid = _grid()
    verdict = Text(result.verdict, _STYLES[result.verdict])
    grid.add_row(verdict, _score(result.score), str(len(result.faces)), Text("\n").join(lines))
    return grid


def _counted(verdicts: Counter[Verdict]) -> str:
    return ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in _STYLES if verdicts[verdict])


def footer(verdicts: Counter[Verdict], unchecked: bool = False) -> Text:
    """The totals. `unchecked` is for a scan that could not look for Content Credentials."""
    total = verdicts.total()
    notes = MEANING + (f"\n{NO_EXTRA}" if unchecked else "")
    return Text.assemble(f"\n{total:,} file{'s' * (total != 1)}: {_counted(verdicts)}.\n", (notes, "dim"))
