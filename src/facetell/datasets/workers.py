"""Run one function over many files, on every core."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(function: Callable[[T], R], items: Sequence[T], description: str) -> Iterator[R]:
    """Results in the order of `items`, with a progress bar on a terminal."""
    console = Console(stderr=True)
    yield from track(
        _ordered(function, items),
        description,
        len(items),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


def _ordered(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    cores = os.cpu_count() or 1
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(cores) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * cores:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
