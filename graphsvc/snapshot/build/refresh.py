"""Bringing a snapshot up to the store's revision, by reading only what changed where that is possible.

Changes to a large snapshot are kept as a delta until they are many. A small one merges them at once, so that it is
exactly what a fresh build would be.
"""

from typing import NamedTuple

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import positions_of
from graphsvc.snapshot.build import files
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.build.files import Layers, Saved
from graphsvc.snapshot.segment import Delta, Segment, make_segment, merge
from graphsvc_core.errors import StoreBusyError, StoreReplacedError
from graphsvc_core.schema import load_schema
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.protocol import Head, Store
from graphsvc_core.vocabulary import Term, load_vocabulary

_ATTEMPTS = 20


class Current(NamedTuple):
    """The store's head, and a snapshot of that very revision."""

    head: Head
    layers: Layers


class _Contents(NamedTuple):
    """What was read from the store: `base` with `delta` merged into it is the collection at `revision`."""

    revision: str
    base: Segment
    delta: Delta | None = None

    @classmethod
    def of(cls, layers: Layers) -> "_Contents":
        return cls(layers.saved.revision, layers.base.segment, layers.delta)

    def merged(self) -> Segment:
        return merge(self.base, self.delta) if self.delta else self.base


def current_snapshot(store: Store, held: Layers | None = None) -> Current:
    """Return a snapshot of one whole revision, and build one if need be. `held` is an older one that the caller has."""
    current = without_merging(store, held)
    if current and not current.layers.wants_merging:
        return current
    with files.building(store.cache_dir):
        current = _saved(store, held)  # another process may have built it meanwhile
        return current if current and not current.layers.wants_merging else _merged(store, held)


def without_merging(store: Store, held: Layers | None = None) -> Current | None:
    """Return the current snapshot if that is quick: the saved one, or that with a delta. Return `None` otherwise."""
    if current := _saved(store, held):
        return current
    outdated = files.listed(store.cache_dir)
    changes = store.changes_since(outdated[-1].revision) if outdated else None
    if changes is None or len(changes.documents) > scale.MOST_DELTA_PASSAGES:
        return None
    older = files.load(store.cache_dir, outdated[-1], held)
    if not older:
        return None
    most = older.base.limits.delta_passages
    if max(len(changes.documents), len(changes.entities) / 10) > most:
        return None
    head, contents = _caught_up(store, _Contents.of(older))
    if contents.base is not older.base.segment or not contents.delta or not _fits(contents.base, contents.delta, most):
        return None
    if head.revision == older.saved.revision:
        return Current(head, older)
    layers = Layers(store.cache_dir, Saved(head.revision, older.saved.base), older.base, contents.delta)
    _save(store, layers, outdated)
    return Current(head, layers)


def _saved(store: Store, held: Layers | None) -> Current | None:
    """Return the snapshot that is on disk for the store's revision, if there is one."""
    head = require_usable(require_head(store))
    for saved in files.listed(store.cache_dir):
        if saved.revision == head.revision and (layers := files.load(store.cache_dir, saved, held)):
            return Current(head, layers)
    return None


def _fits(base: Segment, delta: Delta, most: int) -> bool:
    """Whether a delta may be laid over the base: it is small, keeps the vocabulary, and leaves it large."""
    old = base.terms
    new = delta.segment.terms
    columns = [(old.key, new.key), (old.type.values, new.type.values), (old.aliases.values, new.aliases.values)]
    if delta.size > most or not all(np.array_equal(*pair) for pair in columns):
        return False
    replaced = positions_of(delta.documents, base.passages.document)
    left = len(base.passages.id) - len(replaced) + len(delta.segment.passages.id)
    return len(replaced) <= most and not base.needs_whole_vectors(left)


def _merged(store: Store, held: Layers | None) -> Current:
    """Build and save a snapshot with no delta. Only the changes since the latest saved one are read from the store."""
    folder = store.cache_dir
    outdated = files.listed(folder)  # one that another process saves from now on may be newer
    if outdated:  # loading checks the files, which may have been damaged since they were mapped
        held = next(filter(None, (files.load(folder, saved) for saved in reversed(outdated))), None)
    head, contents = _caught_up(store, _Contents.of(held) if held else None)
    segment = contents.merged()
    if segment.needs_whole_vectors(len(segment.passages.id)):  # it has shrunk
        head, contents = _caught_up(store, None)
        segment = contents.merged()
    earlier = (held.base, contents.delta) if held and contents.delta and contents.base is held.base.segment else None
    del contents  # which lets go of the whole vectors
    segment = segment.compacted()
    layers = Layers(folder, Saved(head.revision, head.revision), derive(segment, earlier))
    _save(store, layers, outdated)
    return Current(head, files.load(folder, layers.saved) or layers)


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


def _caught_up(store: Store, contents: _Contents | None) -> tuple[Head, _Contents]:
    """Read the store until what was read is all of one revision. `contents` are those of an earlier one."""
    for _ in range(_ATTEMPTS):
        try:
            with store.one_revision():  # only the reading, so that it fits between a job's commits
                head = require_usable(require_head(store))
                contents = _read(store, head, contents)
        except StoreReplacedError:
            contents = None
        except StoreBusyError:
            # Commits landed during the read. Whatever they touched is in the log after `head`, and is read again.
            continue
        else:
            return head, contents
    raise StoreBusyError(f"The collection {store.collection!r} changes faster than it can be read. Try again shortly.")


def _read(store: Store, head: Head, before: _Contents | None) -> _Contents:
    """Read what has changed since `before`; or everything, if the store's log does not reach back to that."""
    # A term with no alias finds nothing. These only make the names of the schema's types known.
    of_schema = (Term(type, type, ()) for type in load_schema(head.settings.schema).own_types)
    terms = (*load_vocabulary(store).terms, *of_schema)
    dimensions = head.settings.dimensions
    has_same_vectors = before and before.base.passages.vector.shape[1] == dimensions
    if before and has_same_vectors and (changes := store.changes_since(before.revision)):
        documents = store.documents(changes.documents)
        entities = store.entities(changes.entities)
        delta = Delta.of(
            changes, make_segment(documents, entities, store.synonyms(changes.entities), terms, dimensions)
        )
        return _Contents(head.revision, before.base, before.delta.followed_by(delta) if before.delta else delta)
    segment = make_segment(store.documents(), store.entities(), store.synonyms(), terms, dimensions)
    return _Contents(head.revision, segment)
