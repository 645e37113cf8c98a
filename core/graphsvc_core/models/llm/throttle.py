"""How many requests an endpoint gets at once, and when."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from graphsvc_core.errors import LlmError


class Throttle:
    """A refusal pauses every worker and halves their number; each success brings a part of one back."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._running = 0
        self._paused_until = 0.0
        self._closed = False
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            while not self._closed:
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and self._running < int(self._allowed):
                    break
                self._changed.wait(pause if pause > 0 else None)
            if self._closed:
                raise LlmError("The job has stopped.")
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def succeeded(self) -> None:
        with self._changed:
            self._allowed = min(self._allowed + 1 / self._allowed, self._most)

    def refused(self, seconds: float) -> None:
        with self._changed:
            if time.monotonic() >= self._paused_until:  # the refusals of one burst count once
                self._allowed = max(self._allowed / 2, 1)
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
