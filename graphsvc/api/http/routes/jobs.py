"""Following and cancelling the jobs that index uploads."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from graphsvc.api.http.responses import answer
from graphsvc.api.http.routes.context import InCollection, access_of, collection_of, on_collection, service_of
from graphsvc.api.http.schemas import Job, JobList
from graphsvc.options.search import MAX_RESULTS
from graphsvc_core.errors import CancelledError, NotFoundError
from graphsvc_core.stores.jobs import QueuedJob


async def _require_whole(request: Request) -> None:
    access_of(request).require_whole()


router = APIRouter(tags=["documents"], dependencies=[Depends(_require_whole)])


@router.get("/v1/jobs", response_model=JobList)
async def list_jobs(
    request: Request, limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 100, collection: InCollection = None
) -> Response:
    """A collection's jobs, the newest first."""
    service = service_of(request)
    jobs = await service.reads.run(partial(service.queue.latest, collection_of(request, collection), limit))
    return answer({"jobs": list(map(shown_job, jobs))})


@router.get("/v1/jobs/{id}", response_model=Job)
async def get_job(request: Request, id: str, collection: InCollection = None) -> Response:
    """A job's status and, once it has ended, its result. It is kept for seven days."""
    job = await _job(request, id, collection)
    if job.status == "done" and service_of(request).is_open(job.collection):
        with suppress(NotFoundError):  # so that the caller's next search finds what the job added
            await on_collection(request, job.collection, lambda opened: opened.follower.look())
    return answer(shown_job(job))


@router.delete("/v1/jobs/{id}", response_model=Job)
async def cancel_job(request: Request, id: str, collection: InCollection = None) -> Response:
    """End a job as `failed`, with the code `cancelled`. What it has stored stays; one that has ended is unchanged."""
    service = service_of(request)
    error = CancelledError("The job was cancelled. What it had stored is kept.")
    await _job(request, id, collection)
    await service.writes.run(partial(service.queue.cancel, id, json.dumps(error.to_dict())))
    return answer(shown_job(await _job(request, id, collection)))


def shown_job(job: QueuedJob) -> dict[str, Any]:
    created = datetime.fromtimestamp(job.created, UTC).isoformat(timespec="milliseconds")
    detail = {"progress": None, "result": None, "warnings": [], "error": None, **json.loads(job.detail)}
    return {"id": job.id, "collection": job.collection, "status": job.status, "created": created, **detail}


async def _job(request: Request, id: str, collection: str | None) -> QueuedJob:
    service = service_of(request)
    collection_of(request, collection)
    job = await service.reads.run(partial(service.queue.get, id))
    if not (job and access_of(request).allows(job.collection) and collection in (None, job.collection)):
        raise NotFoundError("There is no such job.")
    return job
