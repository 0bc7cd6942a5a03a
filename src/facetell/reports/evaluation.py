"""An evaluation as a folder: `metrics.json`, `scores.csv` and `report.html`."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path

from facetell import __version__
from facetell.errors import SettingError
from facetell.evaluation import display
from facetell.evaluation.evaluate import Evaluation
from facetell.evaluation.rows import FORMAT
from facetell.evaluation.scoring import VERDICTS
from facetell.evaluation.selection import TIES
from facetell.reports import evaluation_plots as plots
from facetell.reports.pages import write_page
from facetell.storage import csv_rows, replacing

_KIND = "facetell evaluation"
_COLUMNS = (
    *("model", "dataset", "condition", "path", "label", "score", "verdict", "reason"),
    *("method", "group", "split", "seen", "split_by", "frames", "format"),
)
# What stands near the start of each file, and so tells an earlier evaluation from somebody else's work.
_MARKS = {
    "metrics.json": f'"kind": "{_KIND}"',
    "scores.csv": ",".join(f'"{column}"' for column in _COLUMNS),
    "report.html": "<title>Evaluation · facetell</title>",
}


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written, or in which saving would replace anything but an evaluation."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SettingError(f"{nearest} is not a folder that can be written to. Choose another.")
    for name, mark in _MARKS.items():
        path, start = folder / name, b""
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(1024)
        if os.path.lexists(path) and mark.encode() not in start:
            raise SettingError(
                f"{path} is not from an evaluation, and is not overwritten. Choose another folder."
            )


def save_evaluation(evaluation: Evaluation, folder: str | os.PathLike[str]) -> None:
    """Write the three files. They replace those of an earlier evaluation, and nothing else.

    facetell.save_evaluation(facetell.evaluate("default", "UADFV", "all"), "runs/uadfv")
    """
    out = Path(folder).expanduser()
    check_folder(out)
    with csv_rows(out / "scores.csv") as write:
        write(_COLUMNS)
        for cells in _scores(evaluation):
            write(cells)
    document = {
        "format": FORMAT,
        "kind": _KIND,
        "facetell": __version__,
        "settings": {"beta": evaluation.beta, "limit": evaluation.limit, "seed": evaluation.seed},
        "warnings": evaluation.warnings,
        "notes": evaluation.notes,
        "results": [row.to_dict() for row in evaluation.rows],
    }
    with replacing(out / "metrics.json") as scratch:
        scratch.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", "utf-8")
    write_page(out / "report.html", "evaluation.html", evaluation=evaluation, display=display, plots=plots)


def _scores(evaluation: Evaluation) -> Iterator[tuple[object, ...]]:
    selection = evaluation.selection
    for model, by_condition in evaluation.scans.items():
        split_by = evaluation.cards[model].training.split_by
        for condition, scans in by_condition.items():
            for i, entry in enumerate(selection.entries):
                score = float(scans.scores[i])
                yield (
                    *(model, entry.dataset, condition, entry.path, entry.label),
                    *(None if math.isnan(score) else score, VERDICTS[scans.verdicts[i]], scans.reasons[i]),
                    *(entry.method, entry.group, entry.split, TIES[selection.ties[model][i]], split_by),
                    *(int(scans.frame_starts[i + 1] - scans.frame_starts[i]), FORMAT),
                )
