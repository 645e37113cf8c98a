"""Blocking work, on a few threads with a bounded queue."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from graphsvc.api.runtime import metrics
from graphsvc_core.errors import OverloadedError

_T = TypeVar("_T")


class Lane:
    """For the event loop's thread. Each kind of work has a lane, so that a slow kind holds up no other."""

    def __init__(self, name: str, threads: int, most: int) -> None:
        self._name = name
        self._pool = ThreadPoolExecutor(threads, f"graphsvc-{name}")
        self._most = most
        self._count = 0
        self._gauge = metrics.WAITING.labels(name)

    @property
    def waiting(self) -> int:
        """The pieces of work that are queued or running."""
        return self._count

    async def run(self, work: Callable[[], _T]) -> _T:
        if self._count >= self._most:
            raise OverloadedError(f"The service has {self._most} such requests waiting. Try again shortly.")
        queued = time.perf_counter()

        def timed() -> _T:
            if self._name == "encode":
                metrics.observe_stage("queue", time.perf_counter() - queued)
            return work()

        self._add(1)
        try:
            return await asyncio.wrap_future(self._pool.submit(copy_context().run, timed))
        finally:
            self._add(-1)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _add(self, count: int) -> None:
        self._count += count
        self._gauge.set(self._count)
