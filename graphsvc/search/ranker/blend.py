"""A candidate's final score: that of its chains, with terms and a rule that hold whatever the ranker was trained on."""

import numpy as np

from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.signal_names import ALONE
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array

_USED = [
    ALONE.index(name)
    for name in ("walk", "meeting of what no passage joins", "near the best such meeting", "all are hubs")
]
_OPENING = ALONE.index("opening")
_DISPLACED = 0.9


def blended(chain_scores: Array, signals: Signals, tuning: Tuning) -> Array:
    """Where a question names only hubs, and no passage has two of them, the answer is likely to be where they meet."""
    walk, meeting, nearness, hubs = signals.alone[:, _USED].T
    met = tuning.hub_meeting * meeting**2 * nearness * hubs[0] ** 4
    scores = (1 - tuning.walk_share) * chain_scores + tuning.walk_share * walk**2
    scores = (scores + met) / (1 + met.max())
    # What has all the words of the best, and also a value or a field that is asked for, is better.
    if len(better := signals.more_exact_than(best := int(scores.argmax()))):
        exact = better[(signals.alone[better, _OPENING] + 1e-3 * scores[better]).argmax()]
        if signals.alone[exact, _OPENING] > signals.alone[best, _OPENING]:
            scores[exact], scores[best] = scores[best], max(scores[exact], _DISPLACED * scores[best])
    return np.asarray(scores)
