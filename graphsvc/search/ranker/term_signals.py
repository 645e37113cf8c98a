"""Signals from the question's words: which of them each candidate holds, and where."""

from dataclasses import dataclass

import numpy as np

from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, best_of, locate, most, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import word_hashes
from graphsvc.snapshot.rows import PLACES
from graphsvc_core.text.exact import FIELD, VALUE
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_router.frequency import LEAST_ZIPF, zipf

_COVERED = 2  # how much a word's score in a chain cancels its score in a next passage
_LEAST_OPEN = 0.05  # of the question: a smaller rest is not scaled up to a whole
_COMMONEST = 7  # the Zipf frequency at which a word would say nothing
_MARKS = (VALUE, FIELD + VALUE), FIELD
_BITS = np.uint16(1) << np.arange(PLACES, dtype=np.uint16)


@dataclass(frozen=True, slots=True)
class TermTables:
    """By [candidate, term], or by term."""

    _weights: Array  # a term's share of the question's idf
    _uniqueness: Array
    _uncommon: Array  # how rare a term is in the language
    _kinds: Array  # by [term, whether it is a value or a field]
    _plain: Array  # whether a term is outside the question's names
    _scores: Array
    _held: Array
    _in_document: Array
    _in_head: Array
    _in_sentence: Array  # by [sentence, candidate, term]
    _by_sentence: Array  # by [sentence, candidate]: the weight of the terms that it holds
    _pairs: Array

    def alone(self) -> dict[str, Array]:
        cover, weights = self._held @ self._weights, self._weights
        values, fields = (self._held @ (weights[:, None] * self._kinds)).T
        adjacent = (self._in_sentence[..., 1:] * self._in_sentence[..., :-1]) @ np.minimum(weights[1:], weights[:-1])
        return {
            "bm25": self._scores.sum(axis=1),
            "bm25 of names": self._scores @ (1 - self._plain),
            "bm25 of uncommon words": shares(self._scores @ self._uncommon),
            "values": values,
            "fields": fields,
            "cover": cover,
            "best cover": cover.max(),
            "best sentence": shares(self._by_sentence.max(axis=0)),
            "neighbouring terms in a sentence": shares(adjacent.max(axis=0)),
            "terms": np.log1p(np.clip(len(weights), 2, 40)) - 2,
        }

    def after(self, held: Array) -> dict[str, Array]:
        """By [chain, candidate]. A term is open while no member of the chain holds it."""
        covered, still_open = most(self._scores, held)[:, None], 1 - most(self._held, held)
        fresh = np.maximum(self._scores - _COVERED * covered, 0)
        left = (still_open @ self._weights)[:, None]
        weights, unique = still_open * self._weights / np.maximum(left, _LEAST_OPEN), still_open * self._uniqueness
        return {
            "fresh bm25": fresh.sum(axis=2),
            "fresh bm25 outside names": fresh @ self._plain,
            "better bm25": np.maximum(self._scores - covered, 0).sum(axis=2),
            "open terms": weights @ self._held.T,
            "open terms in one sentence": (self._in_sentence @ weights.T).max(axis=0).T,
            "open terms in its document": (1 - most(self._in_document, held)) * self._weights @ self._in_document.T,
            "open terms in its subject": (1 - most(self._in_head, held)) * self._weights @ self._in_head.T,
            "open word pairs": (most(self._pairs, held) == 0) @ self._pairs.T,
            "its rarest open term": (unique[:, None] * self._held).max(axis=2, initial=0),
            "the rarest open term": unique.max(axis=1, initial=0, keepdims=True),
            "share still open": left,
        }

    def more_exact_than(self, candidate: int) -> Array:
        """Flags those that hold all the terms that it holds, and a value or a field more."""
        more = self._held - self._held[candidate]
        return np.asarray((more >= 0).all(axis=1) & (more @ self._kinds.sum(axis=1) > 0))

    def fresh_after_each(self) -> Array:
        """BM25 by [a candidate, the next]."""
        return np.asarray(np.maximum(self._scores - _COVERED * self._scores[:, None], 0).sum(axis=2))

    def around(self, owners: Array, places: Array) -> tuple[Array, Array]:
        """How well the best sentence of some links matches the question, and its words that are in no name."""
        within = (places & _BITS[1:, None]) > 0
        plain = self._weights * self._plain
        tables = shares(self._by_sentence), self._in_sentence @ (plain / max(plain.sum(), 1e-9))
        whole, rest = ((table[:, owners] * within).max(axis=0) for table in tables)
        return whole, rest


def term_tables(snapshot: Snapshot, question: Question, in_name: Array, passages: Array) -> TermTables:
    bm25 = question.bm25
    idf, (scores, bits) = bm25.idf * (bm25.document_frequency > 0), bm25.tables(passages)
    weights, scores = _single(idf / max(idf.sum(), 1e-9)), _single(scores / bm25.best)
    places = _single((bits & _BITS[:, None, None]) > 0)
    return TermTables(
        weights,
        _single(np.maximum(bm25.document_frequency, 1) ** -0.25 * (bm25.document_frequency > 0)),
        _single(_uncommon(question)),
        _single(np.array([[term.startswith(mark) for mark in _MARKS] for term in question.terms]).reshape(-1, 2)),
        _single(~in_name),
        scores,
        _single(scores > 0),
        _single(bm25.held_in_documents(passages)),
        places[0],
        places[1:],
        places[1:] @ weights,
        _word_pairs(snapshot, question, passages),
    )


def _uncommon(question: Question) -> Array:
    frequency = {term: zipf(word) for word in question.words for term in terms([word])}
    return np.array([max(_COMMONEST - frequency.get(term, LEAST_ZIPF), 0.3) for term in question.terms])


def _word_pairs(snapshot: Snapshot, question: Question, passages: Array) -> Array:
    """By [candidate, two adjacent words of the question]. A pair counts less for stop words, and if many hold it."""
    words = snapshot.segment.passages.words
    owner, positions = words.spread(passages)
    asked, written = (
        own[:-1] * np.uint64(31) + own[1:] for own in (word_hashes(question.words), words.values.take(positions))
    )
    order = np.argsort(asked)
    at = locate(asked[order], written)
    table = np.zeros((len(passages), len(asked)), np.float32)
    table[owner[:-1][at >= 0], order[at[at >= 0]]] = 1
    content = np.array([word not in STOP_WORDS for word in question.words], np.float32)
    table *= (content[:-1] + content[1:]) / np.sqrt(np.maximum(table.sum(axis=0), 1))
    return table / best_of(table.sum(axis=1))


def _single(values: Array) -> Array:
    return values.astype(np.float32)
