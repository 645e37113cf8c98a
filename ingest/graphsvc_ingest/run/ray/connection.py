"""Joining a Ray cluster for the length of a job."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from urllib.parse import urlsplit

from graphsvc_core.errors import ClusterError, UsageError

_CONNECT_SECONDS = 5  # Ray itself tries a dead address for minutes


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the caller's program has made is used as it is, and left open."""
    if address != "auto":
        _require_listening(address)
    if not find_spec("ray"):
        raise UsageError("--ray needs the extra `ray` (pip install '.[ray]' in the clone), here and on every node.")
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # else every Ray Data actor prints a false alarm
    import ray

    own = not ray.is_initialized()
    try:
        if own:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise ClusterError(f"The Ray cluster at {address} cannot be joined: {cause_of(error)}") from error
    try:
        yield
    finally:
        if own:
            ray.shutdown()


def cause_of(error: Exception) -> str:
    """Ray's messages hold whole tracebacks, which end with the cause."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return lines[-1][:300] if lines else type(error).__name__


def _require_listening(address: str) -> None:
    try:
        parts = urlsplit(f"//{address}")
        host = parts.hostname
        port = parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise UsageError(
            f"--ray takes HOST:PORT of the cluster's head, or auto, not {address!r}. "
            "Run it on a node of the cluster: Ray Data does not work through ray:// addresses."
        )
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise ClusterError(f"No Ray cluster answers at {address} ({error}). Check `ray status`.") from error
