"""Bringing a snapshot up to the store's revision, by reading only what changed where that is possible.

Changes to a large snapshot are kept as a delta until they are many. A small one merges them at once, so that it is
exactly what a fresh build would be.
"""

from typing import NamedTuple

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import matching
from graphsvc.snapshot.build import files
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.build.files import Layers, Saved
from graphsvc.snapshot.build.former import Former
from graphsvc.snapshot.segment import Delta, Segment, compacted, make_segment, merge
from graphsvc_core.errors import StoreBusyError, StoreReplacedError
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.protocol import Head, Store
from graphsvc_core.vocabulary import load_vocabulary

_ATTEMPTS = 20
_CHANGED_SHARE = 0.25  # of the passages; past it, deriving everything again is quicker than patching


class _Reading(NamedTuple):
    """`base` with `delta` merged into it is the collection at `revision`."""

    revision: str
    base: Segment
    delta: Delta | None = None

    def segment(self) -> Segment:
        return merge(self.base, self.delta) if self.delta else self.base


def current_snapshot(store: Store, held: Layers | None = None) -> tuple[Head, Layers]:
    """A snapshot of one whole revision. `held` is an older one that the caller has."""
    if (found := laid_over(store, held)) and not found[1].wants_merging:
        return found
    with files.building(store.cache_dir):
        found = _saved(store, held)
        return found if found and not found[1].wants_merging else _merged(store, held)


def laid_over(store: Store, held: Layers | None = None) -> tuple[Head, Layers] | None:
    """The same where that takes no merge, and so only a moment."""
    if found := _saved(store, held):
        return found
    outdated = files.listed(store.cache_dir)
    if not outdated or (changes := store.changes_since(outdated[-1].revision)) is None:
        return None
    if len(changes.documents) > scale.MOST_DELTA_PASSAGES or not (
        older := files.load(store.cache_dir, outdated[-1], held)
    ):
        return None
    most = scale.MOST_DELTA_PASSAGES if older.base.is_large else 0
    if max(len(changes.documents), len(changes.entities) / 10) > most:
        return None
    head, reading = _caught_up(store, _Reading(older.saved.revision, older.base.segment, older.delta))
    if reading.base is not older.base.segment or not (delta := reading.delta) or not _fits(reading.base, delta, most):
        return None
    if head.revision == older.saved.revision:
        return head, older
    layers = Layers(store.cache_dir, Saved(head.revision, older.saved.base), older.base, delta)
    _save(store, layers, outdated)
    return head, layers


def _saved(store: Store, held: Layers | None) -> tuple[Head, Layers] | None:
    head = require_usable(require_head(store))
    fitting = (own for own in files.listed(store.cache_dir) if own.revision == head.revision)
    layers = next(filter(None, (files.load(store.cache_dir, own, held) for own in fitting)), None)
    return (head, layers) if layers else None


def _fits(base: Segment, delta: Delta, most: int) -> bool:
    """Not if the vocabulary has changed, or the collection is no longer large."""
    terms = ((own.key, own.type.values, own.aliases.values) for own in (base.terms, delta.segment.terms))
    if delta.size > most or not all(map(np.array_equal, *terms)):
        return False
    dead = len(matching(base.passages.document, delta.documents)[0])
    left = len(base.passages.id) - dead + len(delta.segment.passages.id)
    return not base.is_compact or (left >= scale.EXACT_PASSAGES and dead <= most)


def _merged(store: Store, held: Layers | None) -> tuple[Head, Layers]:
    folder = store.cache_dir
    outdated = files.listed(folder)  # one that another process saves from now on may be newer
    if outdated:  # loading checks the files, which may have been damaged since they were mapped
        held = next(filter(None, (files.load(folder, own) for own in reversed(outdated))), None)
    head, reading = _caught_up(store, _Reading(held.saved.revision, held.base.segment, held.delta) if held else None)
    if (segment := reading.segment()).is_compact and len(segment.passages.id) < scale.EXACT_PASSAGES:
        head, reading = _caught_up(store, None)  # it has shrunk, and needs whole vectors again
        segment = reading.segment()
    delta = reading.delta if held and reading.base is held.base.segment else None
    del reading  # which lets go of the whole vectors
    segment = compacted(segment)
    former = Former(held.base, segment, delta) if held and delta else None
    if former and len(former.fresh_passages) > _CHANGED_SHARE * len(former.passages):
        former = None
    layers = Layers(folder, Saved(head.revision, head.revision), derive(segment, former))
    _save(store, layers, outdated)
    return head, files.load(folder, layers.saved) or layers


def _save(store: Store, layers: Layers, outdated: list[Saved]) -> None:
    """Save the snapshot, unless a `compact` or a `drop` has overtaken it: it may hold text that those have erased.

    Both cut the store's log before they empty the cache. So a file that is written too late for them is caught here.
    """

    def is_in_log() -> bool:
        return store.identity() is not None and store.changes_since(layers.saved.revision) is not None

    if is_in_log():
        files.save(layers, outdated)
        if not is_in_log():
            layers.path.unlink(missing_ok=True)


def _caught_up(store: Store, reading: _Reading | None) -> tuple[Head, _Reading]:
    for _ in range(_ATTEMPTS):
        try:
            with store.one_revision():  # only the reading, so that it fits between a job's commits
                head = require_usable(require_head(store))
                reading = _read(store, head, reading)
        except StoreReplacedError:
            reading = None
        except StoreBusyError:
            # Commits landed during the read. Whatever they touched is in the log after `head`, and is read again.
            continue
        else:
            return head, reading
    raise StoreBusyError(f"The collection {store.collection!r} changes faster than it can be read. Try again shortly.")


def _read(store: Store, head: Head, before: _Reading | None) -> _Reading:
    terms, dimensions = load_vocabulary(store).terms, head.settings.dimensions
    alike = before and before.base.passages.vector.shape[1] == dimensions
    if before and alike and (changes := store.changes_since(before.revision)):
        documents, entities = changes.documents, changes.entities
        segment = make_segment(
            store.documents(documents), store.entities(entities), store.synonyms(entities), terms, dimensions
        )
        delta = Delta.of(changes, segment)
        return _Reading(head.revision, before.base, before.delta.followed_by(delta) if before.delta else delta)
    return _Reading(
        head.revision, make_segment(store.documents(), store.entities(), store.synonyms(), terms, dimensions)
    )
