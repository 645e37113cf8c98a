"""Text that several documents repeat word for word, such as a disclaimer, takes one place among the best hits."""

from collections import defaultdict

import numpy as np

from graphsvc.snapshot.arrays import Array, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import END_OF_TITLE

_LOOKED_AT = 20  # candidates
_LEAST_COPIES = 3


def with_copies_last(snapshot: Snapshot, passages: Array, scores: Array, are_asked_for: Array) -> Array:
    """Return the candidates' scores with every copy but the best below the other good ones, unless it is asked for."""
    best = top(scores, _LOOKED_AT)
    copies = defaultdict(list)
    for candidate in best.tolist():
        words = snapshot.segment.passages.words[passages[candidate]]
        copies[words[(words == END_OF_TITLE).argmax() :].tobytes()].append(candidate)
    later = [candidate for own in copies.values() if len(own) >= _LEAST_COPIES for candidate in own[1:]]
    later = [candidate for candidate in later if not are_asked_for[candidate]]
    if not later:
        return scores
    others = np.delete(np.arange(len(scores)), later)
    floor = scores[others][top(scores[others], _LOOKED_AT)].min()
    lowered = scores.copy()
    lowered[later] *= floor / scores.max() / 2
    return lowered
