"""Starting the service: what must hold before it listens, and its processes."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import uvicorn
from uvicorn.supervisors import Multiprocess

from graphsvc import kernels
from graphsvc.answer.readers.choice import local_reader
from graphsvc.api.http.keys import Keys
from graphsvc.api.http.protocol import TimedProtocol
from graphsvc.api.runtime.logs import LOG_CONFIG
from graphsvc.own_keys import published, store_key
from graphsvc_core.errors import GraphsvcError, StoreUnavailableError, UnfinishedCopyError, UsageError
from graphsvc_core.loopback import is_loopback
from graphsvc_core.settings import Settings
from graphsvc_core.stores import open_store

_GRACE_SECONDS = 20  # for requests that are under way at shutdown
_BACKLOG = 128  # asyncio accepts this many connections at once, before any can be dropped


class Started(NamedTuple):
    """`link` opens the page. It holds the key if graphsvc made one, which is then also in `key_file`."""

    url: str
    link: str
    key_file: str | None = None


def run_server(
    settings: Settings, host: str, port: int, workers: int, announce: Callable[[Started], None], *, no_auth: bool
) -> None:
    has_keys = bool(Keys(settings))
    if has_keys and no_auth:
        raise UsageError("--no-auth was given, but keys are set. Drop one or the other.")
    if not (has_keys or no_auth or is_loopback(host)):
        raise UsageError(
            f"Serving on {host or 'every address'} would let others read and change the documents. "
            "Set GRAPHSVC_API_KEY or, behind a proxy that checks who calls, add --no-auth."
        )
    # A wrong password or a damaged store is reported now. A server that is down may come back.
    with closing(open_store(settings)) as store, suppress(StoreUnavailableError, UnfinishedCopyError):
        store.head()
    if settings.tokens or settings.token_count:
        local_reader(settings)  # tokens that do not suit the reader are refused now, and not at each question
    kernels.load()  # before it listens, and once for all workers
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        # The workers and the indexer are new processes, which read their settings for themselves.
        os.environ.update(GRAPHSVC_STORE=settings.store, GRAPHSVC_COLLECTION=settings.collection_name)
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="graphsvc-"))
        config = uvicorn.Config(
            "graphsvc.api.http.app:create_app",
            factory=True,
            workers=workers,
            http=TimedProtocol,
            backlog=_BACKLOG,
            ws="none",
            proxy_headers=False,
            lifespan="on",
            log_config=LOG_CONFIG,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        url = f"http://{f'[{host}]' if ':' in host else host or '0.0.0.0'}:{listener.getsockname()[1]}"
        started = Started(url, f"{url}/")
        if not (has_keys or no_auth):
            key, path = _own_key(settings, listener, stack)
            os.environ["GRAPHSVC_API_KEY"] = key
            started = Started(url, f"{url}/#key={key}", str(path))
        if workers > 1:
            announce(started)
            Multiprocess(config, sockets=[listener]).run()
        else:
            _Announcing(config, partial(announce, started)).run([listener])


class _Announcing(uvicorn.Server):
    """It gives its link only once it can answer."""

    def __init__(self, config: uvicorn.Config, announce: Callable[[], None]) -> None:
        super().__init__(config)
        self._announce = announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._announce()


def _own_key(settings: Settings, listener: socket.socket, stack: ExitStack) -> tuple[str, Path]:
    try:
        key, path = store_key(settings.store if settings.is_neo4j else str(Path(settings.store).expanduser().resolve()))
        stack.enter_context(published(listener.getsockname()[0], listener.getsockname()[1], key))
    except OSError as error:
        raise GraphsvcError(
            f"A key cannot be kept at {error.filename} ({error.strerror}). Set GRAPHSVC_API_KEY or XDG_STATE_HOME."
        ) from None
    return key, path


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise GraphsvcError(f"Cannot listen on {host}, port {port} ({cause}). Check --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer may wait 40 ms for an ACK
    return listener
