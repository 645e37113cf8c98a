"""The first stage's share that gives the smallest answer sets, by Bayesian optimisation on the tuning questions."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from graphsvc.answer.sets.clusters import Cluster
from graphsvc.answer.sets.sampling import Chain, answer_set
from graphsvc.conformal.combination import Method, Scores, rule_of
from graphsvc.conformal.thresholds import error_rate

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9)  # any other takes the share of the nearest

_BOUNDS = 0.02, 0.98
_EVEN = 0.5
_FIRST_TRIES = 4
_TRIES = 6


def best_share(
    method: Method, level: float, tuning: Sequence[Scores], read: Sequence[Sequence[tuple[Chain, list[Cluster]]]]
) -> float:
    """Without the extra `research`, the share is even. The guarantee holds for any."""
    try:
        from bayes_opt import BayesianOptimization
        from bayes_opt.exception import NotUniqueError
    except ImportError:
        return _EVEN

    alpha = error_rate(level)

    @cache
    def size(share: float) -> float:
        rule = rule_of(method, tuning, tuning, alpha, share)
        return sum(len(answer_set(own, rule)) for own in read) / len(read) if rule else math.inf

    if math.isinf(size(_EVEN)):  # then no share reaches the level
        return _EVEN
    optimiser = BayesianOptimization(
        lambda share: -size(round(share, 3)), {"share": _BOUNDS}, random_state=0, verbose=0
    )
    optimiser.probe({"share": _EVEN})
    with warnings.catch_warnings(action="ignore"), suppress(NotUniqueError):  # a step function has flat stretches
        optimiser.maximize(init_points=_FIRST_TRIES, n_iter=_TRIES)
    return min((round(float(tried["params"]["share"]), 3) for tried in optimiser.res), key=size)
