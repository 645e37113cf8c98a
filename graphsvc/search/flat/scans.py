"""Going over a snapshot's passages for a question: all of them, or a bounded part of a large collection.

No other part of search knows which it is. docs/scale.md says what a bounded scan can miss.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from graphsvc import kernels
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import NO_ROWS, Array, Scored, Sparse, as_rows, best_of, distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import in_integers

Scorer: TypeAlias = Callable[[Array], Array]  # gives the exact scores of any passages


@dataclass(frozen=True, slots=True)
class Cosines:
    """How near the passages are to a question's vector."""

    of: Scorer
    shortlist: Scored  # the passages among which the nearest are sought
    best: float
    mean: float


NO_COSINES = Cosines(lambda passages: np.zeros(len(passages)), Scored(NO_ROWS, np.zeros(0)), 1, 0)


class Scan(Protocol):
    def bm25(self, terms: Array, weights: Array) -> Scorer:
        """Return what scores passages by BM25 on these terms, which are hashes with a weight each."""

    def bm25_shortlist(self, terms: Array, weights: Array, frequencies: Array) -> Array:
        """Return the sorted passages among which the best by BM25 are sought.

        `frequencies` has the number of passages that hold each term.
        """

    def cosines(self, vector: Array) -> Cosines:
        """Compare the passages with a unit vector."""

    def pool(self, k: int, shortlists: Sequence[Scored], others: Sequence[Array]) -> Array:
        """Return the sorted passages among which the `k` best by a mix of these scores are sought, with `others`."""


def scan_of(snapshot: Snapshot) -> Scan:
    return _FullScan(snapshot) if snapshot.limits.scans_all else _BoundedScan(snapshot)


class _FullScan:
    """Scores every passage that may be searched."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def bm25(self, terms: Array, weights: Array) -> Scorer:
        passages, scores, _ = kernels.lexical.scan(self._snapshot.index, terms, weights)
        by_row = np.zeros(self._snapshot.passage_count)
        by_row[passages] = scores
        return by_row.take

    def bm25_shortlist(self, terms: Array, weights: Array, frequencies: Array) -> Array:
        return self._snapshot.searched

    def cosines(self, vector: Array) -> Cosines:
        passages = self._snapshot.searched
        scores = self._snapshot.segment.cosines(in_integers(vector), passages)
        by_row = scores
        if len(passages) < self._snapshot.passage_count:
            by_row = np.zeros(self._snapshot.passage_count)
            by_row[passages] = scores
        return Cosines(by_row.take, Scored(passages, scores), best_of(scores), float(scores.sum()) / len(scores))

    def pool(self, k: int, shortlists: Sequence[Scored], others: Sequence[Array]) -> Array:
        return self._snapshot.searched


class _BoundedScan:
    """Scores only the passages that the rarest terms and the sign bits of the vectors suggest."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def bm25(self, terms: Array, weights: Array) -> Scorer:
        index = self._snapshot.index
        return lambda passages: kernels.lexical.scores(index, terms, weights, as_rows(passages))

    def bm25_shortlist(self, terms: Array, weights: Array, frequencies: Array) -> Array:
        occurring = np.flatnonzero(frequencies)
        rarest_first = occurring[np.argsort(frequencies[occurring], kind="stable")]
        affordable = int(frequencies[rarest_first].cumsum().searchsorted(scale.SCANNED_POSTINGS, "right"))
        is_scanned = np.zeros(len(terms), bool)
        is_scanned[rarest_first[: max(affordable, 1)]] = True
        scanned = Sparse(*kernels.lexical.scan(self._snapshot.index, terms, weights * is_scanned))
        return np.sort(scanned.best(scale.SHORTLIST).rows)

    def cosines(self, vector: Array) -> Cosines:
        segment = self._snapshot.segment
        sketch = self._snapshot.passage_sketch
        integers = in_integers(vector)

        def cosines_of(passages: Array) -> Array:
            return segment.cosines(integers, as_rows(passages))

        passages = np.sort(sketch.nearest(vector, scale.SHORTLIST, self._snapshot.allowed))
        scores = cosines_of(passages)
        return Cosines(cosines_of, Scored(passages, scores), best_of(scores), float(sketch.origin @ vector))

    def pool(self, k: int, shortlists: Sequence[Scored], others: Sequence[Array]) -> Array:
        leading = [shortlist.best(max(k, scale.POOL)).rows for shortlist in shortlists]
        return distinct(np.concatenate([*leading, *others]))
