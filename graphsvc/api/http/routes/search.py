"""Searching, and looking at the graph."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response

from graphsvc.api.http.responses import answer, describe
from graphsvc.api.http.routes.context import InCollection, on_graph, service_of
from graphsvc.api.http.schemas import BatchRequest, BatchResult, EntityList, RouteRequest, SearchOptions, SearchRequest
from graphsvc.api.runtime.service import ServedGraph
from graphsvc.options.search import LLM_MODES, MAX_QUESTION_CHARACTERS, MAX_RESULTS
from graphsvc.results import Connection, EntityDetail, RouteResult, SearchResult
from graphsvc.snapshot.metadata import conditions_of
from graphsvc_core.errors import UsageError

MAX_BATCH_RESULTS = 10_000
MAX_OFFSET = 100_000

router = APIRouter()

_Name = Annotated[str, Query(min_length=1, max_length=MAX_QUESTION_CHARACTERS, description="An entity's name or id.")]
_Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET)]


@router.post("/v1/search", response_model=SearchResult, tags=["search"])
async def search(request: Request, body: SearchRequest) -> Response:
    """The passages that answer a question, each with the path that led to it."""
    return answer(await _search(request, body, body.question))


@router.post("/v1/search/batch", response_model=BatchResult, tags=["search"])
async def search_batch(request: Request, body: BatchRequest) -> Response:
    """Several questions with the same options."""
    if body.k * len(body.questions) > MAX_BATCH_RESULTS:
        raise UsageError(f"A batch may ask for {MAX_BATCH_RESULTS:,} passages in all. Lower k, or send it in parts.")
    conditions_of(body.filter or {})
    results = []
    for item in body.questions:  # one at a time, so that other callers get their turns
        id, question = (None, item) if isinstance(item, str) else (item.id, item.question)
        try:
            results.append({**await _search(request, body, question), "id": id})
        except UsageError as error:
            results.append({"id": id, **describe(error)[1]})
    return answer({"results": results})


@router.post("/v1/route", response_model=RouteResult, tags=["search"])
async def route(request: Request, body: RouteRequest) -> Response:
    """The route that the `auto` mode would take, and the features behind it. Of a search's options, `filter` counts."""

    def work(graph: ServedGraph) -> dict[str, Any]:
        return graph.route(body.question, filter=body.filter, allow_direct=body.allow_direct).to_dict()

    return answer(await on_graph(request, body.collection, work, service_of(request).searches))


@router.get("/v1/entities", response_model=EntityList, tags=["graph"])
async def find_entities(
    request: Request,
    q: Annotated[str, Query(min_length=1, max_length=MAX_QUESTION_CHARACTERS, description="A name, or part of one.")],
    limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10,
    offset: Annotated[int, Query(ge=0, lt=MAX_RESULTS)] = 0,
    collection: InCollection = None,
) -> Response:
    """Entities whose names are, hold or resemble `q`; the first 1,000 can be paged through."""
    matches = await on_graph(request, collection, lambda graph: graph.entities(q, min(offset + limit, MAX_RESULTS)))
    return answer({"query": q, "entities": [match.to_dict() for match in matches[offset:]]})


@router.get("/v1/entities/{id:text}", response_model=EntityDetail, tags=["graph"])
async def get_entity(
    request: Request,
    id: Annotated[str, Path(description="The entity's id, or its name.")],
    limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 20,
    offset: _Offset = 0,
    collection: InCollection = None,
) -> Response:
    """An entity's neighbours, facts and sources. `limit` and `offset` apply to each list."""
    return answer(await on_graph(request, collection, lambda g: g.entity(id, limit=limit, offset=offset).to_dict()))


@router.get("/v1/connect", response_model=Connection, tags=["graph"])
async def connect(
    request: Request, a: _Name, b: _Name, k: Annotated[int, Query(ge=1, le=100)] = 5, collection: InCollection = None
) -> Response:
    """What joins two entities, with the passages that say so."""
    return answer(await on_graph(request, collection, lambda graph: graph.connect(a, b, k).to_dict()))


async def _search(request: Request, body: SearchOptions, question: str) -> dict[str, Any]:
    service = service_of(request)
    begun = await on_graph(request, body.collection, lambda graph: graph.begin(question, body), service.encodings)
    if begun.is_quick:
        # A walk is thousands of short NumPy calls. On another thread it would pass the interpreter's lock back and
        # forth with the event loop, which costs a fifth of the throughput.
        return begun.finish().to_dict()
    lane = service.slow_searches if body.mode in LLM_MODES else service.searches
    return await lane.run(lambda: begun.finish().to_dict())
