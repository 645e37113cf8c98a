"""Following a collection in the background, so that a search waits neither for the store nor for a snapshot."""

import logging
import threading
import time
from contextlib import suppress

from graphsvc.api.logs import event, log
from graphsvc.api.snapshotter import save_snapshot_apart
from graphsvc.search.follower import Follower
from graphsvc.search.searcher import Searcher
from graphsvc.search.snapshot.files import load, saved_revisions
from graphsvc_core.errors import GraphsvcError, NotFoundError
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.protocol import Store

_POLL_SECONDS = 0.25
_TRUST_SECONDS = 0.05  # a search looks for itself where that is quick, but not more often than this
# While a job goes on committing, snapshots are built for at most a fifth of the time.
_REST_FACTOR = 4
_RETRY_SECONDS = 5.0
_SMALL_PASSAGES = 2000  # whose snapshot is built sooner than a process starts


class Watcher(Follower):
    """Only the first search waits. A snapshot that another process has saved is taken at once."""

    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        super().__init__(store, settings, progress)
        self._closed = threading.Event()
        self._outdated = threading.Event()
        self._building = threading.Lock()
        self._started = False

    def current(self) -> tuple[str, Searcher]:
        if self._current and not self._store.poll_seconds and time.monotonic() >= self._trusted_until:
            self._trusted_until = time.monotonic() + _TRUST_SECONDS
            self.look()
        return self._current or self._first()

    def look(self) -> None:
        """Ask the store for its revision."""
        held = self._current
        try:
            revision = require_head(self._store).revision
            if held and revision != held[0]:
                if revision not in saved_revisions(self._store.cache_dir):
                    self._outdated.set()
                    return
                with self._lock:
                    if self._current is held:
                        self._current = self._prepared()
        except NotFoundError:
            self.forget()
        except GraphsvcError:
            pass  # searches go on with the revision that is held, and /readyz tells of the store

    def expire(self) -> None:
        """After a write by this process, which the next search must see."""
        if self._current:
            with suppress(GraphsvcError):
                self._build()

    def close(self) -> None:
        self._closed.set()
        self._outdated.set()

    def _first(self) -> tuple[str, Searcher]:
        with self._lock:
            self._current = self._current or self._prepared()
            for work in () if self._started else (self._keep_looking, self._keep_building):
                threading.Thread(target=work, name="graphsvc-watcher", daemon=True).start()
            self._started = True
            return self._current

    def _prepared(self) -> tuple[str, Searcher]:
        cache, head = self._store.cache_dir, None
        small = self._current and self._current[1].snapshot.passage_count < _SMALL_PASSAGES
        if not small and require_usable(require_head(self._store)).revision not in saved_revisions(cache):
            head = save_snapshot_apart(self._store.collection)
        saved = load(cache, head.revision) if head else None
        revision, searcher = self._searcher(head, saved) if head and saved else self._open()
        with suppress(GraphsvcError):  # a search that needs the encoder says what is wrong with it
            searcher.prepare()
        return revision, searcher

    def _build(self) -> None:
        with self._building:
            while (held := self._current) and held[0] != require_head(self._store).revision:
                built = self._prepared()
                with self._lock:
                    if self._current is held:  # else one was taken meanwhile, which may be newer or older
                        self._current = built
                        return

    def _keep_looking(self) -> None:
        while not self._closed.wait(max(self._store.poll_seconds, _POLL_SECONDS)):
            try:
                self.look()
            except Exception:
                log.exception("unexpected error")

    def _keep_building(self) -> None:
        while self._outdated.wait() and not self._closed.is_set():
            self._outdated.clear()
            started = time.monotonic()
            try:
                self._build()
                self._rest(_REST_FACTOR * (time.monotonic() - started))
            except GraphsvcError as error:
                event("snapshot not updated", logging.WARNING, code=error.code, message=str(error))
                self._closed.wait(_RETRY_SECONDS)
            except Exception:
                log.exception("unexpected error")
                self._closed.wait(_RETRY_SECONDS)

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until and self._store.is_being_written() and not self._closed.wait(_POLL_SECONDS):
            pass
