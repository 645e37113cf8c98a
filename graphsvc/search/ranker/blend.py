"""A candidate's final score: that of its chains, with two terms that hold whatever the ranker was trained on."""

import numpy as np

from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.signal_names import ALONE
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array

_USED = [
    ALONE.index(name)
    for name in ("walk", "meeting of what no passage joins", "near the best such meeting", "all are hubs")
]


def blended(chain_scores: Array, signals: Signals, tuning: Tuning) -> Array:
    """Where a question names only hubs, and no passage has two of them, the answer is likely to be where they meet."""
    walk, meeting, nearness, hubs = signals.alone[:, _USED].T
    met = tuning.hub_meeting * meeting**2 * nearness * hubs**4
    scores = (1 - tuning.walk_share) * chain_scores + tuning.walk_share * walk**2
    return np.asarray((scores + met) / (1 + met.max()))
