"""The `broad` mode: passages that cover the different things said on a subject.

It is greedy facility location: each next hit is the one that best stands in for what the earlier ones leave out.
"""

import numpy as np

from graphsvc.search.flat.bm25 import document_frequency
from graphsvc.search.hits import Found, hits_of
from graphsvc.search.question import Question
from graphsvc.search.wording import last_clause, needs_superseded, particular_words, signs_of, subject_words
from graphsvc.snapshot.arrays import Array, Scored, distinct, evenly, numbered, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.cells import units
from graphsvc_core.text.exact import FIELD
from graphsvc_core.text.tokens import terms, words

_SAMPLE = 600  # passages of a whole collection
_UNRELATED = 0.2  # a share of the best match, below which a passage is not on the subject
# Chosen on SummHay's dev questions, each in four wordings.
_POOL = 100  # passages on the subject
_SHARPNESS = 0.7  # of a passage's weight, as its match rises
_DOCUMENT = 0.85  # how far a hit covers what the rest of its document says
_SCENE = 0.2  # the share of the match that the clauses before the last have a say in


def broad_search(snapshot: Snapshot, question: Question, k: int) -> Found:
    if (pool := on_subject(snapshot, question)) is None:
        rows = evenly(snapshot.searched, _SAMPLE)
        pool = Scored(rows := rows[snapshot.current(rows)], np.ones(len(rows)))
    rows = pool.rows[_covering(snapshot, pool, k)]
    if len(rows) < k:
        others = question.best_flat(k + len(rows)).rows
        rows = np.append(rows, others[~np.isin(others, rows)])[:k]
    hits = hits_of(snapshot, Scored(rows, 1 / np.sqrt(np.arange(1, len(rows) + 1))))
    return Found(hits, "broad", "No passage has a word of the subject." if is_unknown(snapshot, question) else None)


def is_unknown(snapshot: Snapshot, question: Question) -> bool:
    """Whether it has a subject, of which the collection has no word."""
    stems = terms(particular_words(subject_words(question.words)))
    return bool(stems) and not document_frequency(snapshot, [*stems, *(FIELD + stem for stem in stems)]).any()


def on_subject(snapshot: Snapshot, question: Question, unrelated: float = _UNRELATED) -> Scored | None:
    """The passages that match it, with weights up to 1. `None` for a question such as "What are the main themes?"."""
    if not (subject := subject_words(question.words)):
        return None
    whole = question.reworded(subject if particular_words(subject) else subject + signs_of(subject))
    rows, scores = whole.best_flat(_POOL)
    if (clause := last_clause(question.text)) and (own := subject_words(words(clause))):
        asked = question.rewritten(clause).reworded(own)
        rows = distinct(np.append(whole.best_flat(2 * _POOL).rows, asked.best_flat(2 * _POOL).rows))
        mixed = _SCENE * whole.flat_scores(rows) + (1 - _SCENE) * asked.flat_scores(rows)
        rows, scores = Scored(rows, mixed).best(_POOL)
    floor, kept = scores[-1] * (len(rows) == _POOL), snapshot.current(rows) | needs_superseded(question.words)
    rows, scores = rows[kept], scores[kept]
    floor = max(floor, unrelated * scores[0])
    return Scored(rows[scores >= floor], shares(scores[scores >= floor] - floor + 1e-6) ** _SHARPNESS)


def _covering(snapshot: Snapshot, pool: Scored, k: int) -> list[int]:
    """Positions in `pool`. A hit leads to its document, so it also covers much of what that says."""
    vectors = units(snapshot.segment.passages.vector[pool.rows])
    vectors = units(vectors - vectors.mean(axis=0) / 2)  # all are on one subject, which should not make them alike
    likeness: Array = (vectors @ vectors.T).clip(0) ** 2
    np.fill_diagonal(likeness, 1)
    weights = pool.scores / likeness.sum(axis=1)  # so that a point counts once, however many passages make it
    documents, which = numbered(snapshot.openings[pool.rows])
    by_document = np.zeros((len(documents), len(weights)), np.float32)
    np.maximum.at(by_document, which, likeness)
    cover = np.maximum(likeness, _DOCUMENT * by_document[which])
    covered, chosen = np.zeros(len(weights)), list[int]()
    for _ in range(min(k, len(weights))):
        gains = np.maximum(cover - covered, 0) @ weights * np.sqrt(pool.scores)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, cover[chosen[-1]])
    return chosen
