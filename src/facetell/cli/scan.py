"""`facetell scan`."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facetell.errors import SettingError

if TYPE_CHECKING:
    from rich.console import Console

    from facetell.results import Result, Verdict

_INTERRUPTED = 130

Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Read the files on this Ray cluster.")]


def scan(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Photos, videos, and folders of them.")
    ],
    model: Annotated[str, typer.Option(metavar="NAME|FOLDER", help="The model to judge with.")] = "default",
    finder: Annotated[
        str | None,
        typer.Option(
            metavar="mtcnn|yunet|FILE.onnx", help="Find faces with this, not the model's own choice."
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each file.")] = False,
    csv: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write a row for each file here.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(dir_okay=False, metavar="FILE.html", help="Also write a page with the evidence here."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False, metavar="FILE.jsonl|.parquet", help="Keep results here, and resume from it."
        ),
    ] = None,
    ray: Ray = None,
) -> None:
    """Give a verdict for every face in photos and videos.

    The exit status is 0 when every file was read, 1 when one was not, and 2 for a wrong call.
    """
    from rich.console import Console

    from facetell.reports import terminal
    from facetell.reports.spreadsheet import results_csv
    from facetell.scanning.many import list_files

    files = list_files(paths)
    if not files:
        raise SettingError(f"There is no photo or video in {', '.join(paths)}.")
    _check_output("--csv", csv, (".csv", ".txt"))
    _check_output("--report", report, (".html", ".htm"))
    if csv and report and csv.resolve() == report.resolve():
        raise SettingError("--csv and --report need different files.")
    if report and (out or ray):
        raise SettingError(
            "--report cannot be combined with --out or --ray. Report on the flagged files after."
        )
    console = Console(file=sys.stdout, highlight=False, width=None if sys.stdout.isatty() else 10_000)
    verdicts: Counter[Verdict] = Counter()
    unchecked = False
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints news of its nodes.
        add_row = stack.enter_context(results_csv(csv)) if csv else None
        advance = stack.enter_context(_progress_bar(len(files), console))
        try:
            for result in stack.enter_context(
                closing(_results(files, model, finder, advance, report, out, ray))
            ):
                if add_row:
                    add_row(result)
                if json and console.file.isatty():
                    console.out(result.to_json())
                elif json:
                    print(result.to_json(), file=console.file, flush=True)
                else:
                    console.print(*([] if verdicts else [terminal.header()]), terminal.row(result))
                verdicts[result.verdict] += 1
                if origin := result.provenance:
                    unchecked |= origin.credentials == "unchecked" and not origin.problems
                advance(result.path, None)
        except KeyboardInterrupt:
            unwritten = "".join(f" {path} was not written." for path in (csv, report) if path)
            print(f"Stopped after {verdicts.total():,} of {len(files):,} files.{unwritten}", file=sys.stderr)
            raise typer.Exit(_INTERRUPTED) from None
    if not json:
        console.print(terminal.footer(verdicts, unchecked))
    raise typer.Exit(1 if verdicts["error"] else 0)


def _results(
    files: list[str],
    model: str,
    finder: str | None,
    progress: Callable[[str, float], None],
    report: Path | None,
    out: Path | None,
    ray: str | None,
) -> Generator["Result", None, None]:
    if report:
        from facetell.reports.report import reported

        return reported(files, report, model, progress, finder)
    from facetell.scanning.many import scan_files

    run = partial(scan_files, model=model, progress=progress, finder=finder, ray=ray)
    if out:
        from facetell.models import read_card
        from facetell.reports.journal import journaled

        return journaled(files, out, read_card(model).version, run)
    return run(files)


def _check_output(option: str, path: Path | None, suffixes: tuple[str, ...]) -> None:
    """`--csv *.jpg`, with the file's name forgotten, must not cost the first photo."""
    if path and path.exists() and (path.suffix.lower() not in suffixes or not path.is_file()):
        raise SettingError(f"{option} would overwrite {path}. Give a name that ends in {suffixes[0]}.")


@contextmanager
def _progress_bar(total: int, output: "Console") -> Iterator[Callable[[str, float | None], None]]:
    """Give a function to call with how far a file has come, and with None when it is finished."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    # On one terminal, results and bar share a console, so that results print above the bar.
    shared = output.file.isatty()
    columns = "Scanning", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(
        *columns, console=output if shared else Console(stderr=True), transient=True, redirect_stdout=False
    )
    task, reading = bar.add_task("", total=total), dict[str, float]()

    def advance(path: str, fraction: float | None) -> None:
        before = reading.pop(path, 0)
        if fraction is not None:
            reading[path] = fraction
        bar.advance(task, (1 if fraction is None else fraction) - before)

    with bar:
        yield advance
