"""The passages before and after those that match a question, which may be about it without saying so."""

import numpy as np

from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, as_rows, shares
from graphsvc.snapshot.indexes import Snapshot

STEPS = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
_FADING = 0.75 ** (np.abs(STEPS) - 1)
_SUPPORT = 0.3  # beside a passage's own match
_CENTRES = 8


def support(question: Question, around: Array) -> Array:
    """How well each passage's neighbours match. `around` is by [passage, one of `STEPS`]."""
    matches, there = np.zeros(around.shape), around >= 0
    scores = question.flat_scores(around[there])
    matches[there] = scores * scores * scores  # so that one good match nearby outweighs many poor ones
    return np.asarray(matches @ _FADING)


def best_neighbours(snapshot: Snapshot, question: Question, matching: Array, k: int) -> Array:
    """Of the first of `matching`, other than those."""
    near = snapshot.around(matching[:_CENTRES], STEPS)
    if not len(near := as_rows(sorted(set(near.ravel().tolist()) - {-1, *matching.tolist()}))):
        return near
    scores = question.flat_scores(near) + _SUPPORT * shares(support(question, snapshot.around(near, STEPS)))
    return Scored(near, scores).best(k).rows
