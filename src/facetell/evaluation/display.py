"""An evaluation's rows as tables, for the terminal, the notebook and the page alike."""

from collections.abc import Sequence

from facetell.evaluation.bootstrap import Estimate
from facetell.evaluation.figures import Figures
from facetell.evaluation.rows import Row
from facetell.evaluation.scoring import CLEAN
from facetell.tables import Table

_METRICS = {
    "auc": "AUC",
    "f1": "F1",
    "mcc": "MCC",
    "eer": "EER",
    "recall_at_1_percent": "recall at 1 % false alarms",
    "auc_against_all_reals": "AUC against all reals",
}
_RATES = ("false alarms", "fakes found", "fakes missed", "inconclusive", "no face", "error")
_BORROWED = "* Fakes alone, ranked against the reals of the other data sets."
_VERDICTS = (
    "False alarms are real files that are likely_fake. Fakes are found if likely_fake, and missed if "
    "likely_real. The rest are shares of all files."
)


def _shown(estimate: Estimate | None, percent: bool = False, sign: str = "") -> str:
    if estimate is None:
        return "-"
    value, low, high = (
        part if part is None else format(part * 100 if percent else part, f"{sign}z.{1 if percent else 3}f")
        for part in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} [{low}, {high}]" if low else f"{value}"


def _auc(figures: Figures) -> str:
    against = figures.by_file.get("auc_against_all_reals")
    return f"{_shown(against)}*" if against else _shown(figures.by_file["auc"])


def _footnote(shown: Sequence[Figures]) -> list[str]:
    return [_BORROWED] if any(figures.auc_against_all_reals is not None for figures in shown) else []


def _rates(figures: Figures) -> list[str]:
    return [_shown(rate, percent=True) for rate in figures.verdicts.values()]


def _duration(seconds: float | None) -> str:
    if not seconds:
        return "-"
    unit, size = next((u, s) for u, s in (("h", 3600), ("min", 60), ("s", 1), ("ms", 0)) if seconds >= s)
    return f"{seconds / size:.1f} {unit}" if size else f"{seconds * 1000:.0f} ms"


def _names(row: Row) -> list[str]:
    seen = row.seen
    flattered = not seen.left_out and seen.trained + seen.calibrated + seen.related
    return [
        row.model + " (split by frame)" * (row.split_by == "frame"),
        row.dataset + " (seen files)" * bool(flattered),
    ]


def title(row: Row) -> str:
    return " on ".join(_names(row))


def _overview(
    name: str,
    rows: Sequence[Row],
    columns: Sequence[str],
    cells: Sequence[Sequence[object]],
    notes: list[str],
) -> Table:
    """A line for each row. A single model is named in the title, which leaves a terminal room for figures."""
    skip = int(len({row.model for row in rows}) == 1)
    lines = [[*_names(row), *line][skip:] for row, line in zip(rows, cells, strict=True)]
    heading = f"{_names(rows[0])[0]}: {name}" if skip else name.capitalize()
    return Table(heading, ["model", "data set", *columns][skip:], lines, notes)


def comparison(rows: Sequence[Row]) -> Table:
    columns = ("real", "fake", "unscored", "AUC", "accuracy", "training", "per file")
    cells = [
        [
            *(row.real, row.fake, row.unscored, _auc(row), _shown(row.by_file["accuracy"])),
            *(_duration(row.training_seconds), _duration(row.seconds_per_file)),
        ]
        for row in rows
    ]
    files = "all files" if rows[0].split == "all" else f"the {rows[0].split} split"
    return _overview(f"{files}, by file, with 95 % intervals", rows, columns, cells, _footnote(rows))


def verdicts(rows: Sequence[Row]) -> Table:
    return _overview("verdicts, in %", rows, _RATES, [_rates(row) for row in rows], [_VERDICTS])


def metrics(row: Row, beta: float) -> Table:
    names = _METRICS | {"f_beta": f"F-beta ({beta:g})"}
    cells = [
        [names.get(key, key.replace("_", " ")), _shown(estimate), _shown(row.by_frame.get(key))]
        for key, estimate in row.by_file.items()
        if estimate or row.by_frame.get(key)
    ]
    columns = ("metric", f"by file ({row.real + row.fake - row.unscored:,})", f"by frame ({row.frames:,})")
    return Table(f"{title(row)}: metrics at 0.5", columns, cells)


def _without_blanks(name: str, columns: Sequence[str], cells: list[list[object]], notes: list[str]) -> Table:
    filled = [i for i in range(len(columns)) if any(line[i] != "-" for line in cells)]
    return Table(name, [columns[i] for i in filled], [[line[i] for i in filled] for line in cells], notes)


def breakdowns(row: Row) -> list[Table]:
    """A table for each column, but none that would only repeat the row."""
    return [
        _without_blanks(
            f"{title(row)}: by {column}, verdicts in %",
            (column, "real", "fake", "AUC", *_RATES),
            [[value, part.real, part.fake, _auc(part), *_rates(part)] for value, part in parts.items()],
            _footnote(list(parts.values())),
        )
        for column, parts in row.breakdowns.items()
        if any((part.real, part.fake) != (row.real, row.fake) for part in parts.values())
    ]


def robustness(row: Row) -> list[Table]:
    if not row.conditions:
        return []

    def line(name: str, part: Figures, auc: Estimate | None, alarms: Estimate | None) -> list[object]:
        false_alarms, found, *_ = _rates(part)
        changes = _shown(auc, sign="+"), _shown(alarms, percent=True, sign="+")
        return [name, part.unscored, _auc(part), changes[0], false_alarms, changes[1], found]

    cells = [line(CLEAN, row, None, None)] + [
        line(f"{name}, {part.setting}", part, part.auc_change, part.false_alarms_change)
        for name, part in row.conditions.items()
    ]
    columns = ("condition", "unscored", "AUC", "change", _RATES[0], "change", _RATES[1])
    return [_without_blanks(f"{title(row)}: robustness, verdicts in %", columns, cells, _footnote([row]))]
