"""Topics and summaries."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from graphsvc.api.http.responses import answer, public_notice
from graphsvc.api.http.routes.context import InCollection, InFilter, on_collection, service_of
from graphsvc.api.http.schemas import SummaryRequest, TopicList
from graphsvc.options.exploring import SummaryOptions, TopicsOptions
from graphsvc.results import Summary

router = APIRouter(tags=["summaries"])


@router.get("/v1/topics", response_model=TopicList)
async def get_topics(
    request: Request,
    topic: Annotated[str | None, Query(description="A topic's id or label.")] = None,
    filter: InFilter = None,
    collection: InCollection = None,
) -> Response:
    """The main topics, the largest first; or one topic, and then its children."""
    options = TopicsOptions(topic, filter=filter)
    lane = service_of(request).slow_searches
    topics = await on_collection(request, collection, lambda own: own.topics(options), lane)
    return answer({"topics": [own.to_dict() for own in topics]})


@router.post("/v1/summarize", response_model=Summary)
async def summarize(request: Request, body: SummaryRequest) -> Response:
    """Cited sentences on a document, an entity, a topic or the whole collection."""
    options = body.options(SummaryOptions)
    lane = service_of(request).answers
    await on_collection(request, body.collection, lambda _: None)  # opens it, so that a model keeps to its own lane
    summary = await on_collection(request, body.collection, lambda own: own.summarize(options), lane)
    return answer(summary.to_dict() | {"warnings": [public_notice(own).to_dict() for own in summary.warnings]})
