"""`facetell prepare`, `train` and `recipes`."""

from pathlib import Path
from typing import Annotated

import typer

import facetell
from facetell.cli.scan import Ray
from facetell.errors import SettingError

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe. Repeatable."),
]


def _settings(pairs: list[str] | None) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs or ():
        key, sign, value = pair.partition("=")
        if not sign:
            raise SettingError(f"--set takes KEY=VALUE, and {pair!r} has no `=`.")
        settings[key.strip()] = value.strip()
    return settings


def _show(result: object) -> None:
    from rich.console import Console

    Console(highlight=False).print(result)


def prepare(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="Data set folders, or labels CSVs.")],
    recipe: Annotated[str, typer.Option(help="The recipe whose crops and features to cache.")] = "default",
    settings: Settings = None,
    manifest: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the files and splits as a CSV.")
    ] = None,
    skipped: Annotated[
        Path | None, typer.Option(dir_okay=False, help="List each file without a sample, as CSV.")
    ] = None,
    ray: Ray = None,
) -> None:
    """Split data sets without leaks, and cache their faces."""
    for path in filter(None, (manifest, skipped)):
        if path.exists():
            raise SettingError(f"{path} exists, and is not overwritten. Choose another name.")
    prepared = facetell.prepare(data, recipe, _settings(settings), ray)
    if manifest:
        prepared.manifest.save(manifest)
    if skipped:
        prepared.save_skipped(skipped)
    _show(prepared)


def train(
    recipe: Annotated[str, typer.Argument(help="One of `facetell recipes`.")],
    data: Annotated[list[str], typer.Option(metavar="DATA...", help="Data set folders, or labels CSVs.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The model folder to write.")],
    epochs: Annotated[int | None, typer.Option(min=1, help="Instead of the recipe's.")] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate, with a model for each fold.")
    ] = None,
    settings: Settings = None,
) -> None:
    """Train a recipe into a model folder. Repeat the command to resume a run that was stopped."""
    import logging

    from rich.console import Console
    from rich.logging import RichHandler

    log = logging.getLogger("facetell")
    log.setLevel(logging.INFO)
    log.addHandler(RichHandler(console=Console(stderr=True), show_level=False, show_path=False))
    _show(facetell.train(recipe, data, out, epochs=epochs, folds=folds, settings=_settings(settings)))


def recipes(name: Annotated[str | None, typer.Argument(help="Show this recipe's settings.")] = None) -> None:
    """List the recipes that can be trained."""
    _show(facetell.recipes(name))
