"""Timing the stages of a search, for whoever listens."""

import time
from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)


class stage:
    def __init__(self, name: str) -> None:
        self._name, self._started = name, time.perf_counter()

    def __enter__(self) -> None:
        """It began when it was made."""

    def __exit__(self, error: object, *_: object) -> None:
        if not error and (report := listener.get()):
            report(self._name, time.perf_counter() - self._started)
