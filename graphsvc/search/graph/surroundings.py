"""The passages before and after those that match a question, which may be about it without saying so."""

import numpy as np

from graphsvc.search.flat.matcher import Matcher
from graphsvc.snapshot.arrays import Array, Scored, as_rows, shares
from graphsvc.snapshot.indexes import Snapshot

_STEPS = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])  # from a passage to its neighbours
_FADING = 0.75 ** (np.abs(_STEPS) - 1)
_SUPPORT = 0.3  # the weight of the matches around a passage, beside its own
_CENTRES = 8  # the best matches, whose neighbours may be candidates


def matches_around(snapshot: Snapshot, matcher: Matcher, passages: Array) -> Array:
    """Return how well the neighbours of each passage match the question. The nearer ones count more."""
    neighbours = snapshot.around(passages, _STEPS)
    are_there = neighbours >= 0
    scores = matcher.flat_scores(neighbours[are_there])
    matches = np.zeros(neighbours.shape)
    matches[are_there] = scores * scores * scores  # so that one good match nearby outweighs many poor ones
    return np.asarray(matches @ _FADING)


def best_neighbours(snapshot: Snapshot, matcher: Matcher, matching: Array, k: int) -> Array:
    """Return the `k` most promising neighbours of the best of `matching` that are not among `matching` themselves."""
    around = snapshot.around(matching[:_CENTRES], _STEPS)
    neighbours = as_rows(sorted(set(around.ravel().tolist()) - {-1, *matching.tolist()}))
    if not len(neighbours):
        return neighbours
    scores = matcher.flat_scores(neighbours) + _SUPPORT * shares(matches_around(snapshot, matcher, neighbours))
    return Scored(neighbours, scores).best(k).rows
