"""How well passages match a question's terms."""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.scans import Scorer, scan_of
from graphsvc.snapshot.arrays import NO_ROWS, Array, Scored, as_rows, best_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import word_hashes


def idf_of(document_frequency: Array, passages: int) -> Array:
    return np.asarray(np.log((passages + 1) / (document_frequency + 0.5)))


def document_frequency(snapshot: Snapshot, terms: list[str]) -> Array:
    """Return the number of the passages that hold each term, among those that may be searched."""
    return kernels.lexical.frequencies(snapshot.index, word_hashes(terms), len(snapshot.searched))


@dataclass(frozen=True, slots=True)
class Bm25:
    """The BM25 scores of one list of terms. The arrays are by term."""

    _snapshot: Snapshot
    _terms: list[str]
    hashes: Array
    document_frequency: Array
    idf: Array
    of: Scorer
    shortlist: Scored  # the passages among which the best are sought
    best: float  # the highest score, made safe to divide by

    @classmethod
    def of_terms(cls, snapshot: Snapshot, terms: list[str], weights: Array | float = 1) -> "Bm25":
        """`weights` multiply the terms' idf."""
        hashes = word_hashes(terms)
        frequencies = kernels.lexical.frequencies(snapshot.index, hashes, len(snapshot.searched))
        idf = weights * idf_of(frequencies, len(snapshot.searched))
        scan = scan_of(snapshot)
        scorer = scan.bm25(hashes, idf)
        passages = scan.bm25_shortlist(hashes, idf, frequencies)
        scores = scorer(passages)
        return cls(snapshot, terms, hashes, frequencies, idf, scorer, Scored(passages, scores), best_of(scores))

    def weighted(self, weights: Array) -> Scorer:
        """Return what scores passages with a further weight for each term."""
        return scan_of(self._snapshot).bm25(self.hashes, self.idf * weights)

    def tables(self, passages: Array) -> tuple[Array, Array]:
        """Return two tables by [passage, term]: the term's score as a share of `best`, and the bits of its places."""
        return kernels.lexical.tables(self._snapshot.index, self.hashes, self.idf / self.best, as_rows(passages))

    def held(self, passages: Array) -> Array:
        """Return, by [passage, term], whether the passage holds the term."""
        scores, _ = self.tables(passages)
        return np.asarray(scores > 0)

    def of_mixtures(self, mixtures: Array, shares: Array) -> Array:
        """Score texts that are each mixed from a row of passages. Column i counts `shares[i]`, and -1 is no passage."""
        return kernels.lexical.mixture_scores(self._snapshot.index, self.hashes, self.idf, as_rows(mixtures), shares)

    def held_in(self, documents: Array) -> Array:
        """Return, by [document, term], 1 where any passage of the document holds the term."""
        snapshot = self._snapshot
        postings = sum(self.document_frequency.tolist())
        siblings = snapshot.siblings
        return kernels.lexical.in_documents(
            snapshot.index,
            self.hashes,
            postings,
            as_rows(documents),
            snapshot.openings,
            siblings.offsets,
            siblings.values,
        )

    def written_together(self, stems: list[str], most: int) -> tuple[Array, Array]:
        """Return the passages that have all `stems` at one place, such as one sentence, and those places.

        There are none if a stem is not among the terms, or if even the rarest is in more than `most` passages.
        """
        counts = [int(self.document_frequency[self._terms.index(stem)]) if stem in self._terms else 0 for stem in stems]
        least = min(counts, default=0)
        if not 0 < least <= most:
            return NO_ROWS, NO_ROWS
        return kernels.lexical.written_together(self._snapshot.index, word_hashes(stems), counts.index(least), least)
