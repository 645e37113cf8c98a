"""The `broad` mode: passages that cover the different things said on a subject.

It is greedy facility location: each next hit is the one that best stands in for what the earlier ones leave out.
"""

import numpy as np

from graphsvc.search.hits import Found, hits_of
from graphsvc.search.question import Question
from graphsvc.search.wording import subject_words
from graphsvc.snapshot.arrays import Array, Scored, numbered, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.cells import units

POOL = 120  # passages on the subject
_SAMPLE = 600  # of a whole collection
SHARP = 2
SIM = 2
SAME = 0.7
OWN = 0.5
DAMP = 0.5


def broad_search(snapshot: Snapshot, question: Question, k: int) -> Found:
    searched = snapshot.searched
    if (pool := on_subject(snapshot, question)) is None:
        rows = searched[np.linspace(0, len(searched) - 1, min(len(searched), _SAMPLE)).astype(np.intp)]
        pool = Scored(rows, np.ones(len(rows)))
    rows = pool.rows[_covering(snapshot, pool, k)]
    if len(rows) < k:
        others = question.best_flat(k + len(rows)).rows
        rows = np.append(rows, others[~np.isin(others, rows)])[:k]
    return Found(hits_of(snapshot, Scored(rows, 1 / np.sqrt(np.arange(1, len(rows) + 1)))), "broad")


def on_subject(snapshot: Snapshot, question: Question) -> Scored | None:
    """The passages that match it, with weights up to 1. `None` for a question such as "What are the main themes?"."""
    if not (subject := subject_words(question.words)):
        return None
    rows, scores = question.reworded(subject).best_flat(POOL)
    floor = min(scores[-1], scores[0] / 2) if len(rows) < POOL else scores[-1]
    return Scored(rows, shares(scores - floor + 1e-6) ** SHARP)


def _covering(snapshot: Snapshot, pool: Scored, k: int) -> list[int]:
    """Positions in `pool`."""
    vectors = units(snapshot.segment.passages.vector[pool.rows])
    vectors = units(vectors - 0.5 * vectors.mean(axis=0))
    likeness: Array = (vectors @ vectors.T).clip(0) ** SIM
    np.fill_diagonal(likeness, 1)
    # What many passages repeat counts for more than what one says, but not in proportion.
    weights = pool.scores / likeness.sum(axis=1) ** DAMP
    documents, which = numbered(snapshot.openings[pool.rows])
    by_document = np.zeros((len(documents), len(weights)), np.float32)
    np.maximum.at(by_document, which, likeness)
    cover = np.maximum(likeness, SAME * by_document[which])
    covered, chosen = np.zeros(len(weights)), list[int]()
    for _ in range(min(k, len(weights))):
        gains = np.maximum(cover - covered, 0) @ weights * pool.scores**OWN
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, cover[chosen[-1]])
    return chosen
