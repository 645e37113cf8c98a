"""What the store holds, and how the service is."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from graphsvc.answer.readers.choice import reads_spans
from graphsvc.api.http.responses import answer
from graphsvc.api.http.routes.context import (
    ERRORS,
    InCollection,
    access_of,
    collection_names,
    on_collection,
    service_of,
)
from graphsvc.api.http.schemas import CollectionList, Readiness
from graphsvc.api.runtime.metrics import exposition
from graphsvc.manage.catalogue import describe_collection, stats_of
from graphsvc.results import CollectionInfo, Stats
from graphsvc_core.errors import ForbiddenError, StoreUnavailableError

router = APIRouter(tags=["status"])
public = APIRouter(tags=["status"], responses={status: ERRORS[status] for status in (400, 403, 503)})


@router.get("/v1/stats", response_model=Stats)
async def get_stats(request: Request, collection: InCollection = None) -> Response:
    """A collection's size and settings."""
    return answer(await on_collection(request, collection, lambda opened: stats_of(opened.store).to_dict()))


@router.get("/v1/collections", response_model=CollectionList)
async def list_collections(request: Request) -> Response:
    """The collections that the key is for. Under its filter, the counts are of what passes."""
    service = service_of(request)
    access = access_of(request)

    def described(name: str) -> CollectionInfo:
        info = describe_collection(service.settings, name)
        if info.problem:
            return replace(info, problem="It cannot be read.")
        if not access.scope:
            return info
        with service.collection(name) as opened:
            view = opened.revision().view
            documents = view.documents(access.scope)
            passages = int(view.snapshot.siblings.lengths()[documents].sum())
            return replace(info, documents=len(documents), passages=passages)

    rows = await service.reads.run(lambda: [described(name).to_dict() for name in collection_names(request)])
    default = access.collection(None, service.settings.collection_name)
    reading = {"answers": service.has_reader, "answers_freely": reads_spans(service.settings)}
    return answer({"collections": rows, "default": default, "writable": access.writes, **reading})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def get_metrics(request: Request) -> Response:
    """For Prometheus. They cover all collections, so a confined key is refused."""
    access_of(request).require_whole()
    if access_of(request).collections is not None:
        raise ForbiddenError("The metrics are of all collections, and this key is not.")
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)


@public.head("/healthz", include_in_schema=False)
@public.get("/healthz", response_model=dict[str, str])
async def health() -> Response:
    """Whether the process answers."""
    return answer({"status": "ok"})


@public.head("/readyz", include_in_schema=False)
@public.get("/readyz", response_model=Readiness)
async def readiness(request: Request) -> Response:
    """Whether searches can be answered: from the store or, while that is down, from snapshots."""
    service = service_of(request)
    if service.dispatcher.store_is_up:
        return answer({"status": "ready", "store": "up"})
    if not service.has_snapshot:
        raise StoreUnavailableError("The store is down, and no snapshot is loaded.")
    return answer({"status": "degraded", "store": "down"})
