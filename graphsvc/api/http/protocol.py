"""Dropping connections that stall before a request's body, or while its answer is sent. The gate times the body."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from graphsvc.api.http.responses import encoded
from graphsvc_core.errors import UsageError

HEADER_SECONDS = 10.0
SEND_SECONDS = 60.0
MAX_CONNECTIONS = 500  # of one worker: half of the descriptors that a process is usually allowed


class TimedProtocol(HttpToolsProtocol):
    _reading: asyncio.TimerHandle | None = None
    _writing: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_headers()
        if len(self.connections) > MAX_CONNECTIONS:
            waiting = [(c._reading.when(), c) for c in self.connections if isinstance(c, TimedProtocol) and c._reading]
            min(waiting, key=lambda pair: pair[0])[1]._drop()

    def data_received(self, data: bytes) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self._await_headers()
        super().data_received(data)

    def on_headers_complete(self) -> None:
        self._stop_reading_timer()
        super().on_headers_complete()

    def send_400_response(self, msg: str) -> None:
        """In the shape of every other error."""
        body = encoded(UsageError("The request is not HTTP, or its address is longer than 64 KB.").to_dict())
        head = b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: %d"
        self.transport.write(head % len(body) + b"\r\n\r\n" + body)
        self.transport.close()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._writing = self.loop.call_later(SEND_SECONDS, self._drop)

    def resume_writing(self) -> None:
        if self._writing:
            self._writing.cancel()
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_reading_timer()
        if self._writing:
            self._writing.cancel()
        super().connection_lost(exc)

    def _await_headers(self) -> None:
        self._reading = self._reading or self.loop.call_later(HEADER_SECONDS, self._drop)

    def _stop_reading_timer(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._reading = None

    def _drop(self) -> None:
        self._stop_reading_timer()
        self.transport.abort()
