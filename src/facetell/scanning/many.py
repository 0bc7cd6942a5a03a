"""Scan many files, on every core, each out of reach of the others' crashes."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from facetell.results import Result
from facetell.workers import in_workers

if TYPE_CHECKING:
    from facetell.scanning.evidence import Evidence
    from facetell.scanning.scanner import Scanner

Place = str | os.PathLike[str]
Progress = Callable[[str, float], None]


def list_files(paths: Place | Iterable[Place]) -> list[str]:
    """The files that are named, and the media under the folders that are named, each once."""
    files: dict[str, None] = {}
    for place in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(place)
        if path and Path(path).is_dir():
            from facetell.media import find_media

            files |= dict.fromkeys(find_media(path))
        else:
            files[path] = None
    return list(files)


@cache
def worker_scanner(model: str, finder: str | None = None) -> "Scanner":
    """The scanner of a worker process. Only workers load the decoders and the networks."""
    from facetell.scanning.scanner import Scanner

    return Scanner(model, finder)


def _scan(model: str, finder: Place | None, path: str) -> Result:
    return worker_scanner(model, os.fspath(finder) if finder else None).scan(path)


def _examine(model: str, finder: Place | None, path: str) -> "Evidence":
    return worker_scanner(model, os.fspath(finder) if finder else None).examine(path).with_one_still()


def lost(model: str, path: str, error: Exception) -> Result:
    """The result for a file that cost its worker."""
    return Result(path=path, model=model, verdict="error", reason=str(error))


def scan_files(
    files: Sequence[str],
    model: Place = "default",
    progress: Progress | None = None,
    finder: Place | None = None,
    ray: str | None = None,
) -> Generator[Result, None, None]:
    """A result for each file, in order. `progress` hears how far each file that is being read has come."""
    name = os.fspath(model)
    return in_workers(partial(_scan, name, finder), files, partial(lost, name), progress, ray)


def examine_files(
    files: Sequence[str],
    model: Place = "default",
    progress: Progress | None = None,
    finder: Place | None = None,
) -> Generator["Evidence", None, None]:
    """As `scan_files`, with the evidence that a report shows."""
    from facetell.scanning.evidence import Evidence, sha256

    name = os.fspath(model)

    def bare(path: str, error: Exception) -> Evidence:
        return Evidence(lost(name, path, error), sha256(path))

    return in_workers(partial(_examine, name, finder), files, bare, progress)


def scan_many(
    paths: Place | Iterable[Place],
    model: Place = "default",
    finder: Place | None = None,
    ray: str | None = None,
) -> Iterator[Result]:
    """Scan files and folders as the command does.

    for result in facetell.scan_many(["holiday.mov", "photos"]):
        print(result.path, result.verdict)
    """
    return scan_files(list_files(paths), model, finder=finder, ray=ray)
