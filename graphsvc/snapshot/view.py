"""What a reader may see of one snapshot: all of it, or what a filter, a key or a deletion leaves.

Each of those is a flag for every passage, as in Lucene's bitset of live documents. narrowing.py applies the flags.
"""

import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from typing import Any, TypeVar

import numpy as np
from cachetools import Cache, LRUCache, cached

from graphsvc.options.filters import Condition
from graphsvc.snapshot.arrays import Array, positions_of
from graphsvc.snapshot.bearers import with_bearers
from graphsvc.snapshot.build.entities import voted_types
from graphsvc.snapshot.graph import Graph, LinkWeights, weighed
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.changes import LOST_VALUE, keys_of
from graphsvc.snapshot.metadata.index import MetadataIndex
from graphsvc.snapshot.narrowing import masked, recounted
from graphsvc.snapshot.phrases import word_hashes
from graphsvc.snapshot.scoping import scoped
from graphsvc_core.lazy import lazy
from graphsvc_core.models.encoders.encoder import Encoder
from graphsvc_core.models.encoders.profiles import EncoderProfile

_KEPT_FILTERS = 8
_KEPT_RECOUNTS = 2  # of a large snapshot, each of which has its own links
# Scopes are kept until their snapshots have so many passages: four times the collection's, and at least the second.
_KEPT_SCOPES = 4
_KEPT_SCOPE_PASSAGES = 200_000
_LEAST_SCOPE = 200  # the passages that a smaller scope counts as

_T = TypeVar("_T")


class View:
    """A snapshot, and all that is derived from it, each part on first use. It is safe to share between threads.

    A filter on a large snapshot only masks passages. That is enough for a search; whatever else reads the graph's
    counts must take the view's `exact` form.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        encoder: Callable[[], Encoder],
        default_encoder: Callable[[], Encoder],
        profile: EncoderProfile,
        weights: LinkWeights,
    ) -> None:
        self.snapshot = snapshot
        self.encoder = encoder
        self.default_encoder = default_encoder  # by whose vector a question's kind is told
        self.profile = profile
        self.is_filtered = False
        self._weights = weights
        # Of a view that is a part of another.
        self._whole: View | None = None
        self._ready_graph: Graph | None = None
        self._is_masked = False
        self._relabelled: Mapping[str, Set[str]] = {}

        scope_room = max(_KEPT_SCOPES * snapshot.passage_count, _KEPT_SCOPE_PASSAGES)
        making = threading.Condition()
        self._filters = _MadeOnce(LRUCache(_KEPT_FILTERS), making)
        self._recounts = _MadeOnce(LRUCache(_KEPT_RECOUNTS), making)
        self._scopes = _MadeOnce(LRUCache(scope_room, _size_of_scope), making)
        self._derived = _MadeOnce({}, making)

    @property
    def whole(self) -> "View":
        """The view that this one is a part of; or itself."""
        return self._whole or self

    @lazy
    def graph(self) -> Graph:
        return self._ready_graph or weighed(self.snapshot, self._weights, self.profile)

    @lazy
    def metadata(self) -> MetadataIndex:
        return self._whole.metadata if self._whole else MetadataIndex(self.snapshot)

    def derived(self, make: Callable[..., _T], *arguments: object) -> _T:
        """Return `make(view, *arguments)`, which is called once for this view.

        Its result must not refer to the view.
        """
        return self._derived.get(make, lambda: make(self, *arguments))

    def filtered(self, conditions: Sequence[Condition]) -> "View":
        """Return the view of the documents that meet `conditions`."""
        if not conditions:
            return self
        part = self._filters.get(repr(conditions), lambda: self._narrowed(self.passing(conditions), is_filtered=True))
        return part or self

    def exact(self) -> "View":
        """Return this view with the counts of its own passages, which a masked one lacks."""
        return self.pruned() if self._is_masked else self

    def pruned(self) -> "View":
        """Return this view without any link or fact of a passage that it hides, or that a delta has replaced."""
        snapshot = self.snapshot
        is_recounted = snapshot is not self.whole.snapshot and not self._is_masked
        if is_recounted or len(snapshot.searched) == snapshot.passage_count:
            return self
        return self.whole._recounts.get(
            np.packbits(snapshot.allowed).tobytes(),
            lambda: self._part(recounted(self.whole.snapshot, snapshot.allowed), self.is_filtered),
        )

    @lazy
    def types(self) -> Array:
        """By entity: the code of the type that its mentions in this view vote for."""
        snapshot = self.snapshot
        if self._whole is None:
            return snapshot.types
        return voted_types(snapshot.segment, snapshot.searched, np.arange(snapshot.entity_count))

    def with_bearers(self) -> "View":
        """Return this view as it is shown: exact, and with each short name that has one bearer as that entity."""
        return self._with_bearers or self.exact()

    @lazy
    def _with_bearers(self) -> "View | None":
        pruned = self.pruned()
        snapshot = with_bearers(pruned.snapshot, pruned.types)
        return None if snapshot is pruned.snapshot else self._part(snapshot, self.is_filtered)

    def scope(self, conditions: Sequence[Condition]) -> "View":
        """Return the documents that meet `conditions` as a whole of their own, with no trace of the others."""

        def make() -> View:
            # The snapshot still has a value that was since unset, and the fact that was made from it.
            passing = self.passing(conditions, unchanged=[LOST_VALUE])
            return View(
                scoped(self.whole.snapshot, passing), self.encoder, self.default_encoder, self.profile, self._weights
            )

        return self._scopes.get(repr(conditions), make)

    def outdated(self, gone: Collection[str], relabelled: Mapping[str, Set[str]]) -> "View":
        """Return this view without the documents that are `gone`: deleted since the snapshot was made.

        `relabelled` has the keys that have changed since, by document. Such a document passes no filter on those keys.
        """
        left = self.snapshot.allowed.copy()
        left[self._passages_of(gone)] = False
        view = self._narrowed(left, is_filtered=False) or self._part(self.snapshot, False, self.graph)
        view._whole = self
        view._relabelled = relabelled
        return view

    def passing(self, conditions: Sequence[Condition], unchanged: Iterable[str] = ()) -> Array:
        """Flag each passage whose document meets `conditions`, and has not since changed in their keys or in
        `unchanged`.
        """
        keys = keys_of(conditions).union(unchanged)
        passing = np.asarray(self.metadata.passages(conditions) & self.snapshot.allowed)
        if doubtful := [id for id, changed in self._relabelled.items() if not keys.isdisjoint(changed)]:
            passing[self._passages_of(doubtful)] = False
        return passing

    def documents(self, conditions: Sequence[Condition]) -> Array:
        """Return the first passage of each document that meets `conditions`, in the order of their ids."""
        by_id = self.snapshot.by_id
        return np.asarray(by_id[self.passing(conditions).take(by_id)])

    def _passages_of(self, documents: Collection[str]) -> Array:
        return positions_of(word_hashes(documents), self.snapshot.segment.passages.document)

    def _narrowed(self, allowed: Array, *, is_filtered: bool) -> "View | None":
        """Return the view of the `allowed` passages, or `None` if that is all that this one has."""
        if np.count_nonzero(allowed) == len(self.snapshot.searched):
            return None
        whole = self.whole
        if not whole.snapshot.limits.masks_filters:
            return self._part(recounted(whole.snapshot, allowed), is_filtered)
        graph = masked(whole.graph, allowed)
        view = self._part(graph.snapshot, is_filtered, graph)
        view._is_masked = True
        return view

    def _part(self, snapshot: Snapshot, is_filtered: bool, graph: Graph | None = None) -> "View":
        view = View(snapshot, self.encoder, self.default_encoder, self.profile, self._weights)
        view._whole = self._whole or weakref.proxy(self)  # a cycle would keep a replaced snapshot in memory
        view._ready_graph = graph
        view.is_filtered = is_filtered
        return view


class _MadeOnce:
    """A cache in which threads that want the same missing value wait for the one that makes it."""

    def __init__(self, cache: Cache[Any, Any] | dict[Any, Any], making: threading.Condition) -> None:
        self._get = cached(cache, key=lambda key, _: key, condition=making)(lambda _, make: make())

    def get(self, key: object, make: Callable[[], _T]) -> _T:
        value: _T = self._get(key, make)
        return value


def _size_of_scope(view: View) -> int:
    return max(view.snapshot.passage_count, _LEAST_SCOPE)
