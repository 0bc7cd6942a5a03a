"""A bounded queue of uploads, scanned in worker processes that can crash, hang or be killed one by one."""

import logging
import queue
import secrets
import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from facetell.errors import FacetellError
from facetell.models import Card
from facetell.scanning.evidence import Evidence
from facetell.scanning.many import lost, worker_scanner
from facetell.server.settings import Settings
from facetell.workers import Worker, cores

State = Literal["queued", "running", "done", "cancelled"]

KEPT = 100
KEPT_SECONDS = 1800
"""Finished jobs are forgotten after this long, or when more than `KEPT` have finished."""


def _load(model: str) -> Card:
    return worker_scanner(model).model.card


def _scan(model: str, with_evidence: bool, path: str) -> Evidence:
    scanner = worker_scanner(model)
    return scanner.examine(path) if with_evidence else Evidence(scanner.scan(path))


@dataclass
class Job:
    id: str
    upload: Path
    with_evidence: bool
    name: str = ""
    state: State = "queued"
    progress: float = 0.0
    evidence: Evidence | None = None
    worker: Worker | None = None
    finished_at: float | None = None
    finished: "Future[None]" = field(default_factory=Future)


class Jobs:
    """Owns the workers and the folder of uploads. `close` ends the first and deletes the second."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.RLock()
        self._jobs: dict[str, Job] = {}
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # The last one used has its model loaded.
        self._pool = ThreadPoolExecutor(settings.workers)
        self._closing = threading.Event()
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="facetell-uploads-")))
            for _ in range(settings.workers):
                worker = Worker(max(cores() // settings.workers, 1), settings.patience)
                stack.callback(worker.kill)
                self._idle.put(worker)
            self.card = worker.call(_load, settings.model)
            self._resources = stack.pop_all()
        threading.Thread(target=self._expire, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        with self._lock:
            for job in list(self._jobs.values()):
                self.remove(job)
        self._pool.shutdown()
        self._resources.close()

    @property
    def unfinished(self) -> int:
        with self._lock:
            return sum(job.finished_at is None for job in self._jobs.values())

    def get(self, identifier: str) -> Job | None:
        return self._jobs.get(identifier)

    def reserve(self, with_evidence: bool) -> Job | None:
        """A place in the queue for a file that is yet to arrive, or None if the queue is full."""
        with self._lock:
            if self.unfinished >= self.settings.queue:
                return None
            identifier = secrets.token_urlsafe(16)
            job = self._jobs[identifier] = Job(identifier, self.folder / identifier, with_evidence)
            return job

    def start(self, job: Job) -> None:
        self._pool.submit(self._run, job)

    def remove(self, job: Job) -> None:
        """Cancel a job if it is unfinished, and forget it."""
        with self._lock:
            self._jobs.pop(job.id, None)
            if job.worker:
                job.worker.kill()
            self._finish(job, "cancelled")

    def _finish(self, job: Job, state: State) -> None:
        if job.finished_at is None:
            job.upload.unlink(missing_ok=True)
            job.state, job.finished_at = state, time.monotonic()
            job.finished.set_result(None)

    def _run(self, job: Job) -> None:
        with self._lock:
            if job.state != "queued":
                return
            job.state = "running"
            job.worker = worker = self._idle.get()

        def advance(fraction: float) -> None:
            job.progress = fraction
            if job.state == "cancelled":  # The kill came before the call, which then started a new process.
                worker.kill()

        model = self.settings.model
        try:
            evidence = worker.call(partial(_scan, model, job.with_evidence), str(job.upload), advance)
        except Exception as error:  # Whatever went wrong, it went wrong for this file alone.
            if not isinstance(error, FacetellError):
                logging.getLogger(__name__).exception("A scan failed.")
            evidence = Evidence(lost(model, job.name, error))
        with self._lock:
            job.worker = None
            self._idle.put(worker)
            if job.state == "running":
                job.evidence = replace(evidence, result=evidence.result.model_copy(update={"path": job.name}))
                job.progress = 1.0
                self._finish(job, "done")
            self._forget_old()

    def _forget_old(self) -> None:
        with self._lock:
            done = sorted((job.finished_at, job.id) for job in self._jobs.values() if job.finished_at)
            for place, (finished_at, identifier) in enumerate(done):
                if place < len(done) - KEPT or time.monotonic() - finished_at > KEPT_SECONDS:
                    del self._jobs[identifier]

    def _expire(self) -> None:
        while not self._closing.wait(30):
            self._forget_old()
