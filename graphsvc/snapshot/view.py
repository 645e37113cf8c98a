"""What a search may see of one snapshot: all of it, or what a filter or a deletion leaves."""

import operator
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from typing import TypeVar

import numpy as np
from cachetools import LRUCache, cached

from graphsvc.options.filters import Condition
from graphsvc.snapshot.arrays import Array, matching
from graphsvc.snapshot.build.restriction import restricted
from graphsvc.snapshot.build.scoping import scoped
from graphsvc.snapshot.graph import Graph, LinkWeights, masked, weighed
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.changes import LOST_VALUE, keys_of
from graphsvc.snapshot.metadata.index import MetadataIndex
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.lazy import lazy
from graphsvc_core.models.encoders.encoder import Encoder

# Filters that are kept ready. A masked view holds a few flags for each link, and a restricted one its own links.
_KEPT, _KEPT_LARGE = 8, 2
# Scopes are kept until their snapshots have so many passages: four times the collection's, and at least this.
_KEPT_SCOPES, _KEPT_SCOPE_PASSAGES, _LEAST_SCOPE = 4, 200_000, 200

_T = TypeVar("_T")


class View:
    """Safe to share between threads. It owns all that is derived from its snapshot, each part made on first use.

    A view of part of a small snapshot is restricted. One of a large snapshot is only masked, which is enough for a
    search; whatever else reads the graph must take its `exact` form.
    """

    def __init__(self, snapshot: Snapshot, encoder: Callable[[], Encoder], weights: LinkWeights) -> None:
        self.snapshot = snapshot
        self.encoder = encoder
        self.is_filtered = self.is_masked = False
        self._weights = weights
        self._whole: View | None = None
        self._relabelled: Mapping[str, Set[str]] = {}
        # These are given the view at each call. A cycle would keep a replaced snapshot in memory.
        making, large = threading.Condition(), LRUCache[bytes, View](_KEPT_LARGE)
        self._kept = cached(LRUCache(_KEPT), lambda _, conditions: repr(conditions), condition=making)(View._passing)
        self._pruned = cached(large, lambda view: np.packbits(view.snapshot.allowed).tobytes(), condition=making)(
            View._prune
        )
        room = max(_KEPT_SCOPES * snapshot.passage_count, _KEPT_SCOPE_PASSAGES)
        scopes = LRUCache[str, View](room, lambda view: max(view.snapshot.passage_count, _LEAST_SCOPE))
        self._scopes = cached(scopes, lambda _, conditions: repr(conditions), condition=making)(View._scope)
        self._made = cached({}, lambda make, *_: make, condition=making)(operator.call)

    @property
    def whole(self) -> "View":
        return self._whole or self

    @lazy
    def graph(self) -> Graph:
        return weighed(self.snapshot, self._weights)

    @lazy
    def metadata(self) -> MetadataIndex:
        return self._whole.metadata if self._whole else MetadataIndex(self.snapshot)

    @property
    def exact(self) -> "View":
        return self.pruned if self.is_masked else self

    @property
    def pruned(self) -> "View":
        """Without the links and facts of the passages that cannot be searched, such as those that a delta replaces."""
        is_restricted = self.snapshot is not self.whole.snapshot and not self.is_masked
        if len(self.snapshot.searched) == self.snapshot.passage_count or is_restricted:
            return self
        return self.whole._pruned(self)

    def derived(self, make: Callable[..., _T], *arguments: object) -> _T:
        """`make(view, *arguments)`, made once. What it makes must not refer to the view."""
        made: _T = self._made(make, self, *arguments)
        return made

    def searching(self, conditions: Sequence[Condition]) -> "View":
        """The documents that meet `conditions`."""
        return (self._kept(self, conditions) if conditions else None) or self

    def filtered(self, conditions: Sequence[Condition]) -> "View":
        return self.searching(conditions).exact

    def scope(self, conditions: Sequence[Condition]) -> "View":
        """The same documents as a whole of their own, which has no trace of the others and no way to them."""
        return self._scopes(self, conditions)

    def passing(self, conditions: Sequence[Condition], unchanged: Iterable[str] = ()) -> Array:
        """A flag for each passage. Since the snapshot, it must not have changed in their keys, or in `unchanged`."""
        keys = keys_of(conditions).union(unchanged)
        passing = np.asarray(self.metadata.passages(conditions) & self.snapshot.allowed)
        if doubtful := [id for id, changed in self._relabelled.items() if not keys.isdisjoint(changed)]:
            passing[self._passages_of(doubtful)] = False
        return passing

    def documents(self, conditions: Sequence[Condition]) -> Array:
        """The first passage of each that meets `conditions`, in the order of their ids."""
        return np.asarray(self.snapshot.by_id[self.passing(conditions).take(self.snapshot.by_id)])

    def outdated(self, gone: Collection[str], relabelled: Mapping[str, Set[str]]) -> "View":
        """Less the documents that were deleted since the snapshot was made.

        Those whose metadata has changed since, in the keys that `relabelled` has for each, pass no filter on these.
        """
        left = self.snapshot.allowed.copy()
        left[self._passages_of(gone)] = False
        if (view := self._only(left, is_filtered=False)) is None:
            view = self._part(self.snapshot, is_filtered=False)
            vars(view)["graph"] = self.graph
        view._whole, view._relabelled = self, relabelled
        return view

    def _passages_of(self, documents: Collection[str]) -> Array:
        return matching(self.snapshot.segment.passages.document, word_hashes(documents))[0]

    def _scope(self, conditions: Sequence[Condition]) -> "View":
        # The snapshot still has a value that was since unset, and the fact that was made from it.
        passing = self.passing(conditions, [LOST_VALUE])
        return View(scoped(self.whole.snapshot, passing), self.encoder, self._weights)

    def _passing(self, conditions: Sequence[Condition]) -> "View | None":
        return self._only(self.passing(conditions), is_filtered=True)

    def _only(self, allowed: Array, *, is_filtered: bool) -> "View | None":
        """`None` if that is all of it."""
        if np.count_nonzero(allowed) == len(self.snapshot.searched):
            return None
        if not self.snapshot.segment.is_compact:
            return self._part(restricted(self.whole.snapshot, allowed), is_filtered)
        graph = masked(self.whole.graph, allowed)
        view = self._part(graph.snapshot, is_filtered)
        view.is_masked, vars(view)["graph"] = True, graph
        return view

    def _prune(self) -> "View":
        return self._part(restricted(self.whole.snapshot, self.snapshot.allowed), self.is_filtered)

    def _part(self, snapshot: Snapshot, is_filtered: bool) -> "View":
        view = View(snapshot, self.encoder, self._weights)
        view._whole, view.is_filtered = self._whole or weakref.proxy(self), is_filtered
        return view
