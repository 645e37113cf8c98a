"""How well passages match a question's words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphsvc import kernels
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import NO_ROWS, Array, Scored, Sparse, as_rows, best_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.lazy import lazy


def idf_of(document_frequency: Array, passages: int) -> Array:
    return np.asarray(np.log((passages + 1) / (document_frequency + 0.5)))


def document_frequency(snapshot: Snapshot, terms: list[str]) -> Array:
    """For each, the number of the passages that hold it, among those that may be searched."""
    return kernels.lexical.frequencies(snapshot.index, word_hashes(terms), len(snapshot.searched))


@dataclass(frozen=True)
class Bm25:
    """Every score is exact. In a large snapshot, only the passages with the rarest terms can be on the `shortlist`.

    Tables are by [passage, term].
    """

    _snapshot: Snapshot
    _terms: list[str]
    hashes: Array
    document_frequency: Array
    idf: Array

    @classmethod
    def of_terms(cls, snapshot: Snapshot, terms: list[str]) -> "Bm25":
        hashes, total = word_hashes(terms), len(snapshot.searched)
        counts = kernels.lexical.frequencies(snapshot.index, hashes, total)
        return cls(snapshot, terms, hashes, counts, idf_of(counts, total))

    @lazy
    def of(self) -> Callable[[Array], Array]:
        """The scores of some passages."""
        return self.weighted(1)

    def weighted(self, weights: Array | float) -> Callable[[Array], Array]:
        """`of`, with a weight for each term."""
        if not self._snapshot.is_large:
            (rows, found, _), every = self._scan(self.idf * weights), np.zeros(self._snapshot.passage_count)
            every[rows] = found
            return every.take
        scores = partial(kernels.lexical.scores, self._snapshot.index, self.hashes, self.idf * weights)
        return lambda passages: scores(as_rows(passages))

    @lazy
    def shortlist(self) -> Scored:
        """The passages among which the best are sought."""
        passages, counts = self._snapshot.searched, self.document_frequency
        if self._snapshot.is_large:
            rarest = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
            rarest = rarest[: max(int(counts[rarest].cumsum().searchsorted(scale.SCANNED_POSTINGS, "right")), 1)]
            weights = self.idf * np.bincount(rarest, minlength=len(counts))
            passages = np.sort(self._scan(weights).best(scale.SHORTLIST).rows)
        return Scored(passages, self.of(passages))

    @lazy
    def best(self) -> float:
        return best_of(self.shortlist.scores)

    def tables(self, passages: Array) -> tuple[Array, Array]:
        """Scores as shares of the best passage's, and the bits of the places where the terms stand."""
        return kernels.lexical.tables(self._snapshot.index, self.hashes, self.idf / self.best, as_rows(passages))

    def held(self, passages: Array) -> Array:
        return np.asarray(self.tables(passages)[0] > 0)

    def of_mixtures(self, members: Array, shares: Array) -> Array:
        """The scores of texts that are each a row of passages, whose words count by `shares`. -1 is none."""
        return kernels.lexical.mixture_scores(self._snapshot.index, self.hashes, self.idf, as_rows(members), shares)

    def held_in(self, documents: Array) -> Array:
        """1 where any passage of the document holds the term."""
        snapshot, postings = self._snapshot, sum(self.document_frequency.tolist())
        passages = snapshot.openings, snapshot.siblings.offsets, snapshot.siblings.values
        return kernels.lexical.in_documents(snapshot.index, self.hashes, postings, as_rows(documents), *passages)

    def written_together(self, stems: list[str], most: int) -> tuple[Array, Array]:
        """The passages that have all `stems` in one place, and those places. None if each is in more than `most`."""
        counts = [int(self.document_frequency[self._terms.index(stem)]) if stem in self._terms else 0 for stem in stems]
        if not 0 < (least := min(counts, default=0)) <= most:
            return NO_ROWS, NO_ROWS
        return kernels.lexical.written_together(self._snapshot.index, word_hashes(stems), counts.index(least), least)

    def _scan(self, weights: Array) -> Sparse:
        return Sparse(*kernels.lexical.scan(self._snapshot.index, self.hashes, weights))
