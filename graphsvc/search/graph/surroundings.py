"""The passages before and after those that match a question, which may be about it without saying so."""

import numpy as np

from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, distinct, shares
from graphsvc.snapshot.indexes import Snapshot

STEPS = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
_FADING = 0.75 ** (np.abs(STEPS) - 1)
_SHARPNESS = 3  # so that one good match nearby outweighs many poor ones
_SUPPORT = 0.3  # beside a passage's own match
_CENTRES = 8


def support(question: Question, around: Array) -> Array:
    """How well each passage's neighbours match. `around` is by [passage, one of `STEPS`]."""
    matches, there = np.zeros(around.shape), around >= 0
    matches[there] = question.flat_scores(around[there])
    return np.asarray(matches**_SHARPNESS @ _FADING)


def best_neighbours(snapshot: Snapshot, question: Question, matching: Array, k: int) -> Array:
    """Of the first of `matching`, other than those."""
    near = snapshot.around(matching[:_CENTRES], STEPS)
    if not len(near := np.setdiff1d(distinct(near[near >= 0]), matching, assume_unique=True)):
        return near
    scores = question.flat_scores(near) + _SUPPORT * shares(support(question, snapshot.around(near, STEPS)))
    return Scored(near, scores).best(k).rows
