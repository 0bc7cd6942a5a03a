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


def list_files(paths: Place | Iterable[Place]) -> list[str]:
    """The files that are named, and the media under the folders that are named, each once."""
    files: dict[str, None] = {}
    for path in map(os.fspath, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path and Path(path).is_dir():
            from facetell.media import find_media

            files |= dict.fromkeys(find_media(path))
        else:
            files[path] = None
    return list(files)


@cache
def worker_scanner(model: str) -> "Scanner":
    """The scanner of a worker process. Only workers load the decoders and the networks."""
    from facetell.scanning.scanner import Scanner

    return Scanner(model)


def _scan(model: str, path: str) -> Result:
    return worker_scanner(model).scan(path)


def _examine(model: str, path: str) -> "Evidence":
    return worker_scanner(model).examine(path).with_one_still()


def lost(model: str, path: str, error: Exception) -> Result:
    """The result for a file that cost its worker."""
    return Result(path=path, model=model, verdict="error", reason=str(error))


def scan_files(
    files: Sequence[str], model: Place = "default", progress: Callable[[str, float], None] | None = None
) -> Generator[Result, None, None]:
    """A result for each file, in order. `progress` hears how far each file that is being read has come."""
    name = os.fspath(model)
    return in_workers(partial(_scan, name), files, partial(lost, name), progress)


def examine_files(
    files: Sequence[str], model: Place = "default", progress: Callable[[str, float], None] | None = None
) -> Generator["Evidence", None, None]:
    """As `scan_files`, with the evidence that a report shows."""
    from facetell.scanning.evidence import Evidence, sha256

    name = os.fspath(model)

    def bare(path: str, error: Exception) -> Evidence:
        return Evidence(lost(name, path, error), sha256(path))

    return in_workers(partial(_examine, name), files, bare, progress)


def scan_many(paths: Place | Iterable[Place], model: Place = "default") -> Iterator[Result]:
    """Scan files and folders as the command does.

    for result in facetell.scan_many(["holiday.mov", "photos"]):
        print(result.path, result.verdict)
    """
    return scan_files(list_files(paths), model)
