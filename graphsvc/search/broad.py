"""The `broad` mode: passages that cover the different things said on a subject.

It is greedy facility location: each next hit is the one that best stands in for what the earlier ones leave out.
"""

import numpy as np

from graphsvc.search.flat.bm25 import document_frequency
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.hits import Found, hits_of
from graphsvc.search.query.reading import Query, encoded
from graphsvc.snapshot.arrays import Array, Scored, distinct, evenly, numbered, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View
from graphsvc_core.cells import units
from graphsvc_core.text.exact import FIELD
from graphsvc_core.text.tokens import terms

_SAMPLE = 600  # passages of a whole collection
_UNRELATED = 0.2  # a share of the best match, below which a passage is not on the subject
_LEADING = 2  # the best matches, which come first: the question may have one answer after all
_SAME_POINT = 0.35  # the likeness from which the second of those only repeats the first
# Chosen on SummHay's dev questions, each in four wordings.
_POOL = 100  # passages on the subject
_SHARPNESS = 0.7  # of a passage's weight, as its match rises
_DOCUMENT = 0.85  # how far a hit covers what the rest of its document says
_SCENE = 0.2  # the share of the match that the clauses before the last have a say in


def broad_search(view: View, query: Query, k: int) -> Found:
    snapshot = view.snapshot
    pool = on_subject(view, query)
    leading = _LEADING if pool else 0
    if pool is None:
        sample = evenly(snapshot.searched, _SAMPLE)
        current = sample[snapshot.current(sample)]
        pool = Scored(current, np.ones(len(current)))
    passages = pool.rows[_covering(snapshot, pool, k, leading)]
    if len(passages) < k:
        others = query.matcher.best_flat(k + len(passages)).rows
        passages = np.append(passages, others[~np.isin(others, passages)])[:k]
    hits = hits_of(snapshot, Scored(passages, 1 / np.sqrt(np.arange(1, len(passages) + 1))))
    return Found(hits, "broad", "No passage has a word of the subject." if is_unknown(snapshot, query) else None)


def is_unknown(snapshot: Snapshot, query: Query) -> bool:
    """Whether the question has a subject, and the collection has no word of it."""
    stems = terms(query.wording.particulars)
    return bool(stems) and not document_frequency(snapshot, [*stems, *(FIELD + stem for stem in stems)]).any()


def on_subject(view: View, query: Query, unrelated: float = _UNRELATED) -> Scored | None:
    """Return the passages on the question's subject, with weights up to 1; or `None` if it is about everything.

    A passage whose match is below the share `unrelated` of the best is left out.
    """
    if not query.wording.subject:
        return None
    passages, scores = _matches(view, query)
    floor = scores[-1] if len(passages) == _POOL else 0
    if not query.kinds.needs_superseded:
        are_current = view.snapshot.current(passages)
        passages = passages[are_current]
        scores = scores[are_current]
    floor = max(floor, unrelated * scores[0])
    are_related = scores >= floor
    return Scored(passages[are_related], shares(scores[are_related] - floor + 1e-6) ** _SHARPNESS)


def _matches(view: View, query: Query) -> Scored:
    """Return the passages that match the subject best. A last clause counts for more than what sets its scene."""
    wording = query.wording
    whole = query.matcher.with_words(wording.subject)
    if not (wording.last_clause and wording.clause_subject):
        return whole.best_flat(_POOL)
    clause = encoded(view, Matcher.of(view.snapshot, wording.last_clause)).with_words(wording.clause_subject)
    passages = distinct(np.append(whole.best_flat(2 * _POOL).rows, clause.best_flat(2 * _POOL).rows))
    scores = _SCENE * whole.flat_scores(passages) + (1 - _SCENE) * clause.flat_scores(passages)
    return Scored(passages, scores).best(_POOL)


def _covering(snapshot: Snapshot, pool: Scored, k: int, leading: int) -> list[int]:
    """Choose up to `k` positions in `pool`, beginning with its `leading` ones.

    A hit leads to its document, so it also covers much of what that says.
    """
    vectors = units(snapshot.segment.passages.vector[pool.rows])
    vectors = units(vectors - vectors.mean(axis=0) / 2)  # all are on one subject, which should not make them alike
    likeness: Array = (vectors @ vectors.T).clip(0) ** 2
    np.fill_diagonal(likeness, 1)
    weights = pool.scores / likeness.sum(axis=1)  # so that a point counts once, however many passages make it

    documents, document_of = numbered(snapshot.openings[pool.rows])
    by_document = np.zeros((len(documents), len(weights)), np.float32)
    np.maximum.at(by_document, document_of, likeness)
    cover = np.maximum(likeness, _DOCUMENT * by_document[document_of])  # by [hit, passage that it stands in for]

    covered = np.zeros(len(weights))
    chosen: list[int] = []
    for place in range(min(k, len(weights))):
        gains = np.maximum(cover - covered, 0) @ weights * np.sqrt(pool.scores)
        gains[chosen] = -1
        is_next_match = place < leading and likeness[place, :place].max(initial=0) < _SAME_POINT
        best = place if is_next_match else int(gains.argmax())
        chosen.append(best)
        covered = np.maximum(covered, cover[best])
    return chosen
