"""Timing the stages of a search, for whoever listens."""

import time
from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float], None] | None] = ContextVar("listener", default=None)


class stage:
    """`with stage("walk"):` reports how long its block took. It is a class because that is quicker than a generator."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._started = 0.0

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, error: object, *_: object) -> None:
        if not error and (report := listener.get()):
            report(self._name, time.perf_counter() - self._started)
