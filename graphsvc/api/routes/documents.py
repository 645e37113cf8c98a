"""Reading, adding and deleting documents."""

import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile

from graphsvc.api.responses import answer
from graphsvc.api.routes.context import InCollection, access_of, collection_of, on_graph, service_of
from graphsvc.api.schemas import DocumentsRequest, Job, UploadFolder, UploadForm
from graphsvc.api.service import ServedGraph
from graphsvc.api.uploads import MAX_FILES, pack
from graphsvc.results import DocumentPage, IndexResult, StoredDocument
from graphsvc.search.limits import MAX_RESULTS
from graphsvc_core.errors import InputError, NotFoundError, OverloadedError, StoreBusyError, UsageError
from graphsvc_core.records import Failure
from graphsvc_core.stores.jobs import QueuedJob
from graphsvc_ingest.readers.records import ReadOptions, plain, read_records

MAX_WAITING_JOBS = 100  # of one collection

router = APIRouter(tags=["documents"])

_M = TypeVar("_M", bound=BaseModel)
_Id = Annotated[str, Path(description="The document's id, which may hold slashes.")]
_FORM: dict[str, Any] = UploadForm.model_json_schema() | {"required": ["files"]}
_FORM["properties"] = {
    "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
    **_FORM["properties"],
}
_UPLOAD = {
    "required": True,
    "content": {
        "application/json": {"schema": DocumentsRequest.model_json_schema()},
        "multipart/form-data": {"schema": _FORM},
    },
}


@router.get("/v1/documents", response_model=DocumentPage)
async def list_documents(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 100,
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    collection: InCollection = None,
) -> Response:
    """Documents in the order of their ids, without their text."""
    return answer(await on_graph(request, collection, lambda g: g.documents(after=after, limit=limit).to_dict()))


@router.post("/v1/documents", status_code=202, response_model=Job, openapi_extra={"requestBody": _UPLOAD})
async def add_documents(request: Request, collection: InCollection = None) -> Response:
    """Index records or files. The job is stored before the answer, and survives a restart."""
    service = service_of(request)
    _collection_to_change(request, collection)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        read = await _files(request)
    else:
        read = partial(_records, await request.body())

    def submit() -> QueuedJob | None:
        named, payload = read()
        id = secrets.token_hex(12)
        if not service.queue.add(id, collection_of(request, named), payload, MAX_WAITING_JOBS):
            raise OverloadedError(
                f"The collection has {MAX_WAITING_JOBS} jobs waiting. Try again when some have ended."
            )
        service.dispatcher.wake()
        return service.queue.get(id)

    job = _shown(await service.writes.run(submit))
    return answer(job, 202, {"Location": f"/v1/jobs/{job['id']}"})


@router.get("/v1/documents/{id:text}", response_model=StoredDocument)
async def get_document(request: Request, id: _Id, collection: InCollection = None) -> Response:
    """A document, with its text."""
    return answer(await on_graph(request, collection, lambda graph: graph.document(id).to_dict()))


@router.delete("/v1/documents/{id:text}", response_model=IndexResult)
async def delete_document(request: Request, id: _Id, collection: InCollection = None) -> Response:
    """Remove a document, and all that only it said. This worker's next search is without it."""

    service, name = service_of(request), _collection_to_change(request, collection)

    def delete(graph: ServedGraph) -> IndexResult:
        if service.queue.has_jobs_for(name):  # an earlier upload would bring the document back
            raise StoreBusyError("Uploads are waiting.")
        with graph.writing:
            return graph.delete([id])

    result = await on_graph(request, collection, delete, service.writes)
    if result.failed:
        raise NotFoundError(result.failed[0].message)
    return answer(result.to_dict())


@router.get("/v1/jobs/{id}", response_model=Job)
async def get_job(request: Request, id: str, collection: InCollection = None) -> Response:
    """A job's status and, once it has ended, its result. It is kept for seven days."""
    service = service_of(request)
    collection_of(request, collection)
    job = await service.reads.run(partial(service.queue.get, id))
    if job and not (access_of(request).allows(job.collection) and collection in (None, job.collection)):
        job = None
    if job and job.status == "done" and service.is_open(job.collection):
        with suppress(NotFoundError):  # so that the caller's next search finds what the job added
            await on_graph(request, job.collection, ServedGraph.look)
    return answer(_shown(job))


def _collection_to_change(request: Request, named: str | None) -> str:
    """A misspelt parameter must not send a write to the default collection."""
    collection = collection_of(request, named)
    if request.query_params.keys() - {"collection"}:
        raise UsageError("The only query parameter here is `collection`.")
    return collection


def _shown(job: QueuedJob | None) -> dict[str, Any]:
    if job is None:
        raise NotFoundError("There is no such job.")
    created = datetime.fromtimestamp(job.created, UTC).isoformat(timespec="milliseconds")
    detail = {"progress": None, "result": None, "warnings": [], "error": None, **json.loads(job.detail)}
    return {"id": job.id, "collection": job.collection, "status": job.status, "created": created, **detail}


def _records(body: bytes) -> tuple[str | None, bytes]:
    """One unusable record refuses them all, while the caller can still mend it."""
    given = _validated(DocumentsRequest, _json(body, "The body"))
    options = ReadOptions(given.source, plain(given.metadata or {}))
    for item in read_records(given.documents, options).items:
        if isinstance(item.read, Failure):
            raise InputError(item.read.message.partition(" Set --")[0])
    return given.collection, pack(options, records=given.documents)


async def _files(request: Request) -> Callable[[], tuple[str | None, bytes]]:
    async with request.form(max_files=MAX_FILES, max_fields=20) as form:
        files = [
            (part.filename or "", await part.read()) for _, part in form.multi_items() if isinstance(part, UploadFile)
        ]
        given = _validated(UploadForm, {name: part for name, part in form.items() if isinstance(part, str) and part})
    metadata = _json(given.metadata or "{}", "The metadata")
    if not files or not isinstance(metadata, dict):
        raise UsageError("An upload holds one or more files, and its `metadata` is a JSON object.")
    options = ReadOptions(metadata=plain(metadata), **given.model_dump(exclude={"collection", "metadata", "folder"}))
    folder = dict(_validated(UploadFolder, _json(given.folder, "The folder"))) if given.folder else None
    return lambda: (given.collection, pack(options, files=files, folder=folder))


def _json(text: bytes | str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError(f"{what} is not JSON, or is nested too deeply.") from None


def _validated(model: type[_M], data: object) -> _M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]) from None
