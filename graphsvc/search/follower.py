"""Keeping up with the store's revision."""

import logging
import threading
import time

from graphsvc.search.revision import Revision, open_revision
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc_core.errors import StoreBusyError, StoreUnavailableError, UnfinishedCopyError, UnfinishedRebuildError
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store

_OUTAGE_SECONDS = 10.0  # between attempts, while the store cannot be read

log = logging.getLogger("graphsvc")


class Follower:
    """Gives the store's current revision. A search that is running keeps the revision that it began with."""

    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        self._store = store
        self._settings = settings
        self._progress = progress
        self._current: Revision | None = None
        self._trusted_until = 0.0
        self._lock = threading.Lock()

    def current(self) -> Revision:
        with self._lock:
            if self._current is None or time.monotonic() >= self._trusted_until:
                asked = time.monotonic()
                pause = self._store.poll_seconds
                try:
                    if self._current is None or self._current.id != require_head(self._store).revision:
                        self._current = self._open()
                except (StoreBusyError, StoreUnavailableError, UnfinishedCopyError, UnfinishedRebuildError) as error:
                    if self._current is None:
                        raise
                    log.warning("Still searching revision %s. %s", self._current.id, error)
                    asked = time.monotonic()
                    pause = _OUTAGE_SECONDS
                self._trusted_until = asked + pause
            return self._current

    def expire(self) -> None:
        """Make the next search ask the store, as after a write by this process."""
        with self._lock:
            self._trusted_until = 0.0

    def look(self) -> None:
        """Have the next search see what another process has just written."""
        self.expire()

    def forget(self) -> None:
        """Let go of the snapshot, whose files have been erased."""
        with self._lock:
            self._current = None

    def close(self) -> None:
        """Stop what runs in the background. Only the service's subclass has any such thing."""

    def _open(self) -> Revision:
        held = self._current.layers if self._current else None
        return open_revision(self._store, *current_snapshot(self._store, held), self._settings, self._progress)
