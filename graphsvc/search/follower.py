"""Keeping a searcher at the store's revision."""

import logging
import threading
import time
from functools import cache, partial

from graphsvc.search.coverage.guarantees import Guarantees
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.networks import default_ranker
from graphsvc.search.revision import Equipment, Searcher
from graphsvc.search.routing.choice import Routing
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.errors import StoreBusyError, StoreUnavailableError, UnfinishedCopyError, UnfinishedRebuildError
from graphsvc_core.models.encoders.loading import stored_encoder
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Head, Store

_OUTAGE_SECONDS = 10.0  # between attempts, while the store cannot be read

log = logging.getLogger("graphsvc")


class Follower:
    """A search that is running keeps the searcher it began with, so it sees one revision."""

    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        self._store = store
        self._settings = settings
        self._progress = progress
        self._current: tuple[str, Searcher] | None = None
        self._trusted_until = 0.0
        self._lock = threading.Lock()

    def current(self) -> tuple[str, Searcher]:
        """The store's revision, and a searcher for it."""
        with self._lock:
            if self._current is None or time.monotonic() >= self._trusted_until:
                asked, pause = time.monotonic(), self._store.poll_seconds
                try:
                    if self._current is None or self._current[0] != require_head(self._store).revision:
                        self._current = self._open()
                except (StoreBusyError, StoreUnavailableError, UnfinishedCopyError, UnfinishedRebuildError) as error:
                    if self._current is None:
                        raise
                    log.warning("Still searching revision %s. %s", self._current[0], error)
                    asked, pause = time.monotonic(), _OUTAGE_SECONDS
                self._trusted_until = asked + pause
            return self._current

    def expire(self) -> None:
        """Make the next search ask the store, as after a write by this process."""
        with self._lock:
            self._trusted_until = 0.0

    def forget(self) -> None:
        """Let go of the snapshot, whose files have been erased."""
        with self._lock:
            self._current = None

    def close(self) -> None:
        """It has nothing running."""

    def _open(self) -> tuple[str, Searcher]:
        held = (self._current[0], self._current[1].snapshot) if self._current else None
        return self._searcher(*current_snapshot(self._store, held))

    def _searcher(self, head: Head, snapshot: Snapshot) -> tuple[str, Searcher]:
        encoder = cache(partial(stored_encoder, head.settings, self._settings))
        artifacts, tuning = self._store.artifacts(), Tuning()  # now, for a search must outlast its store
        routing = Routing(artifacts, self._settings)
        guarantees = Guarantees(artifacts, snapshot, head.settings, tuning, routing)
        equipment = Equipment(
            encoder, self._store.cache_dir, self._progress, tuning, default_ranker(), routing, guarantees
        )
        return head.revision, Searcher(snapshot, equipment)
