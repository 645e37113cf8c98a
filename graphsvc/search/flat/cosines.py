"""How near passages are to a question's vector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphsvc import kernels
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Scored, as_rows, best_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import in_integers


@dataclass(frozen=True, slots=True)
class Cosines:
    """The `shortlist` has the passages among which the nearest are sought: all, or those that the sketch suggests."""

    of: Callable[[Array], Array]  # some passages
    shortlist: Scored
    best: float
    mean: float


def cosines_with(snapshot: Snapshot, vector: Array) -> Cosines:
    sketch, passages, is_large = snapshot.passage_sketch, snapshot.searched, snapshot.is_large
    scan = kernels.scans.compact_cosines if snapshot.segment.is_compact else kernels.scans.cosines
    among = partial(scan, snapshot.segment.passages.vector, in_integers(vector))
    if is_large:
        passages = np.sort(sketch.nearest(vector, scale.SHORTLIST, snapshot.allowed))
        scores = among(passages)
        return Cosines(
            lambda rows: among(as_rows(rows)), Scored(passages, scores), best_of(scores), float(sketch.origin @ vector)
        )
    scores = every = among(passages)
    if len(passages) < snapshot.passage_count:
        every = np.zeros(snapshot.passage_count)
        every[passages] = scores
    return Cosines(every.take, Scored(passages, scores), best_of(scores), float(scores.sum()) / len(scores))
