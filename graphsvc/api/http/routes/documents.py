"""Reading, adding and deleting documents."""

import json
import secrets
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile

from graphsvc.api.http.responses import answer
from graphsvc.api.http.routes.context import (
    InCollection,
    InFilter,
    collection_of,
    collection_to_change,
    in_query,
    on_collection,
    service_of,
)
from graphsvc.api.http.routes.jobs import shown_job
from graphsvc.api.http.schemas import (
    DeletionRequest,
    DocumentsRequest,
    FileNames,
    Job,
    MetadataKeys,
    UpdateRequest,
    UpdatesRequest,
    UploadedRequest,
    UploadFolder,
    UploadForm,
)
from graphsvc.api.jobs.uploads import MAX_FILES, pack, uploaded_before
from graphsvc.collection import Collection
from graphsvc.explore.metadata import metadata_keys
from graphsvc.options.exploring import DocumentOptions, DocumentsOptions
from graphsvc.options.filters import Filter, conditions_of
from graphsvc.results import DocumentPage, IndexResult, StoredDocument
from graphsvc_core.errors import (
    InputError,
    NotFoundError,
    OverloadedError,
    StoreBusyError,
    UsageError,
)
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
    options: Annotated[DocumentsOptions, in_query(DocumentsOptions)],
    collection: InCollection = None,
) -> Response:
    """Documents without their text, by id unless a `sort` is given."""
    return answer(await on_collection(request, collection, lambda own: own.documents(options).to_dict()))


@router.get("/v1/metadata", response_model=MetadataKeys)
async def list_metadata(request: Request, filter: InFilter = None, collection: InCollection = None) -> Response:
    """What a filter can ask for: the keys that most documents have, each with its commonest values."""
    conditions = conditions_of(filter)
    keys = await on_collection(request, collection, lambda own: metadata_keys(own.revision().view, conditions))
    return answer({"keys": list(map(vars, keys))})


@router.post("/v1/documents", status_code=202, response_model=Job, openapi_extra={"requestBody": _UPLOAD})
async def add_documents(request: Request, collection: InCollection = None) -> Response:
    """Index records or files. The job is stored before the answer, and survives a restart."""
    service = service_of(request)
    collection_to_change(request, collection)

    def submit(read: Callable[[], tuple[str | None, bytes]]) -> QueuedJob:
        named, payload = read()
        id = secrets.token_hex(12)
        name = collection_of(request, named)
        if not service.queue.add(id, name, payload, MAX_WAITING_JOBS):
            raise OverloadedError(
                f"The collection has {MAX_WAITING_JOBS} jobs waiting. Try again when some have ended."
            )
        service.dispatcher.wake()
        return service.queue.get(id) or QueuedJob(id, name, "queued", time.time(), 0, "{}")

    async with service.uploads.received(request) as upload:
        is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
        read = (
            await _files(upload) if is_form else partial(_records, b"".join([part async for part in upload.stream()]))
        )
        job = shown_job(await service.writes.run(partial(submit, read)))
    return answer(job, 202, {"Location": f"/v1/jobs/{job['id']}"})


@router.post("/v1/documents/uploaded", response_model=FileNames)
async def find_uploaded(request: Request, body: UploadedRequest, collection: InCollection = None) -> Response:
    """Which of these files were uploaded before, and would be replaced by an upload with the source `uploads`."""
    name = body.collection or collection
    try:
        known = await on_collection(request, name, lambda own: uploaded_before(own.store, body.names))
    except NotFoundError:  # the upload will make the collection
        known = []
    return answer({"names": known})


@router.post("/v1/documents/delete", response_model=IndexResult)
async def delete_documents(request: Request, body: DeletionRequest, collection: InCollection = None) -> Response:
    """Remove several documents, by their ids or by a filter. An unknown id is listed as failed."""
    if not body.ids and body.filter is None:
        raise UsageError("Give `ids`, or a `filter`.")
    result = await _delete(request, body.ids, body.collection or collection, body.filter, body.max_delete)
    return answer(result.to_dict())


@router.post("/v1/documents/update", response_model=IndexResult)
async def update_documents(request: Request, body: UpdatesRequest, collection: InCollection = None) -> Response:
    """Change the metadata of several documents. An unknown id is listed as failed."""
    return answer((await _update(request, body.ids, body, collection)).to_dict())


@router.get("/v1/documents/{id:text}", response_model=StoredDocument)
async def get_document(
    request: Request,
    id: _Id,
    options: Annotated[DocumentOptions, in_query(DocumentOptions)],
    collection: InCollection = None,
) -> Response:
    """A document, with its text."""
    return answer(await on_collection(request, collection, lambda own: own.document(id, options).to_dict()))


@router.patch("/v1/documents/{id:text}", response_model=IndexResult)
async def update_document(request: Request, id: _Id, body: UpdateRequest, collection: InCollection = None) -> Response:
    """Lay metadata over a document's own, without indexing it again."""
    return _of_one(await _update(request, [id], body, collection))


@router.delete("/v1/documents/{id:text}", response_model=IndexResult)
async def delete_document(request: Request, id: _Id, collection: InCollection = None) -> Response:
    """Remove a document, and all that only it said."""
    return _of_one(await _delete(request, [id], collection))


def _of_one(result: IndexResult) -> Response:
    if result.failed:
        raise NotFoundError(result.failed[0].message)
    return answer(result.to_dict())


async def _update(request: Request, ids: list[str], body: UpdateRequest, collection: str | None) -> IndexResult:
    name = collection_to_change(request, body.collection or collection)
    return await on_collection(request, name, lambda own: own.update(ids, body.metadata), service_of(request).writes)


async def _delete(
    request: Request, ids: list[str], collection: str | None, filter: Filter | None = None, share: float | None = None
) -> IndexResult:
    service = service_of(request)
    name = collection_to_change(request, collection)

    def delete(collection: Collection) -> IndexResult:
        if service.queue.has_jobs_for(name):  # an earlier upload would bring the document back
            raise StoreBusyError("Uploads are waiting.")
        return collection.delete(ids, filter, share)

    return await on_collection(request, collection, delete, service.writes)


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
        given = _validated(
            UploadForm, {name: part for name, part in form.items() if isinstance(part, str) and part}, strict=False
        )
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


def _validated(model: type[_M], data: object, *, strict: bool = True) -> _M:
    try:
        return model.model_validate(data, strict=strict)
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]) from None
