"""The HTML report of a scan: one page that holds everything that it shows, and runs no script."""

import heapq
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from facetell.errors import SettingError
from facetell.models import Card, read_card
from facetell.reports import drawing, wording
from facetell.reports.pages import write_page
from facetell.results import Result, clock, spans
from facetell.scanning.evidence import Evidence, by_suspicion
from facetell.scanning.many import Place, Progress, examine_files, list_files
from facetell.storage import replacing

IN_FULL = 40
"""The most suspect files keep all their pictures. The rest keep one crop of each of their first few faces."""
_BRIEF_FACES = 3
_TIERS = list(wording.VERDICTS)


def suspicion(result: Result) -> tuple[int, float]:
    """Greater for a file that deserves attention sooner. One that declares itself generated is among the fakes."""
    return 0 if result.declaration else -_TIERS.index(result.verdict), result.score or 0


def _brief(evidence: Evidence) -> Evidence:
    views = {face: views[:1] for face, views in list(evidence.views.items())[:_BRIEF_FACES]}
    return replace(evidence, stills=(), views=views)


def helpers(card: Card) -> dict[str, Any]:
    """What the macros in `evidence.html` need."""
    functions = {"by_suspicion": by_suspicion, "clock": clock, "spans": spans}
    return {"card": card, "words": wording, "draw": drawing, **functions}


class Report:
    """Gathers files' evidence, and lets go of the pictures that the page will not show."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._files: list[Evidence] = []
        self._full: list[tuple[tuple[int, float], int]] = []

    def add(self, evidence: Evidence) -> None:
        heapq.heappush(self._full, (suspicion(evidence.result), -len(self._files)))
        self._files.append(evidence.with_one_still())
        if len(self._full) > IN_FULL:
            index = -heapq.heappop(self._full)[1]
            self._files[index] = _brief(self._files[index])

    def values(self) -> dict[str, Any]:
        """What `report.html` is filled with."""
        files = sorted(self._files, key=lambda evidence: suspicion(evidence.result), reverse=True)
        results = [evidence.result for evidence in files]
        keys: dict[str, Callable[[Result], Any]] = {
            "verdict": lambda result: 0,
            "score": lambda result: 1 if result.score is None else -result.score,
            "faces": lambda result: -len(result.faces),
            "file": lambda result: result.path.casefold(),
        }
        places = {}
        for column, key in keys.items():
            order = sorted((key(result), index) for index, result in enumerate(results))
            places[column] = {index: place for place, (_, index) in enumerate(order)}
        return helpers(self._card) | {
            "files": files,
            "places": places,
            "counts": Counter(result.verdict for result in results),
            "declared": sum(bool(result.declaration) for result in results),
            "in_full": IN_FULL,
            "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        }


def reported(
    files: Sequence[str],
    target: Path,
    model: Place,
    progress: Progress | None = None,
    finder: Place | None = None,
) -> Generator[Result, None, None]:
    """Give each file's result as it comes, and write the report after the last."""
    report = Report(read_card(model))
    with replacing(target) as scratch:
        scratch.touch()  # A place that cannot be written to is found before the scan, and not after it.
        with closing(examine_files(files, model, progress, finder)) as examined:
            for evidence in examined:
                report.add(evidence)
                yield evidence.result
        write_page(scratch, "report.html", **report.values())


def write_report(
    paths: Place | Iterable[Place], target: Place, model: Place = "default", finder: Place | None = None
) -> list[Result]:
    """Scan files and folders, and write the page that `facetell scan --report` writes.

    facetell.write_report("photos", "photos.html")
    """
    if Path(target).suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"A report's name must end in .html, which {os.fspath(target)} does not.")
    return list(reported(list_files(paths), Path(target), model, finder=finder))
