"""What a search may see of one snapshot: all of it, or what a filter or a deletion leaves."""

import operator
import threading
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import numpy as np
from cachetools import LRUCache, cached

from graphsvc.options.filters import Condition
from graphsvc.snapshot.arrays import Array, locate
from graphsvc.snapshot.build.restriction import restricted
from graphsvc.snapshot.graph import Graph, LinkWeights
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.index import MetadataIndex
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.lazy import lazy
from graphsvc_core.models.encoders.encoder import Encoder

_KEPT_VIEWS, _KEPT_LARGE_VIEWS = 8, 2  # each holds its own postings and links

_T = TypeVar("_T")


class View:
    """Safe to share between threads. It owns all that is derived from its snapshot, each part made on first use."""

    def __init__(self, snapshot: Snapshot, encoder: Callable[[], Encoder], weights: LinkWeights) -> None:
        self.snapshot = snapshot
        self.encoder = encoder
        self.is_filtered = False
        self._weights = weights
        self._whole: View | None = None
        self._left: Array | None = None  # the flags of the passages that `without` has left
        # These are given the view at each call. A cycle would keep a replaced snapshot in memory.
        views, making = (
            LRUCache[bytes, View](_KEPT_LARGE_VIEWS if snapshot.is_large else _KEPT_VIEWS),
            threading.Condition(),
        )
        self._kept = cached(views, lambda _, flags: np.packbits(flags).tobytes(), condition=making)(View._filtered)
        self._made = cached({}, lambda make, *_: make, condition=making)(operator.call)

    @property
    def whole(self) -> "View":
        return self._whole or self

    @lazy
    def graph(self) -> Graph:
        return Graph(self.snapshot, self._weights)

    @lazy
    def metadata(self) -> MetadataIndex:
        return self._whole.metadata if self._whole else MetadataIndex(self.snapshot)

    def derived(self, make: Callable[..., _T], *arguments: object) -> _T:
        """`make(view, *arguments)`, made once. What it makes must not refer to the view."""
        made: _T = self._made(make, self, *arguments)
        return made

    def filtered(self, conditions: Sequence[Condition]) -> "View":
        """The documents that meet `conditions`."""
        if not conditions or (allowed := self.metadata.passages(conditions)).all():
            return self
        return self._kept(self, allowed if self._left is None else allowed & self._left)

    def without(self, documents: Collection[str]) -> "View":
        """Less documents that were deleted after the snapshot was made."""
        left = locate(np.sort(word_hashes(documents)), self.snapshot.segment.passages.document) < 0
        if left.all():
            return self
        view = View(restricted(self.snapshot, left), self.encoder, self._weights)
        view._whole, view._left = self, left
        return view

    def _filtered(self, allowed: Array) -> "View":
        view = View(restricted(self.whole.snapshot, allowed), self.encoder, self._weights)
        view._whole, view.is_filtered = self._whole or weakref.proxy(self), True
        return view
