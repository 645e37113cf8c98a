"""All that the ranker sees of a candidate: on its own, and as the next passage of a chain.

kernels/signal_names.py declares the signals, and docs/code.md says how to add one.
"""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.kernels import signal_names as names
from graphsvc.kernels.layouts import QUESTION_TERM, ChainInputs, sealed
from graphsvc.search.flat.bm25 import idf_of
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.graph.candidates import Candidates
from graphsvc.search.graph.surroundings import matches_around
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.scope_signals import ScopeInputs, measure_scope
from graphsvc.snapshot.arrays import NO_ROWS, Array, as_rows, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import FIELD, VALUE
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_router.frequency import LEAST_ZIPF, zipf

_COMMONEST = 7  # the Zipf frequency at which a word would say nothing
_NEAR_STEPS = np.array([0, -2, -1, 1, 2])  # from a passage to those whose words it borrows
_NEAR_SHARES = np.array([1, 0.375, 0.5, 0.5, 0.375])  # what a word counts at each of those steps


@dataclass(frozen=True, slots=True)
class Signals:
    alone: Array  # by [candidate, column of signal_names.ALONE]
    _inputs: ChainInputs
    _scope: ScopeInputs | None

    def after(self, chains: Array) -> Array:
        """Return the signals by [chain, candidate, column of signal_names.AFTER]. A row of `chains` has its members."""
        signals = kernels.chain_signals.after(self._inputs, as_rows(chains))
        if self._scope:
            self._scope.write_after(signals, chains)
        return signals

    def cover_of(self, others: Array) -> Array:
        """Return, by [candidate, other], the share that the candidate holds of the other's terms of the question.

        A term counts for less if most candidates hold it.
        """
        held = self._inputs.scores > 0
        weights = held[others] * self._inputs.terms["weight"] * idf_of(held.sum(axis=0), len(held))
        return np.asarray(held @ weights.T / np.maximum(weights.sum(axis=1), 1e-9))

    def more_exact_than(self, candidate: int) -> Array:
        """Return the candidates that hold all the terms that this one holds, and a value or a field more."""
        question_terms = self._inputs.terms
        held = self._inputs.scores > 0
        are_exact = question_terms["value"] + question_terms["field"] > 0
        lacking = are_exact & ~held[candidate]
        if not lacking.any():
            return NO_ROWS
        return np.flatnonzero(held[:, held[candidate]].all(axis=1) & held[:, lacking].any(axis=1))


def measure_signals(snapshot: Snapshot, query: Query, candidates: Candidates) -> Signals:
    """Each kernel writes its own columns of `alone`. Some also return what the signals after a chain are made from."""
    matcher = query.mended
    bm25 = matcher.bm25
    cosines = matcher.cosines
    passages = candidates.passages
    joins = candidates.joins
    stored = snapshot.segment.passages
    openings = shares(candidates.opening_scores)
    question_terms = _question_terms(query)
    scores, places = bm25.tables(passages)
    alone = np.zeros((len(candidates), len(names.ALONE)), np.float32)

    by_words = kernels.word_signals
    sentences = by_words.of_terms(alone, question_terms, scores, places)
    by_words.of_order(alone, question_terms, bm25.hashes, passages, stored.stems.offsets, stored.stems.values)
    subjects, subjects_named = by_words.of_subjects(
        alone, snapshot.index, len(snapshot.searched), passages, bm25.hashes
    )

    by_passage = kernels.passage_signals
    spots, longest = by_passage.spots_of(passages, snapshot.openings, snapshot.positions, snapshot.siblings.offsets)
    if longest > 1:
        with_neighbours = bm25.of_mixtures(snapshot.around(passages, _NEAR_STEPS), _NEAR_SHARES)
        around = matches_around(snapshot, matcher, passages)
        in_document = bm25.held_in(spots["document"])
    else:  # each candidate is a whole document, so the same values are quicker to get
        with_neighbours = bm25.of(passages)
        around = np.zeros(len(passages))
        in_document = np.sign(scores)
    by_passage.of_context(alone, spots, with_neighbours, around, openings)
    by_passage.of_match(alone, cosines.of(passages), cosines.best, cosines.mean, openings, candidates.masses)
    entries, best_apart = by_passage.of_links(alone, joins.links, joins.entries, query.linked.confidences)

    inputs = ChainInputs(
        terms=question_terms,
        scores=scores,
        places=places,
        in_document=in_document,
        word_pairs=_word_pairs(snapshot, matcher, passages),
        sentences=sentences,
        entries=entries,
        subjects=subjects,
        subjects_named=subjects_named,
        spots=spots,
        links=joins.links,
        hop_starts=joins.hop_starts,
        hops=joins.hops,
        best_apart=best_apart,
    )
    inputs = sealed(inputs)
    by_passage.of_ways_on(alone, inputs, snapshot.lengths.take(passages))
    in_scope = None
    if query.scope and query.subject:
        in_scope = measure_scope(alone, query.scope, query.subject, passages, snapshot.openings[passages])
    return Signals(alone, inputs, in_scope)


def _question_terms(query: Query) -> Array:
    """Return a QUESTION_TERM for each term of the question. One that no passage holds has no weight."""
    matcher = query.mended
    counts = matcher.bm25.document_frequency.tolist()
    idfs = [idf if count else 0 for idf, count in zip(matcher.bm25.idf.tolist(), counts, strict=True)]
    all_idf = max(sum(idfs), 1e-9)
    in_english = {term: zipf(word) for word in matcher.words for term in terms([word])}
    rows = [
        (
            idf / all_idf,
            count**-0.25 if count else 0,
            not in_name,
            max(_COMMONEST - in_english.get(term, LEAST_ZIPF), 0.3),
            term.startswith((VALUE, FIELD + VALUE)),
            term.startswith(FIELD),
        )
        for term, idf, count, in_name in zip(matcher.terms, idfs, counts, query.linked.in_name.tolist(), strict=True)
    ]
    return np.array(rows, QUESTION_TERM)


def _word_pairs(snapshot: Snapshot, matcher: Matcher, passages: Array) -> Array:
    stored = snapshot.segment.passages.words
    is_content = np.array([word not in STOP_WORDS for word in matcher.words], np.float32)
    return kernels.word_signals.word_pairs(passages, stored.offsets, stored.values, matcher.word_hashes, is_content)
