"""The command line: parse, call, print. Each command imports what it needs when it runs."""

import io
import os
import signal
import sys
from typing import Annotated

import typer

from facetell import __version__
from facetell.cli import evaluate, scan, serve, train
from facetell.errors import FacetellError

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (scan.scan, train.prepare, train.train, evaluate.evaluate, train.recipes, serve.serve):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"facetell {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find manipulated and generated faces in photos and videos, offline."""


def _spread(arguments: list[str]) -> list[str]:
    """Read `--data a b` as `--data a --data b`, which is the only form that the parser knows."""
    spread: list[str] = []
    for argument in arguments:
        if spread[-2:-1] == ["--data"] and not argument.startswith("-"):
            spread.append("--data")
        spread.append(argument)
    return spread


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # So that scratch files go too.
    try:
        app(_spread(sys.argv[1:]))
    except (FacetellError, OSError) as error:
        from facetell.tables import printable

        cause = (
            f"{os.fsdecode(error.filename)}: {error.strerror}"
            if isinstance(error, OSError) and error.filename
            else str(error)
        )
        print(f"facetell: {printable(cause)}", file=sys.stderr)
        sys.exit(2)
