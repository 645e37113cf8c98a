"""How near passages are to a question's vector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Scored, best_of
from graphsvc.snapshot.indexes import Snapshot

_BLOCK = 1024  # compact vectors that are widened at once, within the processor's cache


@dataclass(frozen=True, slots=True)
class Cosines:
    """The `shortlist` has the passages among which the nearest are sought: all, or those that the sketch suggests."""

    of: Callable[[Array], Array]  # some passages
    shortlist: Scored
    best: float
    mean: float

    def closeness(self, passages: Array) -> Array:
        """As a share of the best."""
        return np.maximum(self.of(passages), 0) / self.best


def cosines_with(snapshot: Snapshot, vector: Array) -> Cosines:
    vectors, sketch = snapshot.segment.passages.vector, snapshot.passage_sketch
    passages = np.sort(sketch.nearest(vector, scale.SHORTLIST)) if snapshot.is_large else snapshot.searched
    # Not a matrix product: BLAS would leave threads spinning on the cores that other searches need.
    of = partial(_of_compact, vectors, vector) if snapshot.segment.is_compact else np.vecdot(vectors, vector).take
    scores = of(passages)
    mean = float(sketch.origin @ vector if snapshot.is_large else scores.mean())
    return Cosines(of, Scored(passages, scores), best_of(scores), mean)


def _of_compact(vectors: Array, vector: Array, passages: Array) -> Array:
    cosines = np.empty(len(passages), np.float32)
    for start in range(0, len(passages), _BLOCK):
        block = vectors.take(passages[start : start + _BLOCK], axis=0).astype(np.float32)
        lengths = np.sqrt(np.maximum(np.vecdot(block, block), 1e-12))
        cosines[start : start + _BLOCK] = np.vecdot(block, vector) / lengths
    return cosines
