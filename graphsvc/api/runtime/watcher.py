"""Following a collection in the background, so that a search does not wait for a snapshot."""

import logging
import threading
import time
from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace

from graphsvc.api.runtime.logs import event, log
from graphsvc.api.runtime.snapshotter import save_snapshot_apart
from graphsvc.options.search import SearchOptions
from graphsvc.search.follower import Follower
from graphsvc.search.pipeline import choose_route, prepare
from graphsvc.search.revision import Revision, open_revision
from graphsvc.snapshot.build.files import listed, load
from graphsvc.snapshot.build.refresh import Current, without_merging
from graphsvc.snapshot.metadata.changes import changed_since
from graphsvc_core.errors import GraphsvcError, NotFoundError
from graphsvc_core.lazy import lazy
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store

_POLL_SECONDS = 0.25
_WAIT_SECONDS = 1.0  # of a search, for a look at a store that is slow
# While a job goes on committing, snapshots are built for at most a fifth of the time.
_REST_FACTOR = 4
_RETRY_SECONDS = 5.0
_CLOSING_SECONDS = 2.0
_SMALL_PASSAGES = 2000  # whose snapshot is built sooner than a process starts


@dataclass
class _Shown:
    """A revision, less the documents that were `gone` by the later revision `seen`, and with those `relabelled`."""

    base: Revision
    seen: str
    gone: Set[str] = frozenset()
    relabelled: Mapping[str, Set[str]] = field(default_factory=dict)

    @lazy
    def revision(self) -> Revision:
        if not (self.gone or self.relabelled):
            return self.base
        return replace(self.base, view=self.base.view.outdated(self.gone, self.relabelled))


class Watcher(Follower):
    """Only the first search waits for a snapshot.

    Until a later one is ready, what was deleted is left out, and no document passes a filter by metadata that it lost.
    """

    def __init__(self, store: Store, settings: Settings, progress: Progress) -> None:
        super().__init__(store, settings, progress)
        self._shown: _Shown | None = None
        self._closed = threading.Event()
        self._outdated = threading.Event()
        self._merging = threading.Lock()
        self._building = threading.Lock()
        self._looked = threading.Condition()
        self._is_down = self._is_behind = False
        self._threads: list[threading.Thread] = []

    def current(self) -> Revision:
        if self._shown and not self._store.poll_seconds:
            self.look()
        elif self._shown and (asked := time.monotonic()) >= self._trusted_until:
            with self._looked:
                while not self._looked.wait_for(lambda: self._is_down or asked < self._trusted_until, _WAIT_SECONDS):
                    self._is_down = not self._is_behind  # what is known to have changed is waited for
        return (self._shown or self._first()).revision

    def look(self) -> None:
        """Ask the store for its revision, and take a snapshot that another process has saved."""
        revision = self._note_losses()
        if revision and (held := self._current) and revision != held.id:
            is_saved = any(saved.revision == revision for saved in listed(self._store.cache_dir))
            if held.layers.base.limits.waits_for_disk or not is_saved:
                self._outdated.set()
                return
            with suppress(GraphsvcError), self._lock:
                if self._current is held:
                    self._show(self._prepared())

    def forget(self) -> None:
        with self._lock:
            self._current = self._shown = None

    def expire(self) -> None:
        """After a write by this process, which the next search must see."""
        if self._current:
            with suppress(GraphsvcError):
                self._build()

    def close(self) -> None:
        """Waits for a look that is under way, because a store's connection cannot be closed while it is in use."""
        self._closed.set()
        self._outdated.set()
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)

    def _note_losses(self) -> str | None:
        """Returns the store's revision. While that cannot be had, searches go on, and /readyz tells of the store."""
        asked = time.monotonic()
        revision = None
        try:
            while shown := self._shown:
                revision = require_head(self._store).revision
                self._is_behind = revision != shown.seen
                if (later := self._caught_up(shown, revision)) is None:
                    self.forget()  # the log no longer says what was deleted
                with self._looked:
                    if self._shown is shown:
                        self._shown = later
                        break
        except NotFoundError:
            self.forget()
        except GraphsvcError:
            revision = None
        with self._looked:
            self._is_down = revision is None
            self._is_behind = False
            self._trusted_until = max(self._trusted_until, asked + self._store.poll_seconds)
            self._looked.notify_all()
        return revision

    def _caught_up(self, shown: _Shown, revision: str) -> _Shown | None:
        if shown.seen == revision:
            return shown
        if (changes := self._store.changes_since(shown.seen)) is None:
            return None
        snapshot = shown.base.view.snapshot
        now = {own.id: own for own in self._store.described(changes.documents)}
        gone = changes.removed
        relabelled = {id: keys for id, document in now.items() if (keys := changed_since(snapshot, document))}
        if not gone <= shown.gone or not relabelled.items() <= shown.relabelled.items():
            return _Shown(shown.base, revision, shown.gone | gone, {**shown.relabelled, **relabelled})
        shown.seen = revision
        return shown

    def _show(self, base: Revision) -> _Shown:
        """The caller holds the lock. Documents may have been deleted while `base` was being prepared."""
        while True:
            earlier = self._shown
            fresh = _Shown(base, base.id)
            shown = self._caught_up(fresh, require_head(self._store).revision)
            shown = shown or (replace(earlier, base=base) if earlier else fresh)
            with self._looked:
                if self._shown is earlier:
                    self._current = base
                    self._shown = shown
                    return shown

    def _first(self) -> _Shown:
        with self._lock:
            shown = self._shown or self._show(self._prepared())
            for work in () if self._threads else (self._keep_looking, self._keep_building):
                (thread := threading.Thread(target=work, name="graphsvc-watcher", daemon=True)).start()
                self._threads.append(thread)
            return shown

    def _prepared(self) -> Revision:
        held = self._current.layers if self._current else None
        found = without_merging(self._store, held)
        if not found and not (held and held.base.passage_count < _SMALL_PASSAGES):
            head = save_snapshot_apart(self._store.collection)
            saved = (
                load(self._store.cache_dir, own)
                for own in listed(self._store.cache_dir)
                if head and own.revision == head.revision
            )
            found = next((Current(head, layers) for layers in saved if head and layers), None)
        revision = open_revision(self._store, *found, self._settings, self._progress) if found else self._open()
        if revision.layers.wants_merging and self._merging.acquire(blocking=False):
            threading.Thread(target=self._merge, name="graphsvc-watcher", daemon=True).start()
        with suppress(GraphsvcError):  # a search that needs the encoder says what is wrong with it
            choose_route(prepare(lambda: revision, "Ready?", SearchOptions()))  # loads all but the judge
        return revision

    def _build(self) -> None:
        with self._building:
            while (held := self._current) and held.id != require_head(self._store).revision:
                built = self._prepared()
                with self._lock:
                    if self._current is held:  # else one was taken meanwhile, which may be newer or older
                        self._show(built)
                        return

    def _keep_looking(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            try:
                if (revision := self._note_losses()) and (held := self._current) and revision != held.id:
                    self._outdated.set()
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

    def _merge(self) -> None:
        """Meanwhile, changes are still laid over the former base. The next one after it is laid over the new."""
        try:
            if not save_snapshot_apart(self._store.collection):
                self._closed.wait(_RETRY_SECONDS)
        finally:
            self._merging.release()

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until and self._store.is_being_written() and not self._closed.wait(_POLL_SECONDS):
            pass
