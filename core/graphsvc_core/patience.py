"""A job waits out a server's restart or rate limit. A search, for which someone is waiting, does not."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_job_ended: ContextVar[threading.Event | None] = ContextVar("job_ended", default=None)


@contextmanager
def patient() -> Iterator[None]:
    token = _job_ended.set(threading.Event())
    try:
        yield
    finally:
        _job_ended.reset(token)


def work_for_job(ended: threading.Event) -> None:
    """Make this thread patient until `ended` is set."""
    _job_ended.set(ended)


def is_patient() -> bool:
    return (ended := _job_ended.get()) is not None and not ended.is_set()


def pause(seconds: float) -> bool:
    """False if the job ended meanwhile."""
    if ended := _job_ended.get():
        return not ended.wait(seconds)
    time.sleep(seconds)
    return True
