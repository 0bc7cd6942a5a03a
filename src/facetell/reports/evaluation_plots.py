"""The numbers behind an evaluation's plots. `templates/evaluation_parts.html` draws them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facetell.evaluation.evaluate import Evaluation
from facetell.evaluation.metrics import Tally
from facetell.evaluation.rows import Row
from facetell.evaluation.scoring import CLEAN, VERDICTS
from facetell.models import Card

_GRID = 400  # Points closer than this share of an axis are drawn as one.
_CALLED = ("called real", "called fake")
_QUARTERS = [(at / 4, f"{at / 4:g}") for at in range(5)]

Ticks = Sequence[tuple[float, str]]


@dataclass(frozen=True)
class Line:
    name: str
    points: Sequence[Sequence[float]]
    """From (0, 0) at the lower left of the plot to (1, 1)."""


@dataclass(frozen=True)
class Plot:
    title: str
    x_name: str
    y_name: str
    lines: Sequence[Line]
    x_ticks: Ticks = tuple(_QUARTERS)
    y_ticks: Ticks = tuple(_QUARTERS)
    diagonal: bool = False
    dots: bool = True


@dataclass(frozen=True)
class Matrix:
    """Counts, with a line for real and one for fake."""

    title: str
    columns: Sequence[str]
    counts: Sequence[Sequence[int]]


def _line(name: str, x: ArrayLike, y: ArrayLike) -> Line:
    points = np.round(np.column_stack([x, y]) * _GRID) / _GRID
    return Line(name, points[np.diff(points, axis=0, prepend=-1).any(1)].tolist())


def of_row(evaluation: Evaluation, row: Row) -> tuple[list[Matrix], list[Plot]]:
    """The confusion matrices, and where there are both classes, the ROC and calibration plots."""
    files, scans = evaluation.files(row), evaluation.scans[row.model][CLEAN]
    fake = np.array([evaluation.selection.entries[i].label == "fake" for i in files], bool)
    scored = {"by file": scans.by_file(files), "by frame": scans.by_frame(files)}
    tallies = {name: Tally.of(fake[owners], scores) for name, (owners, scores) in scored.items()}
    matrices = [
        Matrix(f"At 0.5, {name}", _CALLED, np.reshape(tally.confusion(), (2, 2)).astype(int).tolist())
        for name, tally in tallies.items()
    ]
    said = [[int(scans.said(verdict, files[side]).sum()) for verdict in VERDICTS] for side in (~fake, fake)]
    matrices.append(Matrix("Verdicts, by file", VERDICTS, said))
    if row.auc is None:
        return matrices, []
    reliabilities = []
    for name, tally in tallies.items():
        items, expected, found = tally.calibration()
        used = items > 0
        reliabilities.append(_line(name, expected[used] / items[used], found[used] / items[used]))
    curves = [_line(name, *tally.roc()) for name, tally in tallies.items()]
    return matrices, [
        Plot("ROC", "false alarms", "recall", curves, diagonal=True, dots=False),
        Plot("Calibration", "mean score", "share that is fake", reliabilities, diagonal=True),
    ]


def of_training(card: Card) -> list[Plot]:
    """Loss, and validation accuracy and AUC, by epoch."""
    plots = []
    for title, names in (("Loss", ("train_loss", "val_loss")), ("Validation", ("val_accuracy", "val_auc"))):
        series = {
            name: np.array(points)
            for name in names
            if (points := [(n, p[name]) for n, p in enumerate(card.training.curves, 1) if name in p])
        }
        if not series:
            continue
        epochs = len(card.training.curves)
        values = np.concatenate([points[:, 1] for points in series.values()])
        low = np.floor(values.min() * 5) / 5
        span = max(np.ceil(values.max() * 5) / 5 - low, 0.2)
        lines = [_line(name, xy[:, 0] / epochs, (xy[:, 1] - low) / span) for name, xy in series.items()]
        x_ticks = [(epoch / epochs, str(epoch)) for epoch in range(0, epochs + 1, epochs // 6 + 1)]
        y_ticks = [(at, f"{low + at * span:.2f}") for at, _ in _QUARTERS]
        plots.append(Plot(title, "epoch", "", lines, x_ticks, y_ticks))
    return plots
