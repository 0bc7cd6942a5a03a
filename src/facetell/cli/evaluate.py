"""`facetell evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import facetell

_WIDE = 200  # Columns, where the output goes to a file or a pipe.


def evaluate(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="`default`, or model folders.")],
    data: Annotated[list[str], typer.Option(metavar="DATA...", help="Data set folders, or labels CSVs.")],
    split: Annotated[Literal["test", "val", "all"], typer.Option(help="The files to measure on.")] = "test",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write metrics.json, scores.csv and report.html.")
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object for each model and data set.")
    ] = False,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also break down by this column. Repeatable.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw at most N files of each data set and label.")
    ] = None,
    robustness: Annotated[bool, typer.Option("--robustness", help="Repeat under every condition.")] = False,
    condition: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat under one, such as jpeg, h264 or downscale. Repeatable."),
    ] = None,
    seen: Annotated[
        Literal["skip", "keep"] | None,
        typer.Option(help="Files that a model has seen. By default: skip in the test split, otherwise keep."),
    ] = None,
    beta: Annotated[float, typer.Option(help="How much more recall weighs than precision in F-beta.")] = 2.0,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the sample, the noise and the bootstrap.")] = 0,
) -> None:
    """Measure models on labelled data, with intervals."""
    from rich.console import Console

    from facetell.reports.evaluation import check_folder, save_evaluation
    from facetell.tables import printable

    if out:
        check_folder(out)
    evaluation = facetell.evaluate(
        models,
        data,
        split,
        by=by or (),
        limit=limit,
        robustness=robustness,
        conditions=condition or (),
        seen=seen,
        beta=beta,
        seed=seed,
    )
    try:
        if json:
            for text in (*(f"Warning: {warning}" for warning in evaluation.warnings), *evaluation.notes):
                print(printable(text), file=sys.stderr)
            print(*(row.to_json() for row in evaluation.rows if not row.pooled), sep="\n")
        else:
            Console(highlight=False, width=None if sys.stdout.isatty() else _WIDE).print(evaluation)
    finally:  # A pipe that closes early must not cost the files.
        if out:
            save_evaluation(evaluation, out)
            print(
                f"Wrote {printable(str(out / 'report.html'))}, metrics.json and scores.csv.", file=sys.stderr
            )
