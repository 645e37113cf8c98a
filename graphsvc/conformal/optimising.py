"""The first stage's share that gives the smallest answer sets, by Bayesian optimisation on the tuning questions."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from graphsvc.conformal.answer_sets import Chain, answer_set
from graphsvc.conformal.clusters import Cluster
from graphsvc.conformal.combination import Method, Scores, rule_of
from graphsvc.conformal.thresholds import FAILED, error_rate

LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9)  # any other takes the share of the nearest

_BOUNDS = 0.02, 0.98
_FIRST_TRIES, _TRIES = 4, 6


def best_share(
    method: Method, level: float, tuning: Sequence[Scores], read: Sequence[Sequence[tuple[Chain, list[Cluster]]]]
) -> float:
    from bayes_opt import BayesianOptimization
    from bayes_opt.exception import NotUniqueError

    alpha = error_rate(level)
    low, high = _BOUNDS
    if method == "bonferroni":
        # The smallest sets lie at the edge of a stage's reach, where other questions would as often as not be refused.
        first, second = (_error_needed(column) / float(alpha) for column in zip(*tuning, strict=True))
        if first + second >= 1 - _BOUNDS[0]:
            return round(first / (first + second), 3)
        low, high = first, 1 - second

    @cache
    def size(share: float) -> float:
        rule = rule_of(method, tuning, tuning, alpha, share)
        return sum(len(answer_set(own, rule)) for own in read) / len(read) if rule else math.inf

    if math.isinf(size(middle := round((low + high) / 2, 3))):
        return middle
    optimiser = BayesianOptimization(
        lambda share: -size(round(share, 3)), {"share": (low, high)}, random_state=0, verbose=0
    )
    optimiser.probe({"share": middle})
    with warnings.catch_warnings(action="ignore"), suppress(NotUniqueError):  # a step function has flat stretches
        optimiser.maximize(init_points=_FIRST_TRIES, n_iter=_TRIES)
    return min((round(float(tried["params"]["share"]), 3) for tried in optimiser.res), key=size)


def _error_needed(scores: Sequence[float]) -> float:
    """A stage's rate of failure, and a standard error more."""
    rate = (scores.count(FAILED) + 1) / (len(scores) + 1)
    return rate + math.sqrt(rate * (1 - rate) / len(scores))
