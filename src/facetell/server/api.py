"""The routes under `/v1`."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from facetell.reports.drawing import data_uri
from facetell.reports.report import Report, helpers
from facetell.results import Result
from facetell.scanning.evidence import Evidence
from facetell.server.jobs import Job, Jobs, State
from facetell.server.pages import render
from facetell.server.uploads import receive_file


class JobStatus(BaseModel):
    id: str
    state: State
    progress: float = Field(description="From 0 to 1.")
    result: Result | None = Field(description="Set once the state is `done`.")


class Picture(BaseModel):
    time: float
    image: str = Field(description="A JPEG, as a data URI.")


class Refusal(BaseModel):
    detail: str


def _refusals(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": meaning} for status, meaning in meanings.items()}


# The body is read by hand, so that it streams, and hence has to be described by hand.
_FILE = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}},
}
_UPLOAD: dict[str, Any] = {
    "openapi_extra": {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILE}}}
    },
    "responses": _refusals(
        {
            400: "The body is not a form with one file in the field `file`.",
            408: "The upload stalled.",
            413: "The file is over the size limit.",
            429: "The queue is full. Try again after `Retry-After` seconds.",
            507: "The server's disk is full.",
        }
    ),
}
_UNKNOWN = {404: "There is no such job: it was deleted, or has expired."}
_NO_EVIDENCE = {409: "The job is not done, or was not started with `evidence=true`."}

router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # For the schema. The guard does the checking.
    responses=_refusals(
        {401: "The server has a token, and it was not sent.", 403: "The Host or Origin is foreign."}
    ),
)


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


Queue = Annotated[Jobs, Depends(_jobs)]


async def _job(id: str, jobs: Queue) -> Job:
    if job := jobs.get(id):
        return job
    raise HTTPException(404, _UNKNOWN[404])


Found = Annotated[Job, Depends(_job)]


async def _evidence(job: Found) -> Evidence:
    if job.with_evidence and job.evidence:
        return job.evidence
    raise HTTPException(409, _NO_EVIDENCE[409])


Gathered = Annotated[Evidence, Depends(_evidence)]


async def _accept(request: Request, jobs: Jobs, with_evidence: bool) -> Job:
    if not (job := jobs.reserve(with_evidence)):
        raise HTTPException(429, "The queue is full. Try again in a moment.", {"Retry-After": "2"})
    try:
        job.name = await receive_file(request, job.upload, jobs.settings)
    except BaseException:
        jobs.remove(job)
        raise
    jobs.start(job)
    return job


def _status(job: Job) -> JobStatus:
    state = job.state  # Read first: a job has its result before it is done.
    result = job.evidence.result if state == "done" and job.evidence else None
    return JobStatus(id=job.id, state=state, progress=job.progress, result=result)


@router.post("/scan", response_model=Result, **_UPLOAD)
async def scan(request: Request, jobs: Queue) -> Response:
    """Scan one file, and wait for the object that `facetell scan --json` prints.

    A file that cannot be read still answers 200, with the verdict `error`. Hanging up cancels the scan.
    """
    job = await _accept(request, jobs, with_evidence=False)
    hang_up = asyncio.ensure_future(request.receive())
    try:
        ends: list[asyncio.Future[Any]] = [asyncio.wrap_future(job.finished), hang_up]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        hang_up.cancel()
        jobs.remove(job)
    if not job.evidence:
        raise HTTPException(503, "The scan was cancelled.")
    return Response(job.evidence.result.to_json(), media_type="application/json")


@router.post("/jobs", status_code=202, **_UPLOAD)
async def start_job(
    request: Request,
    response: Response,
    jobs: Queue,
    evidence: Annotated[bool, Query(description="Also keep pictures and heat maps, for a report.")] = False,
) -> JobStatus:
    """Queue one file, and answer at once. Use this for long videos."""
    job = await _accept(request, jobs, evidence)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return _status(job)


@router.get("/jobs/{id}", responses=_refusals(_UNKNOWN))
def read_job(job: Found) -> JobStatus:
    """How far a job has come, and its result once it is done."""
    return _status(job)


@router.delete("/jobs/{id}", responses=_refusals(_UNKNOWN))
def delete_job(job: Found, jobs: Queue) -> JobStatus:
    """Cancel a job if it is unfinished, and delete all that the server holds of it."""
    jobs.remove(job)
    return _status(job)


_SHOWN = _refusals(_UNKNOWN | _NO_EVIDENCE)


@router.get("/jobs/{id}/report", response_class=HTMLResponse, responses=_SHOWN)
def read_report(evidence: Gathered, jobs: Queue) -> str:
    """The page that `facetell scan --report` writes."""
    report = Report(jobs.card)
    report.add(evidence)
    return render("report.html", **report.values())


@router.get("/jobs/{id}/frames", responses=_SHOWN)
def read_frames(evidence: Gathered) -> list[Picture]:
    """Reduced frames, spread over the video. A photo has one."""
    return [Picture(time=still.time, image=data_uri(still.jpeg)) for still in evidence.stills]


@router.get("/jobs/{id}/view", response_class=HTMLResponse, include_in_schema=False)
def read_view(evidence: Gathered, jobs: Queue) -> str:
    """The part of the report that the page shows."""
    return render("view.html", evidence=evidence.with_one_still(), **helpers(jobs.card))
