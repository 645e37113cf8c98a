"""An answer as server-sent events, while the reader's thread makes it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeAlias

from fastapi import Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse

from graphsvc.listener import Listener
from graphsvc.results import AskResult

_KEEP_ALIVE_SECONDS = 15.0  # proxies close a stream that is silent for long

Asking: TypeAlias = Callable[[Listener], Awaitable[AskResult]]


class _CallerGoneError(Exception):
    """Stops a reader that nobody waits for."""


class Events(Listener, ABC):
    """A protocol overrides the listener's methods to `send` its events, and says how its stream ends."""

    def __init__(self) -> None:
        self._queue = asyncio.Queue[bytes | None]()
        self._is_wanted = True
        self._loop = asyncio.get_running_loop()

    @abstractmethod
    def ending(self, outcome: AskResult | Exception) -> bytes:
        """The last events."""

    def send(self, event: bytes) -> None:
        if not self._is_wanted:
            raise _CallerGoneError
        self._loop.call_soon_threadsafe(self._queue.put_nowait, event)

    async def response(self, ask: Asking) -> Response:
        asking = asyncio.ensure_future(ask(self))
        asking.add_done_callback(lambda _: self._queue.put_nowait(None))
        if (first := await self._queue.get()) is None:
            await asking  # what fails before the first event is an ordinary error, with its status
        return EventSourceResponse(self._stream(first, asking), headers={"X-Accel-Buffering": "no"})

    async def _stream(self, event: bytes | None, asking: asyncio.Future[AskResult]) -> AsyncIterator[bytes]:
        try:
            while event is not None:
                yield event
                try:
                    event = await asyncio.wait_for(self._queue.get(), _KEEP_ALIVE_SECONDS)
                except TimeoutError:
                    event = KEEPALIVE_COMMENT
            error = asking.exception()
            yield self.ending(error if isinstance(error, Exception) else asking.result())
        finally:
            self._is_wanted = False
            asking.add_done_callback(lambda done: done.cancelled() or done.exception())  # else asyncio would log it
