"""Searching, and looking at the graph."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Path, Query, Request, Response

from graphsvc.api.http.responses import answer, describe
from graphsvc.api.http.routes.context import InCollection, InFilter, access_of, in_query, on_collection, service_of
from graphsvc.api.http.schemas import BatchRequest, BatchResult, EntityList, RouteRequest, SearchRequest
from graphsvc.api.runtime.service import MAX_WAITING_OTHERS
from graphsvc.collection import Collection
from graphsvc.explore import entities
from graphsvc.explore.facts import list_facts
from graphsvc.explore.neighbourhood import describe_entity
from graphsvc.options.exploring import ConnectOptions, EntityOptions, FactsOptions
from graphsvc.options.search import (
    LLM_MODES,
    MAX_BATCH_RESULTS,
    MAX_QUESTION_CHARACTERS,
    MAX_RESULTS,
    RouteOptions,
    SearchOptions,
)
from graphsvc.results import Connection, EntityDetail, FactPage, RouteResult, SearchResult
from graphsvc.search.pipeline import choose_route, complete, cut, follow, is_quick, prepare
from graphsvc_core.errors import UsageError

router = APIRouter()

_MOST_JUDGED = 2  # one that the judge reads, and the next

_T = TypeVar("_T")
_Name = Annotated[str, Query(min_length=1, max_length=MAX_QUESTION_CHARACTERS, description="An entity's name or id.")]


@router.post("/v1/search", response_model=SearchResult, tags=["search"])
async def search(request: Request, body: SearchRequest) -> Response:
    """The passages that answer a question, each with the path that led to it."""
    return answer(await _search(request, body.collection, body.question, body.options(SearchOptions)))


@router.post("/v1/search/batch", response_model=BatchResult, tags=["search"])
async def search_batch(request: Request, body: BatchRequest) -> Response:
    """Several questions with the same options."""
    options = body.options(SearchOptions)
    if options.k * len(body.questions) > MAX_BATCH_RESULTS:
        raise UsageError(f"A batch may ask for {MAX_BATCH_RESULTS:,} passages in all. Lower k, or send it in parts.")
    results = []
    for item in body.questions:  # one at a time, so that other callers get their turns
        id, question = (None, item) if isinstance(item, str) else (item.id, item.question)
        try:
            results.append({**await _search(request, body.collection, question, options), "id": id})
        except UsageError as error:
            results.append({"id": id, **describe(error)[1]})
    return answer({"results": results})


@router.post("/v1/route", response_model=RouteResult, tags=["search"])
async def route(request: Request, body: RouteRequest) -> Response:
    """The route that the `auto` mode would take, and the features behind it."""
    options = body.options(RouteOptions)
    service = service_of(request)

    def work(collection: Collection) -> dict[str, Any]:
        return collection.route(body.question, **options.values()).to_dict()

    drafts = options.allow_direct and await on_collection(
        request, body.collection, lambda own: own.routing()[0].router.needs_drafts
    )
    return answer(await on_collection(request, body.collection, work, service.answers if drafts else service.searches))


@router.get("/v1/entities", response_model=EntityList, tags=["graph"])
async def find_entities(
    request: Request,
    q: Annotated[
        str | None, Query(min_length=1, max_length=MAX_QUESTION_CHARACTERS, description="A name, or part of one.")
    ] = None,
    type: Annotated[str | None, Query(description="Only entities of this type.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10,
    offset: Annotated[int, Query(ge=0, lt=MAX_RESULTS)] = 0,
    filter: InFilter = None,
    collection: InCollection = None,
) -> Response:
    """Entities whose names are, hold or resemble `q`, or the main ones. The first 1,000 can be paged through."""
    most = min(offset + limit, MAX_RESULTS)
    matches = await on_collection(
        request, collection, lambda own: entities.find_entities(own.view(filter), q, most, type)
    )
    return answer({"query": q, "entities": [match.to_dict() for match in matches[offset:]]})


@router.get("/v1/entities/{id:text}", response_model=EntityDetail, tags=["graph"])
async def get_entity(
    request: Request,
    id: Annotated[str, Path(description="The entity's id, or its name.")],
    options: Annotated[EntityOptions, in_query(EntityOptions)],
    collection: InCollection = None,
) -> Response:
    """An entity's neighbours, facts and sources. `limit` and `offset` apply to each list."""

    def work(opened: Collection) -> dict[str, Any]:
        return describe_entity(opened.view(options.filter), id, options.limit, options.offset).to_dict()

    return answer(await on_collection(request, collection, work))


@router.get("/v1/facts", response_model=FactPage, tags=["graph"])
async def get_facts(
    request: Request, options: Annotated[FactsOptions, in_query(FactsOptions)], collection: InCollection = None
) -> Response:
    """Facts by their subject, predicate or object, each with the sentence that states it."""
    page = await on_collection(
        request, collection, lambda own: list_facts(own.view(options.filter, options.as_of), options)
    )
    return answer(page.to_dict())


@router.get("/v1/connect", response_model=Connection, tags=["graph"])
async def connect(
    request: Request,
    a: _Name,
    b: _Name,
    k: Annotated[int, Query(ge=1, le=100)] = 5,
    filter: InFilter = None,
    collection: InCollection = None,
) -> Response:
    """What joins two entities, with the passages that say so."""
    options = ConnectOptions(k, filter=filter)
    return answer(await on_collection(request, collection, lambda own: own.connect(a, b, options).to_dict()))


async def _search(request: Request, collection: str | None, question: str, options: SearchOptions) -> dict[str, Any]:
    service = service_of(request)
    is_filtered = options.filter or options.as_of or access_of(request).scope
    lane = service.filterings if is_filtered else service.encodings
    prepared = await on_collection(
        request, collection, lambda opened: prepare(opened.revision, question, options), lane
    )
    if options.mode in LLM_MODES:
        return await service.slow_searches.run(lambda: complete(prepared).to_dict())

    async def run(work: Callable[[], _T]) -> _T:
        # A quick search is a hundred short kernels. On another thread it would pass the interpreter's lock back and
        # forth with the event loop at each.
        return work() if is_quick(prepared) else await service.searches.run(work)

    routed = await run(lambda: choose_route(prepared))
    # A coverage set keeps its promise only on the route that it was calibrated for.
    if routed.needs_judge and not options.coverage and service.judgings.waiting >= _most_judged(options):
        routed = routed.shed()

    def finish() -> dict[str, Any]:
        return cut(prepared, follow(prepared, routed)).to_dict()

    return await (service.judgings.run(finish) if routed.needs_judge else run(finish))


def _most_judged(options: SearchOptions) -> int:
    """Return how many searches may be waiting for the judge before this one does without it."""
    return MAX_WAITING_OTHERS if options.mode == "deep" else _MOST_JUDGED
