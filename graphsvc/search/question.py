"""A question, and how well each passage matches it on its own: BM25 and cosine."""

from collections.abc import Callable, Sequence

import numpy as np

from graphsvc.search.arrays import Array, distinct, locate
from graphsvc.search.lazy import lazy
from graphsvc.search.snapshot.indexes import Snapshot
from graphsvc.search.snapshot.phrases import find_phrases, word_hashes
from graphsvc_core.models.encoder import Encoder
from graphsvc_core.tokens import terms, words

_K1, _B = 1.2, 0.75  # Lucene's defaults
_FLAT_COSINE = 0.5  # the weight of cosine beside BM25, each as a share of its best


class Question:
    """Each score is computed when it is first needed, so a mode pays only for what it uses."""

    def __init__(self, text: str, snapshot: Snapshot, encoder: Callable[[], Encoder]) -> None:
        self.text = text
        self.snapshot = snapshot
        self.encoder = encoder
        self.words = self.typed = words(text)
        self.terms = list(dict.fromkeys(terms(self.words)))

    def reworded(self, words: list[str]) -> "Question":
        """With other words to match, and the same vector."""
        other = Question(self.text, self.snapshot, self.encoder)
        other.words, other.terms = words, list(dict.fromkeys(terms(words)))
        vars(other).update(vector=self.vector, cosines=self.cosines)
        return other

    @lazy
    def vector(self) -> Array:
        # Without its question mark, so that the router decides alike with one and with none. Recall is the same.
        return self.encoder().question(self.text.rstrip().rstrip("?？؟").rstrip() or self.text)

    @lazy
    def cosines(self) -> Array:
        # Not a matrix product: BLAS would leave threads spinning on the cores that other searches need.
        cosines = np.asarray(np.vecdot(self.snapshot.segment.passages.vector, self.vector))
        if self.snapshot.is_filtered:  # the others must be neither the best nor the worst
            searched = cosines[self.snapshot.searched]
            cosines.fill(searched.min())
            cosines[self.snapshot.searched] = searched
        return cosines

    @lazy
    def phrases(self) -> tuple[list[list[str]], Array, Array]:
        """Each run of its words that spells a known name, as `find_phrases` orders them; its end; and its entity."""
        starts, ends, positions = find_phrases(word_hashes(self.words), self.snapshot.phrases)
        spans = [self.words[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return spans, ends, self.snapshot.phrase_entities[positions]

    @lazy
    def _postings(self) -> tuple[Array, Array]:
        rows = locate(self.snapshot.terms, word_hashes(self.terms))
        known = np.flatnonzero(rows >= 0)
        which, positions = self.snapshot.postings.spread(rows[known])
        return known[which], self.snapshot.postings.values.take(positions)

    @lazy
    def holding(self) -> Array:
        """For each of `terms`, the number of passages that hold it."""
        return np.bincount(self._postings[0], minlength=len(self.terms))

    @lazy
    def rarities(self) -> Array:
        return np.asarray(np.log1p((len(self.snapshot.searched) - self.holding + 0.5) / (self.holding + 0.5)))

    @lazy
    def matches(self) -> tuple[Array, Array, Array]:
        """For each occurrence of a term in a passage: the term's place in `terms`, the passage, and its BM25."""
        snapshot, (term, postings) = self.snapshot, self._postings
        passages, counts = postings["passage"].astype(np.intp), postings["count"]
        lengths = snapshot.lengths[snapshot.searched] if snapshot.is_filtered else snapshot.lengths
        relative_length = snapshot.lengths[passages] / max(float(lengths.mean()), 1e-9)
        return term, passages, self.rarities[term] * counts / (counts + _K1 * (1 - _B + _B * relative_length))

    @lazy
    def bm25(self) -> Array:
        return self.weighted_bm25(np.ones(len(self.terms)))

    def weighted_bm25(self, weights: Array) -> Array:
        term, passage, score = self.matches
        return np.bincount(passage, score * weights[term], self.snapshot.passage_count).astype(float, copy=False)

    def term_scores(self, passages: Array) -> Array:
        """BM25 by [passage, term], as a share of the best passage's total."""
        _, passage, score = self.matches
        return np.asarray(self._table(passages, passage, score) / best_of(self.bm25))

    def term_places(self, passages: Array) -> Array:
        """By [passage, term]: the bits of the places where it stands."""
        return self._table(passages, self.matches[1], self._postings[1]["places"])

    def written_together(self, stems: Sequence[str], most: int) -> tuple[Array, Array]:
        """The passages that have all `stems` in one place, and those places. None if each is in more than `most`."""
        (_, passage, _), places = self.matches, self._postings[1]["places"]
        ends = self.holding.cumsum()
        asked = [self.terms.index(stem) for stem in stems if stem in self.terms]
        runs = [slice(ends[at] - self.holding[at], ends[at]) for at in sorted(asked, key=lambda at: self.holding[at])]
        if not runs or len(asked) < len(stems) or self.holding[asked].min() > most:
            return passage[:0], places[:0]
        rows, shared = passage[runs[0]], places[runs[0]]
        for run in runs[1:]:
            at = locate(passage[run], rows)
            shared = shared & places[run][at] * (at >= 0)
        return rows[shared > 0], shared[shared > 0]

    def terms_in_documents(self, passages: Array) -> Array:
        """By [passage, term]: whether any passage of its document holds the term."""
        openings, passage = self.snapshot.openings, self.matches[1]
        documents = distinct(openings[passages])
        table = self._table(documents, openings[passage], np.ones(len(passage), bool))
        return np.asarray(table[documents.searchsorted(openings[passages])])

    def _table(self, wanted: Array, rows: Array, values: Array) -> Array:
        """By [one of the distinct `wanted`, term], from a row and a value for each of `matches`."""
        place = np.full(self.snapshot.passage_count, -1, np.int32)
        place[wanted] = np.arange(len(wanted))
        kept = np.flatnonzero(place.take(rows) >= 0)
        table = np.zeros((len(wanted), len(self.terms)), values.dtype)
        table[place[rows[kept]], self.matches[0][kept]] = values[kept]
        return table

    def terms_held(self, passages: Array) -> Array:
        """By [passage, term]. For a few passages, which are looked up in the sorted matches."""
        term, passage, _ = self.matches
        count = self.snapshot.passage_count
        return np.asarray(locate(term * count + passage, np.arange(len(self.terms)) * count + passages[:, None]) >= 0)

    @lazy
    def closeness(self) -> Array:
        """Cosines as a share of the best."""
        return np.maximum(self.cosines, 0) / best_of(self.cosines)

    @lazy
    def flat_scores(self) -> Array:
        """Those of the `flat` mode: at most 1."""
        return self.flat(_FLAT_COSINE) / (1 + _FLAT_COSINE)

    def flat(self, cosine_weight: float) -> Array:
        scores: Array = self.bm25 / best_of(self.bm25) + cosine_weight * self.closeness
        return scores


def best_of(scores: Array) -> float:
    """The highest score, made safe to divide by."""
    return max(float(scores.max(initial=0)), 1e-9)
