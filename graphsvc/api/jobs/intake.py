"""Receiving uploads: each goes to a nameless file as it arrives, and only one at a time is held in memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryFile

from starlette.requests import Request
from starlette.types import Message

from graphsvc_core.errors import OverloadedError

_CHUNK_BYTES = 1 << 20


class Intake:
    """For the event loop's thread."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._count = 0
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def received(self, request: Request) -> AsyncIterator[Request]:
        """The same request, once all of its body has come and it is its turn."""
        if self._count >= self._most:
            raise OverloadedError(f"The service is receiving {self._most} uploads. Try again shortly.")
        self._count += 1
        try:
            with TemporaryFile() as spool:
                async for chunk in request.stream():
                    spool.write(chunk)
                spool.seek(0)

                async def replay() -> Message:
                    chunk = spool.read(_CHUNK_BYTES)
                    await asyncio.sleep(0)  # lets searches through
                    return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

                async with self._turn:
                    yield Request(request.scope, replay)
        finally:
            self._count -= 1
