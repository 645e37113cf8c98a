"""How near passages are to a question's vector."""

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Scored, best_of
from graphsvc.snapshot.indexes import Snapshot

_BLOCK = 1024  # compact vectors that are widened at once, within the processor's cache


class Cosines:
    """`leaders` are the passages among which the nearest are sought: all, or those that the sketch suggests."""

    def __init__(self, vector: Array, snapshot: Snapshot) -> None:
        self._vector, self._vectors = vector, snapshot.segment.passages.vector
        self._all: Array | None = None
        if snapshot.is_large:
            passages = np.sort(snapshot.passage_sketch.nearest(vector, scale.SHORTLIST))
        else:
            passages = snapshot.searched
            if self._vectors.dtype == np.float32:
                # Not a matrix product: BLAS would leave threads spinning on the cores that other searches need.
                self._all = np.vecdot(self._vectors, vector)
        self.leaders = Scored(passages, self.of(passages))
        self.best = best_of(self.leaders.scores)
        self.mean = float(snapshot.passage_sketch.origin @ vector if snapshot.is_large else self.leaders.scores.mean())

    def of(self, passages: Array) -> Array:
        if self._all is not None:
            return self._all.take(passages)
        cosines = np.empty(len(passages), np.float32)
        for start in range(0, len(passages), _BLOCK):
            block = self._vectors.take(passages[start : start + _BLOCK], axis=0).astype(np.float32)
            lengths = np.sqrt(np.maximum(np.vecdot(block, block), 1e-12))
            cosines[start : start + _BLOCK] = np.vecdot(block, self._vector) / lengths
        return cosines

    def closeness(self, passages: Array) -> Array:
        """As a share of the best."""
        return np.maximum(self.of(passages), 0) / self.best
