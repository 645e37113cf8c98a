"""Answers, whole or as server-sent events."""

from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.sse import format_sse_event

from graphsvc.api.http.responses import answer, describe, encoded, public_notice
from graphsvc.api.http.routes.context import on_collection, service_of
from graphsvc.api.http.schemas import AskRequest
from graphsvc.api.http.streams import Events
from graphsvc.collection import Collection
from graphsvc.listener import Listener
from graphsvc.options.search import AskOptions
from graphsvc.results import AskResult, Round, SearchResult
from graphsvc.search.pipeline import SHED

_EVENTS = {"description": "With `stream`: the events round, passages, text, and then result or error."}
_MOST_JUDGED = 8  # questions that may be waiting before the next does without the route `deep`

router = APIRouter()


@router.post(
    "/v1/ask",
    response_model=AskResult,
    responses={200: {"content": {"text/event-stream": {"schema": {"type": "string", **_EVENTS}}}}},
    tags=["search"],
)
async def ask(request: Request, body: AskRequest) -> Response:
    """An answer with citations, and the passages. If the reader fails, `status` says so and the passages remain."""
    asking = partial(ask_collection, request, body.collection, body.question, body.options(AskOptions))
    return await _AskEvents().response(asking) if body.stream else answer((await asking(Listener())).to_dict())


async def ask_collection(
    request: Request, collection: str | None, question: str, options: AskOptions, listener: Listener
) -> AskResult:
    await on_collection(request, collection, lambda _: None)  # opens it, so that the reader keeps to its own lane
    is_promised = options.coverage or options.precision  # which holds only on the route that it was calibrated for
    may_be_deep = options.mode in (None, "auto") and not options.allow_direct
    sheds = may_be_deep and not is_promised and service_of(request).answers.waiting >= _MOST_JUDGED

    def work(opened: Collection) -> AskResult:
        result = opened.ask(
            question, **replace(options, listener=listener, mode="graph" if sheds else options.mode).values()
        )
        if sheds:
            result = replace(result, mode="auto", reason=result.reason or SHED)
        problem = result.problem and public_notice(result.problem)
        warnings = list(map(public_notice, result.warnings))
        return replace(result, problem=problem, warnings=warnings)

    return await on_collection(request, collection, work, service_of(request).answers)


class _AskEvents(Events):
    def round(self, round: Round) -> None:
        self.send(_event("round", round.to_dict()))

    def passages(self, found: SearchResult) -> None:
        self.send(_event("passages", found.to_dict()))

    def text(self, text: str) -> None:
        self.send(_event("text", {"text": text}))

    def ending(self, outcome: AskResult | Exception) -> bytes:
        if isinstance(outcome, Exception):
            return _event("error", describe(outcome)[1])
        return _event("result", outcome.to_dict())


def _event(name: str, data: Any) -> bytes:
    return format_sse_event(event=name, data_str=encoded(data).decode())
