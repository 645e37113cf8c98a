"""How well passages match a question's words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Scored, best_of, distinct, locate, numbered
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.lazy import lazy

_K1, _B = 1.2, 0.75  # Lucene's defaults


def idf_of(document_frequency: Array, passages: int) -> Array:
    return np.asarray(np.log1p((passages - document_frequency + 0.5) / (document_frequency + 0.5)))


def document_frequency(snapshot: Snapshot, terms: list[str]) -> Array:
    """For each, the number of the passages that hold it, among those that may be searched."""
    rows, offsets = locate(snapshot.terms, word_hashes(terms)), snapshot.postings.offsets
    return np.where(rows >= 0, offsets[rows + 1] - offsets[rows], 0)


@dataclass(frozen=True)
class Bm25:
    """Every score is exact. In a large snapshot, only the passages with the rarest terms can be on the `shortlist`.

    Tables are by [passage, term].
    """

    _snapshot: Snapshot
    _terms: list[str]
    _rows: Array  # of the terms in the snapshot, or -1
    _starts: Array  # of their postings
    _runs: list[Array]  # their postings
    document_frequency: Array
    idf: Array

    @classmethod
    def of_terms(cls, snapshot: Snapshot, terms: list[str]) -> "Bm25":
        rows, postings = locate(snapshot.terms, word_hashes(terms)), snapshot.postings
        starts = postings.offsets[rows] * (rows >= 0)
        counts = (postings.offsets[rows + 1] - starts) * (rows >= 0)
        runs = [postings.values[at : at + count] for at, count in zip(starts.tolist(), counts.tolist(), strict=True)]
        return cls(snapshot, terms, rows, starts, runs, counts, idf_of(counts, len(snapshot.searched)))

    @lazy
    def of(self) -> Callable[[Array], Array]:
        """The scores of some passages."""
        return self.weighted(np.ones(len(self._terms)))

    def weighted(self, weights: Array) -> Callable[[Array], Array]:
        """`of`, with a weight for each term."""
        if self._snapshot.is_large:
            return lambda passages: self.tables(passages)[0] @ weights
        term, passage, score = self._scanned
        return np.bincount(passage, score * weights[term], self._snapshot.passage_count).astype(float, copy=False).take

    @lazy
    def shortlist(self) -> Scored:
        """The passages among which the best are sought."""
        passages = self._snapshot.searched
        if self._snapshot.is_large:
            _, passage, score = self._scanned
            passages, which = numbered(passage)
            passages = np.sort(Scored(passages, np.bincount(which, score)).best(scale.SHORTLIST).rows)
        return Scored(passages, self.of(passages))

    @lazy
    def best(self) -> float:
        return best_of(self.shortlist.scores)

    def tables(self, passages: Array) -> tuple[Array, Array]:
        """Scores, and the bits of the places where the terms stand."""
        postings, held = self._look_up(passages)
        return self._score(self.idf, postings["count"] * held, passages[:, None]), postings["places"] * held

    def with_neighbours(self, passages: Array, neighbours: Array, weights: Array) -> Array:
        """Scores, as if each passage also held the words of its row of `neighbours`, by `weights`. -1 is none."""
        owner, step = (neighbours >= 0).nonzero()
        rows = np.concatenate([passages, neighbours[owner, step]])
        mixture = np.eye(len(passages), len(rows))
        mixture[owner, len(passages) + np.arange(len(owner))] = weights[step]
        postings, held = self._look_up(rows)
        counts, lengths = mixture @ (postings["count"] * held), mixture @ self._snapshot.lengths[rows]
        relative = lengths / mixture.sum(axis=1).mean() / max(float(self._snapshot.mean_length[0]), 1e-9)
        return np.asarray(_saturated(counts, relative[:, None]) @ self.idf)

    def held(self, passages: Array) -> Array:
        return self._look_up(passages)[1]

    def held_in_documents(self, passages: Array) -> Array:
        """Whether any passage of its document holds the term."""
        openings, siblings = self._snapshot.openings, self._snapshot.siblings
        documents = distinct(openings[passages])
        owner, positions = siblings.spread(documents)
        members = siblings.values[positions]
        table = np.zeros((len(documents), len(self._terms)), bool)
        if len(members) * len(self._terms) <= self.document_frequency.sum():
            member, term = self.held(members).nonzero()
            table[owner[member], term] = True
        else:  # the documents are long, and it is quicker to start from the terms
            term, postings = self._postings(np.flatnonzero(self.document_frequency))
            at = locate(documents, openings[postings["passage"]])
            table[at[at >= 0], term[at >= 0]] = True
        return np.asarray(table[documents.searchsorted(openings[passages])])

    def written_together(self, stems: Sequence[str], most: int) -> tuple[Array, Array]:
        """The passages that have all `stems` in one place, and those places. None if each is in more than `most`."""
        runs = sorted((self._runs[self._terms.index(stem)] for stem in stems if stem in self._terms), key=len)
        if not runs or len(runs) < len(stems) or len(runs[0]) > most:
            return np.zeros(0, np.int32), np.zeros(0, np.uint16)
        rows, shared = runs[0]["passage"], runs[0]["places"]
        for run in runs[1:] if len(rows) else ():
            at = locate(run["passage"], rows)
            shared = shared & run["places"][at] * (at >= 0)
        return rows[shared > 0], shared[shared > 0]

    @lazy
    def _scanned(self) -> tuple[Array, Array, Array]:
        """The term, the passage and the score of each posting that is read."""
        terms = np.flatnonzero(self.document_frequency)
        if self._snapshot.is_large:
            terms = terms[np.argsort(self.document_frequency[terms], kind="stable")]
            terms = terms[
                : max(int(self.document_frequency[terms].cumsum().searchsorted(scale.SCANNED_POSTINGS, "right")), 1)
            ]
        term, postings = self._postings(terms)
        passage = postings["passage"].astype(np.intp)
        return term, passage, self._score(self.idf[term], postings["count"], passage)

    def _postings(self, terms: Array) -> tuple[Array, Array]:
        which, positions = self._snapshot.postings.spread(self._rows[terms])
        return terms[which], self._snapshot.postings.values.take(positions)

    def _look_up(self, passages: Array) -> tuple[Array, Array]:
        """The nearest posting, and whether it is the passage's own."""
        wanted, values = passages.astype(np.int32), self._snapshot.postings.values  # another type would copy the run
        at = np.empty((len(self._terms), len(wanted)), np.intp)
        for term, run in enumerate(self._runs):
            at[term] = run["passage"].searchsorted(wanted)
        at = at.T
        postings = values.take(at + self._starts, mode="clip") if len(values) else np.zeros(at.shape, values.dtype)
        return postings, (postings["passage"] == wanted[:, None]) & (at < self.document_frequency)

    def _score(self, idf: Array, counts: Array, passages: Array) -> Array:
        relative_length = self._snapshot.lengths[passages] / max(float(self._snapshot.mean_length[0]), 1e-9)
        return np.asarray(idf * _saturated(counts, relative_length))


def _saturated(counts: Array, relative_length: Array) -> Array:
    return np.asarray(counts / (counts + _K1 * (1 - _B + _B * relative_length)))
