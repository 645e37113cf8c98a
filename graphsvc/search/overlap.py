"""Work on a second core, while the first encodes the question."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import TypeVar

from graphsvc_core.models.encoders.encoder import encoding_threads

_T = TypeVar("_T")


def alongside(encode: Callable[[], object], work: Callable[[], _T]) -> _T | None:
    """What `work` gives; `None`, with only `encode` done, where there is no other core."""
    started = None
    if threads := _threads(os.getpid()):
        with suppress(RuntimeError):  # the main thread has ended, and no other may be started
            started = threads.submit(work)
    encode()
    return started.result() if started else None


@cache
def _threads(process: int) -> ThreadPoolExecutor | None:
    """By `process`, because a forked one has none of its parent's threads."""
    return ThreadPoolExecutor(count, "graphsvc-question") if (count := encoding_threads()) > 1 else None
