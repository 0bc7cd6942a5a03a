"""Run work in child processes, so that a file that crashes or hangs a decoder costs only that file.

Children are fresh interpreters that import the function by name. Unlike `multiprocessing`'s, they don't run
the user's script again, so it needs no `__main__` guard.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

from facetell.errors import FacetellError, WorkerError

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 120.0
"""Seconds that a call may go without an answer or a heartbeat."""

_report: Callable[[float], None] | None = None


def cores() -> int:
    """The cores that facetell may use: `$FACETELL_CORES`, or else all that this process may run on."""
    if (limit := os.environ.get("FACETELL_CORES", "")).isdecimal():
        return max(int(limit), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def heartbeat(fraction: float) -> None:
    """From inside a call: say that it is alive, and how far it is, from 0 to 1."""
    if _report:
        _report(fraction)


class Worker:
    """One child process that runs one call at a time. After it is lost or killed, the next call starts another."""

    def __init__(self, threads: int = 1, patience: float = PATIENCE) -> None:
        self._threads, self._patience = threads, patience
        self._start()

    def _start(self) -> None:
        environment = os.environ | {
            "FACETELL_CORES": str(self._threads),
            "OPENCV_FOR_THREADS_NUM": str(self._threads),
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from facetell.workers import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the parent, which then kills its children.
        )
        self._answers: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self._process, self._answers), daemon=True).start()

    @staticmethod
    def _listen(process: "subprocess.Popen[bytes]", answers: "queue.SimpleQueue[tuple[str, Any]]") -> None:
        assert process.stdout
        try:
            with process.stdout, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    answers.put(pickle.load(process.stdout))
        finally:
            answers.put(("lost", None))

    def call(self, function: Callable[[T], R], item: T, progress: Callable[[float], None] | None = None) -> R:
        """`function(item)`, or its error. `WorkerError` if the child dies or falls silent."""
        if self._process.poll() is not None:
            self._start()
        assert self._process.stdin
        with suppress(OSError, ValueError):  # A dead child is reported by the listener.
            self._process.stdin.write(pickle.dumps((function, item)))
            self._process.stdin.flush()
        while True:
            try:
                kind, value = self._answers.get(timeout=self._patience)
            except queue.Empty:
                self.kill()
                raise WorkerError(f"reading the file stalled for {self._patience:.0f} s") from None
            if kind == "result":
                return cast(R, value)
            if kind == "error":
                raise value
            if kind == "lost":
                self.kill()
                raise WorkerError("reading the file crashed its decoder, or ran out of memory")
            if progress:
                progress(value)

    def kill(self) -> None:
        """End the child now. Safe to call from another thread, to cancel a call."""
        process = self._process
        process.kill()
        process.wait()
        with suppress(OSError):
            assert process.stdin
            process.stdin.close()


def _serve() -> None:
    global _report
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the answers.
    last = 0.0

    def send(kind: str, value: object) -> None:
        try:
            answers.write(pickle.dumps((kind, value)))
            answers.flush()
        except BrokenPipeError:
            os._exit(0)  # The parent is gone.

    def report(fraction: float) -> None:
        nonlocal last
        if time.monotonic() - last > 0.2:
            last = time.monotonic()
            send("progress", fraction)

    _report = report
    with suppress(EOFError):
        while True:
            function, item = pickle.load(sys.stdin.buffer)
            try:
                send("result", function(item))
            except Exception as error:
                send("error", error)


def recovered(item: T, error: Exception, lost: Callable[[T, WorkerError], R] | None) -> R:
    """A crash or an unforeseen error costs its item alone. A wrong setting or model ends the whole job."""
    if lost and isinstance(error, WorkerError):
        return lost(item, error)
    if lost and not isinstance(error, FacetellError):
        return lost(item, WorkerError(f"reading the file failed ({type(error).__name__}: {error})"))
    raise error


def in_workers(
    function: Callable[[T], R],
    items: Sequence[T],
    lost: Callable[[T, WorkerError], R] | None = None,
    progress: Callable[[T, float], None] | None = None,
    ray: str | None = None,
) -> Generator[R, None, None]:
    """`function` over `items`, on every core, in order. `lost` gives the result for an item that cost its worker.

    `function` must be importable by name, or a `functools.partial` of such a function. `ray` is the address of
    a cluster, to use its cores instead.
    """
    if ray is not None:
        from facetell.cluster import on_ray

        yield from on_ray(function, items, lost, ray)
        return
    count = min(cores(), len(items))
    if not count:
        return
    workers = [Worker(cores() // count) for _ in range(count)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(item: T) -> R:
        worker = idle.get()
        try:
            return worker.call(function, item, (lambda done: progress(item, done)) if progress else None)
        except Exception as error:
            return recovered(item, error, lost)
        finally:
            idle.put(worker)

    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(count)
    try:
        for item in items:
            pending.append(pool.submit(run, item))
            # Far enough ahead to keep the cores busy behind one long video, and no further.
            while pending and (pending[0].done() or len(pending) > 64 * count):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in pending):
            for worker in workers:
                worker.kill()
            time.sleep(0.01)
        for worker in workers:
            worker.kill()
