"""Run one function over a data set's files, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from facetell.errors import WorkerError
from facetell.workers import in_workers

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(
    function: Callable[[T], R],
    items: Sequence[T],
    description: str,
    lost: Callable[[T, WorkerError], R] | None = None,
    ray: str | None = None,
) -> Iterator[R]:
    """`facetell.workers.in_workers`, showing its progress on a terminal."""
    console = Console(stderr=True)
    results = in_workers(function, items, lost, ray=ray)
    quiet = not (console.is_terminal and items)
    yield from track(results, description, len(items), console=console, transient=True, disable=quiet)
