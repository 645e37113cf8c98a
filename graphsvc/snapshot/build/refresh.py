"""Bringing a snapshot up to the store's revision, by reading only what changed where that is possible."""

from typing import NamedTuple

from graphsvc.snapshot import scale
from graphsvc.snapshot.build import files
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.build.former import Former
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.segment import Segment, compacted, make_segment, merge
from graphsvc_core.errors import StoreBusyError, StoreReplacedError
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.protocol import Changes, Head, Store
from graphsvc_core.vocabulary import load_vocabulary

_ATTEMPTS = 20
_CHANGED_SHARE = 0.25  # of the passages; past it, deriving everything again is quicker than patching


class _Reading(NamedTuple):
    """`base` with `deltas` merged into it, in turn, is the collection at `revision`."""

    revision: str
    base: Segment
    deltas: tuple[tuple[Changes, Segment], ...] = ()


def current_snapshot(store: Store, held: tuple[str, Snapshot] | None = None) -> tuple[Head, Snapshot]:
    """A snapshot of one whole revision. `held` is an older one that the caller has, with its revision."""
    if saved := _saved(store):
        return saved
    with files.building(store.cache_dir):
        return _saved(store) or _built(store, held)


def _saved(store: Store) -> tuple[Head, Snapshot] | None:
    head = require_usable(require_head(store))
    snapshot = files.load(store.cache_dir, head.revision)
    return (head, snapshot) if snapshot else None


def _built(store: Store, held: tuple[str, Snapshot] | None) -> tuple[Head, Snapshot]:
    outdated = files.saved_revisions(store.cache_dir)  # one that another process saves from now on may be newer
    held = None if outdated else held  # loading checks the file, which may have been damaged since it was mapped
    for revision in outdated:
        if older := files.load(store.cache_dir, revision):
            held = revision, older
    reading = _Reading(held[0], held[1].segment) if held else None
    for _ in range(_ATTEMPTS):
        try:
            with store.one_revision():  # only the reading, so that it fits between a job's commits
                head = require_usable(require_head(store))
                reading = _read(store, head, reading)
        except StoreReplacedError:
            reading = None
            continue
        except StoreBusyError:
            # Commits landed during the read. Whatever they touched is in the log after `head`, and is read again.
            continue
        segment, changes = _merged(reading)
        patchable, reading = held and reading.base is held[1].segment, None  # which lets go of the whole vectors
        if segment.is_compact and len(segment.passages.id) < scale.EXACT_PASSAGES:
            continue  # it has shrunk, and needs whole vectors again
        segment = compacted(segment)
        former = Former(held[1], segment, changes) if held and patchable else None
        if former and len(former.fresh_passages) > _CHANGED_SHARE * len(former.passages):
            former = None
        snapshot = derive(segment, former)
        files.save(store.cache_dir, head.revision, snapshot, outdated)
        return head, files.load(store.cache_dir, head.revision) or snapshot
    raise StoreBusyError(f"The collection {store.collection!r} changes faster than it can be read. Try again shortly.")


def _read(store: Store, head: Head, before: _Reading | None) -> _Reading:
    terms, dimensions = load_vocabulary(store).terms, head.settings.dimensions
    alike = before and before.base.passages.vector.shape[1] == dimensions
    if before and alike and (changes := store.changes_since(before.revision)):
        documents, entities = changes.documents, changes.entities
        delta = make_segment(
            store.documents(documents), store.entities(entities), store.synonyms(entities), terms, dimensions
        )
        return _Reading(head.revision, before.base, (*before.deltas, (changes, delta)))
    return _Reading(
        head.revision, make_segment(store.documents(), store.entities(), store.synonyms(), terms, dimensions)
    )


def _merged(reading: _Reading) -> tuple[Segment, Changes]:
    segment, every = reading.base, Changes.of([])
    for changes, delta in reading.deltas:
        segment = merge(segment, changes, delta)
        every = Changes(every.documents | changes.documents, every.entities | changes.entities)
    return segment, every
