"""Measure models on labelled data, through the path that scans."""

import html
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np
from rich.console import Group
from rich.text import Text

from facetell.datasets import Manifest, Split, load
from facetell.datasets.loading import Source
from facetell.datasets.manifest import listing
from facetell.errors import SettingError
from facetell.evaluation import display
from facetell.evaluation.conditions import CONDITIONS, named
from facetell.evaluation.figures import Measurer, find_columns
from facetell.evaluation.metrics import Indices
from facetell.evaluation.rows import POOLED, Row
from facetell.evaluation.scoring import CLEAN, Scans, scan_all
from facetell.evaluation.selection import Seen, Selection, select
from facetell.models import Card, read_card
from facetell.tables import Table, printable


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` measured. It shows itself in a terminal and in a notebook."""

    rows: tuple[Row, ...]
    """One for each model and data set, and with several sets a pooled one for each model."""
    cards: Mapping[str, Card]
    selection: Selection
    scans: Mapping[str, Mapping[str, Scans]]
    """By model, and then by `clean` or condition."""
    beta: float
    limit: int | None
    seed: int
    notes: tuple[str, ...]

    def row(self, model: Source | None = None, dataset: str | None = None) -> Row:
        """The row of a model and a data set; by default, of the first model on all the data."""
        name = self.rows[0].model if model is None else os.fspath(model)
        found = [row for row in self.rows if row.model == name and dataset in (None, row.dataset)]
        if not found:
            raise SettingError(f"{name} was not evaluated on {dataset or 'anything'}.")
        return found[-1] if dataset is None else found[0]

    def files(self, row: Row) -> Indices:
        """The places of a row's files in `selection.entries`."""
        return np.arange(len(self.selection.entries)) if row.pooled else self.selection.datasets[row.dataset]

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(text for row in self.rows if not row.pooled for text in row.warnings))

    def tables(self) -> list[Table]:
        """The comparison, and the details. Of several data sets, only the pooled metrics are listed."""
        tables = [display.comparison(self.rows), display.verdicts(self.rows)]
        for row in self.rows:
            if row.real + row.fake and (row.pooled or len(self.selection.datasets) == 1):
                tables.append(display.metrics(row, self.beta))
            tables += [*display.breakdowns(row), *display.robustness(row)]
        return tables

    def __repr__(self) -> str:
        return f"<Evaluation of {', '.join(self.cards)} on {len(self.selection.entries):,} files>"

    def __rich__(self) -> Group:
        warnings = [Text(f"Warning: {printable(text)}\n", "bold red") for text in self.warnings]
        tables = [part for table in self.tables() for part in (table, "")]
        return Group(*warnings, *tables, *(Text(printable(note), "dim") for note in self.notes))

    def _repr_html_(self) -> str:
        warnings = (f"<p><b>Warning: {html.escape(printable(text))}</b></p>" for text in self.warnings)
        notes = (f"<p>{html.escape(printable(note))}</p>" for note in self.notes)
        return "".join([*warnings, *(table._repr_html_() for table in self.tables()), *notes])


def evaluate(
    models: Source | Sequence[Source],
    data: Manifest | Source | Sequence[Source],
    split: Split | Literal["all"] = "test",
    *,
    by: str | Sequence[str] = (),
    limit: int | None = None,
    robustness: bool = False,
    conditions: str | Sequence[str] = (),
    seen: Literal["skip", "keep"] | None = None,
    beta: float = 2.0,
    seed: int = 0,
) -> Evaluation:
    """Measure one model or several on one data set or several.

    evaluation = facetell.evaluate(["default", "runs/mine"], "FaceForensics++")
    evaluation.row("default").by_frame["accuracy"].value

    `by` adds columns to break results down by, and `limit` draws at most that many files of each data set
    and label. `robustness` repeats the scan under every condition, or `conditions` under some. Files that a
    model has seen are skipped in the test split and kept in the others, unless `seen` says otherwise.
    `seed` decides the sample, the noise and the resamples, but not the split.
    """
    names = [os.fspath(model) for model in ([models] if isinstance(models, str | os.PathLike) else models)]
    for valid, need in (
        (bool(names), "Name at least one model."),
        (limit is None or limit > 0, f"The limit must be 1 or more, not {limit}."),
        (seen in (None, "skip", "keep"), f"`seen` is skip or keep, not {seen!r}."),
        (0 < beta < math.inf, f"Beta must be a number above 0, not {beta}."),
        (seed >= 0, f"The seed must be 0 or more, not {seed}."),
    ):
        if not valid:
            raise SettingError(need)
    worn = named(_listed(conditions)) or (list(CONDITIONS) if robustness else [])
    cards = {name: read_card(name) for name in names}
    manifest = data if isinstance(data, Manifest) else load(data)
    columns = find_columns(manifest.entries, _listed(by))
    skip_seen = seen == "skip" if seen else split == "test"
    selection = select(manifest, list(cards), split, skip_seen, limit, seed)
    scans = {name: scan_all(name, selection.entries, worn, seed) for name in cards}

    def rows(model: str, card: Card) -> Iterator[Row]:
        measurer = Measurer(selection, scans[model], beta, seed)
        parts = [(name, at, selection.seen[model, name], False) for name, at in selection.datasets.items()]
        if len(parts) > 1:
            total = Seen(*np.sum([astuple(part[2]) for part in parts], axis=0).tolist())
            parts.append((POOLED, np.arange(len(selection.entries)), total, True))
        for dataset, files, met, pooled in parts:
            times = [seconds for seconds in scans[model][CLEAN].seconds[files].tolist() if seconds]
            yield Row(
                **vars(measurer.figures(files)),
                model=model,
                model_version=card.version,
                dataset=dataset,
                pooled=pooled,
                split=split,
                split_by=card.training.split_by,
                seen=met,
                training_seconds=card.training.seconds,
                seconds_per_file=sum(times) / len(times) if times else None,
                breakdowns={} if pooled else measurer.breakdowns(files, columns),
                conditions=measurer.conditions(files),
            )

    measured = tuple(row for model, card in cards.items() for row in rows(model, card))
    notes = [*selection.notes, *manifest.notes]
    for model in cards:
        unscored = np.flatnonzero(np.isnan(scans[model][CLEAN].scores))
        notes += listing(f"Without a score from {model}", [selection.entries[i].path for i in unscored])
    return Evaluation(measured, cards, selection, scans, beta, limit, seed, tuple(notes))


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
