"""Bringing a snapshot up to the store's revision, by reading only what changed where that is possible."""

from graphsvc.search.snapshot import files
from graphsvc.search.snapshot.indexes import Snapshot, derive
from graphsvc.search.snapshot.segment import Segment, make_segment, merge
from graphsvc_core.errors import StoreBusyError, StoreReplacedError
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.protocol import Head, Store
from graphsvc_core.vocabulary import load_vocabulary

_ATTEMPTS = 20


def current_snapshot(store: Store, held: tuple[str, Snapshot] | None = None) -> tuple[Head, Snapshot]:
    """A snapshot of one whole revision. `held` is an older one that the caller has, with its revision."""
    outdated = files.saved_revisions(store.cache_dir)  # one that another process saves from now on may be newer
    head = require_usable(require_head(store))
    if snapshot := files.load(store.cache_dir, head.revision):
        return head, snapshot
    for revision in () if held else outdated:
        if older := files.load(store.cache_dir, revision):
            held = revision, older
    base = (held[0], held[1].segment) if held else None
    for _ in range(_ATTEMPTS):
        try:
            with store.one_revision():
                head = require_usable(require_head(store))
                base = head.revision, _read(store, head, base)
        except StoreReplacedError:
            base = None
            continue
        except StoreBusyError:
            # Commits landed during the read. Whatever they touched is in the log after `head`, and is read again.
            continue
        snapshot = derive(base[1])
        files.save(store.cache_dir, head.revision, snapshot, outdated)
        return head, files.load(store.cache_dir, head.revision) or snapshot
    raise StoreBusyError(f"The collection {store.collection!r} changes faster than it can be read. Try again shortly.")


def _read(store: Store, head: Head, base: tuple[str, Segment] | None) -> Segment:
    terms, dimensions = load_vocabulary(store).terms, head.settings.dimensions
    changes = store.changes_since(base[0]) if base and base[1].passages.vector.shape[1] == dimensions else None
    if base is None or changes is None:
        return make_segment(store.documents(), store.entities(), store.synonyms(), terms, dimensions)
    documents, entities = changes.documents, changes.entities
    delta = make_segment(
        store.documents(documents), store.entities(entities), store.synonyms(entities), terms, dimensions
    )
    return merge(base[1], changes, delta)
