"""Bringing a snapshot up to the store's revision, by reading only what changed where that is possible."""

from typing import NamedTuple

from graphsvc.search import scale
from graphsvc.search.snapshot import files
from graphsvc.search.snapshot.derivation import derive
from graphsvc.search.snapshot.former import Former
from graphsvc.search.snapshot.indexes import Snapshot
from graphsvc.search.snapshot.segment import Segment, compacted, make_segment, merge
from graphsvc_core.errors import StoreBusyError, StoreReplacedError
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.protocol import Changes, Head, Store
from graphsvc_core.vocabulary import load_vocabulary

_ATTEMPTS = 20
_CHANGED_SHARE = 0.25  # of the passages; past it, deriving everything again is quicker than patching


class _Reading(NamedTuple):
    """`changes` are those since the snapshot that it began with; `None` if it began with nothing."""

    revision: str
    segment: Segment
    changes: Changes | None


def current_snapshot(store: Store, held: tuple[str, Snapshot] | None = None) -> tuple[Head, Snapshot]:
    """A snapshot of one whole revision. `held` is an older one that the caller has, with its revision."""
    outdated = files.saved_revisions(store.cache_dir)  # one that another process saves from now on may be newer
    head = require_usable(require_head(store))
    if snapshot := files.load(store.cache_dir, head.revision):
        return head, snapshot
    for revision in () if held else outdated:
        if older := files.load(store.cache_dir, revision):
            held = revision, older
    base = _Reading(held[0], held[1].segment, Changes.of([])) if held else None
    for _ in range(_ATTEMPTS):
        try:
            with store.one_revision():
                head = require_usable(require_head(store))
                base = _read(store, head, base)
        except StoreReplacedError:
            base = None
            continue
        except StoreBusyError:
            # Commits landed during the read. Whatever they touched is in the log after `head`, and is read again.
            continue
        former = Former(held[1], base.segment, base.changes) if held and base.changes else None
        if former and len(former.fresh_passages) > _CHANGED_SHARE * len(former.passages):
            former = None
        snapshot = derive(base.segment, former)
        files.save(store.cache_dir, head.revision, snapshot, outdated)
        return head, files.load(store.cache_dir, head.revision) or snapshot
    raise StoreBusyError(f"The collection {store.collection!r} changes faster than it can be read. Try again shortly.")


def _read(store: Store, head: Head, base: _Reading | None) -> _Reading:
    terms, dimensions = load_vocabulary(store).terms, head.settings.dimensions
    if base and base.segment.passages.vector.shape[1] == dimensions and (changes := store.changes_since(base.revision)):
        documents, entities = changes.documents, changes.entities
        delta = make_segment(
            store.documents(documents), store.entities(entities), store.synonyms(entities), terms, dimensions
        )
        segment = compacted(merge(base.segment, changes, delta))
        if not segment.is_compact or len(segment.passages.id) >= scale.EXACT_PASSAGES:  # else it needs whole vectors
            since = base.changes and Changes(base.changes.documents | documents, base.changes.entities | entities)
            return _Reading(head.revision, segment, since)
    segment = make_segment(store.documents(), store.entities(), store.synonyms(), terms, dimensions)
    return _Reading(head.revision, compacted(segment), None)
