"""`workers.in_workers` on a Ray cluster whose nodes see the same files under the same paths."""

import logging
import os
import pickle
from collections.abc import Callable, Generator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from facetell.errors import SettingError, WorkerError
from facetell.extras import require
from facetell.workers import Worker, recovered

T = TypeVar("T")
R = TypeVar("R")

_BLOCK = 32  # Files in one task, at most: what a lost node costs in repeated work.


@cache
def _worker(folder: str) -> Worker:
    """Ray retries a task that crashes, and then fails the job. A child process makes a crash cost one file."""
    os.chdir(folder)
    return Worker()


def _call(folder: str, function: Callable[[Any], object], row: dict[str, Any]) -> dict[str, bytes]:
    try:
        answer = _worker(folder).call(function, pickle.loads(row["item"]))
    except Exception as error:
        answer = error
    return {"answer": pickle.dumps(answer)}


def on_ray(
    function: Callable[[T], R],
    items: Sequence[T],
    lost: Callable[[T, WorkerError], R] | None,
    address: str,
) -> Generator[R, None, None]:
    """One result for each item, in order. Ray repeats the work of a node that is lost."""
    require("cluster", "--ray")
    if address in ("", "local"):
        raise SettingError(
            "--ray takes the address of a running cluster. Without it, every local core is used."
        )
    if not items:
        return
    import ray

    if joined := not ray.is_initialized():
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise SettingError(f"No Ray cluster answers at {address} ({error}).") from error
    try:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_options.preserve_order = True
        cores = int(ray.cluster_resources().get("CPU", 1))
        blocks = min(len(items), max(len(items) // _BLOCK, 8 * cores))
        rows = ray.data.from_items([pickle.dumps(item) for item in items], override_num_blocks=blocks)
        answers = rows.map(partial(_call, str(Path.cwd()), function)).iter_rows()
        for item, row in zip(items, answers, strict=True):
            answer = pickle.loads(row["answer"])
            yield recovered(item, answer, lost) if isinstance(answer, Exception) else answer
    finally:
        if joined:
            ray.shutdown()
