"""Answers, whole or as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from graphsvc.api.http.responses import answer, describe, encoded, public_notice
from graphsvc.api.http.routes.context import on_collection, service_of
from graphsvc.api.http.schemas import AskRequest
from graphsvc.collection import Collection
from graphsvc.listener import Listener
from graphsvc.options.search import AskOptions
from graphsvc.results import AskResult, Round, SearchResult

_KEEP_ALIVE_SECONDS = 15.0  # proxies close a stream that is silent for long
_EVENTS = {"description": "With `stream`: the events round, passages, text, and then result or error."}

router = APIRouter()


@router.post(
    "/v1/ask",
    response_model=AskResult,
    responses={200: {"content": {"text/event-stream": {"schema": {"type": "string", **_EVENTS}}}}},
    tags=["search"],
)
async def ask(request: Request, body: AskRequest) -> Response:
    """An answer with citations, and the passages. If the reader fails, `status` says so and the passages remain."""
    if not body.stream:
        return answer(await _ask(request, body, Listener()))
    events = _Events()
    asking = asyncio.ensure_future(_ask(request, body, events))
    asking.add_done_callback(events.end)
    first = await events.queue.get()
    if first is None:
        await asking  # what fails before the first event is an ordinary error, with its status
    return EventSourceResponse(_stream(first, events, asking), headers={"X-Accel-Buffering": "no"})


async def _ask(request: Request, body: AskRequest, listener: Listener) -> dict[str, Any]:
    def work(collection: Collection) -> dict[str, Any]:
        result = collection.ask(body.question, **replace(body.options(AskOptions), listener=listener).values())
        problem, warnings = result.problem and public_notice(result.problem), list(map(public_notice, result.warnings))
        return replace(result, problem=problem, warnings=warnings).to_dict()

    await on_collection(request, body.collection, lambda _: None)  # opens it, so that the reader keeps to its own lane
    return await on_collection(request, body.collection, work, service_of(request).answers)


class _CallerGoneError(Exception):
    """Stops a reader that nobody waits for."""


class _Events(Listener):
    """Passes what the reader's thread hears to the event loop. `None` follows the last event."""

    def __init__(self) -> None:
        self.queue = asyncio.Queue[bytes | None]()
        self.is_wanted = True
        self._loop = asyncio.get_running_loop()

    def round(self, round: Round) -> None:
        self._send("round", round.to_dict())

    def passages(self, found: SearchResult) -> None:
        self._send("passages", found.to_dict())

    def text(self, text: str) -> None:
        self._send("text", {"text": text})

    def end(self, asking: asyncio.Future[Any]) -> None:
        self.queue.put_nowait(None)

    def _send(self, name: str, data: Any) -> None:
        if not self.is_wanted:
            raise _CallerGoneError
        self._loop.call_soon_threadsafe(self.queue.put_nowait, _event(name, data))


async def _stream(event: bytes | None, events: _Events, asking: asyncio.Future[Any]) -> AsyncIterator[bytes]:
    try:
        while event is not None:
            yield event
            try:
                event = await asyncio.wait_for(events.queue.get(), _KEEP_ALIVE_SECONDS)
            except TimeoutError:
                event = KEEPALIVE_COMMENT
        error = asking.exception()
        yield _event("error", describe(error)[1]) if isinstance(error, Exception) else _event("result", asking.result())
    finally:
        events.is_wanted = False
        asking.add_done_callback(lambda done: done.cancelled() or done.exception())  # else asyncio would log it


def _event(name: str, data: Any) -> bytes:
    return format_sse_event(event=name, data_str=encoded(data).decode())
