"""Scan many files, on every core, each out of reach of the others' crashes."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from facetell.results import Result
from facetell.workers import in_workers

if TYPE_CHECKING:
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


def scan_files(
    files: Sequence[str], model: Place = "default", progress: Callable[[str, float], None] | None = None
) -> Generator[Result, None, None]:
    """A result for each file, in order. `progress` hears how far each file that is being read has come."""
    name = os.fspath(model)

    def lost(path: str, error: Exception) -> Result:
        return Result(path=path, model=name, verdict="error", reason=str(error))

    return in_workers(partial(_scan, name), files, lost, progress)


def scan_many(paths: Place | Iterable[Place], model: Place = "default") -> Iterator[Result]:
    """Scan files and folders as the command does.

    for result in facetell.scan_many(["holiday.mov", "photos"]):
        print(result.path, result.verdict)
    """
    return scan_files(list_files(paths), model)
