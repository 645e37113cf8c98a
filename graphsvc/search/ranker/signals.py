"""All that the ranker sees of a candidate: on its own, and as the next passage of a chain.

Nearly every signal is a share of some best, so that it means the same in any corpus and with any encoder.

To add one, give `measure_signals` another block of columns, or `after` in kernels/bridges.py another; list its name in
signal_names.py; and run bench/train_ranker.py. Until then the stored ranker is refused. After a change of how one is
computed, train again too.
"""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import Evidence, sealed
from graphsvc.search.graph.candidates import Candidates, Joined
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.surroundings import STEPS, support
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, as_rows, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import FIELD, VALUE
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_router.frequency import LEAST_ZIPF, zipf

_COMMONEST = 7  # the Zipf frequency at which a word would say nothing
_NEAR = np.array([0, -2, -1, 1, 2])
_LENT = np.array([1, 0.375, 0.5, 0.5, 0.375])  # what a word counts at each of those steps


@dataclass(frozen=True, slots=True)
class Signals:
    alone: Array  # by [candidate, signal]
    _evidence: Evidence
    _exact: Array  # by term: whether it is a value or a field

    def after(self, held: Array) -> Array:
        """By [chain, candidate, signal], for the chains whose members are the rows of `held`."""
        return kernels.bridges.after(self._evidence, as_rows(held))

    def more_exact_than(self, candidate: int) -> Array:
        """Those that hold all the terms that it holds, and a value or a field more."""
        held = self._evidence.scores > 0
        if not (lacking := self._exact > held[candidate]).any():
            return as_rows([])
        return np.flatnonzero(held[:, held[candidate]].all(axis=1) & held[:, lacking].any(axis=1))


def measure_signals(
    snapshot: Snapshot, question: Question, linked: Linked, candidates: Candidates, joined: Joined
) -> Signals:
    passages, rows, bm25, cosines = candidates.passages, snapshot.segment.passages, question.bm25, question.cosines
    weights, uniqueness, plain, kinds = _of_each_term(question, linked)
    opening, (scores, places) = shares(candidates.opening), bm25.tables(passages)
    spots, longest = kernels.signals.spots(passages, snapshot.openings, snapshot.positions, snapshot.siblings.offsets)
    if longest > 1:
        in_context = bm25.of_mixtures(snapshot.around(passages, _NEAR), _LENT)
        supported, in_document = support(question, snapshot.around(passages, STEPS)), bm25.held_in(spots[:, 0])
    else:
        in_context, supported, in_document = bm25.of(passages), np.zeros(len(passages)), np.sign(scores)
    content = np.array([word not in STOP_WORDS for word in question.words], np.float32)

    of_terms, sentences = kernels.signals.of_terms(scores, places, weights, plain, kinds)
    of_subjects, named, subjects = kernels.bridges.subjects(
        snapshot.index, len(snapshot.searched), passages, bm25.hashes
    )
    of_links, entries, apart = kernels.signals.of_links(joined.links, joined.entries, linked.confidences, len(passages))
    evidence = Evidence(
        weights=weights,
        uniqueness=uniqueness,
        plain=plain,
        scores=scores,
        places=places,
        in_document=in_document,
        pairs=kernels.signals.word_pairs(rows.words.offsets, rows.words.values, passages, question.hashes, content),
        sentences=sentences,
        entries=entries,
        named=named,
        subjects=subjects,
        spots=spots,
        links=joined.links,
        hop_starts=joined.hop_starts,
        hops=joined.hops,
        best_apart=apart,
    )
    blocks = [
        of_terms,
        kernels.signals.of_order(rows.stems.offsets, rows.stems.values, passages, bm25.hashes, weights),
        kernels.signals.of_context(spots, in_context, supported, opening),
        of_subjects,
        kernels.signals.of_match(cosines.of(passages), cosines.best, cosines.mean, opening, candidates.mass),
        of_links,
        kernels.bridges.onward(evidence := sealed(evidence), snapshot.lengths.take(passages)),
    ]
    return Signals(np.concatenate(blocks, axis=1), evidence, (kinds[:, 1] + kinds[:, 2]) > 0)


def _of_each_term(question: Question, linked: Linked) -> tuple[Array, Array, Array, Array]:
    """Its share of the question's idf, its uniqueness, whether it is outside the names, and its kinds."""
    counts, idf = question.bm25.document_frequency.tolist(), question.bm25.idf.tolist()
    total = max(sum(own for own, count in zip(idf, counts, strict=True) if count), 1e-9)
    frequency = {term: zipf(word) for word in question.words for term in terms([word])}
    kinds = [
        (
            max(_COMMONEST - frequency.get(term, LEAST_ZIPF), 0.3),
            term.startswith((VALUE, FIELD + VALUE)),
            term[0] == FIELD,
        )
        for term in question.terms
    ]
    return (
        np.array([own / total if count else 0 for own, count in zip(idf, counts, strict=True)], np.float32),
        np.array([count**-0.25 if count else 0 for count in counts], np.float32),
        (~linked.in_name).astype(np.float32),
        np.array(kinds, np.float32).reshape(-1, 3),
    )
