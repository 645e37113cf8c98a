"""Sets that hold all the evidence of a question."""

import math
from collections.abc import Sequence

from graphsvc.conformal.thresholds import FAILED, best_level, error_rate, require_enough, threshold
from graphsvc.results import SearchResult
from graphsvc_core.errors import CoverageError

SET_DEPTH = 50  # the most passages in a set
# Any values keep the guarantee; these gave the smallest sets on the dev splits.
_FLAT_TEMPERATURE = 0.1  # puts the flat route's scores on the graph's scale, which is exponential
_RANK_COST = 2.0  # keeps a long tail of near-equal scores out
_LEAST_SHARE = 1e-9
CONSTANTS = SET_DEPTH, _FLAT_TEMPERATURE, _RANK_COST


def conformities(ranking: SearchResult) -> list[float]:
    """Return, for each hit, a score that compares across questions: 0 for the first, and falling."""
    best = max(ranking.results[0].score, _LEAST_SHARE) if ranking.results else 1
    shares = [max(hit.score / best, _LEAST_SHARE) for hit in ranking.results]
    logs = (
        map(math.log, shares)
        if ranking.route in ("graph", "deep")
        else ((share - 1) / _FLAT_TEMPERATURE for share in shares)
    )
    return [log - _RANK_COST * math.log(rank) for rank, log in enumerate(logs, 1)]


def passage_threshold(scores: Sequence[float], level: float) -> float:
    """Return the conformity down to which a set must take hits. `scores` are those of the calibration questions."""
    require_enough(len(scores), level)
    if (least := threshold(scores, error_rate(level))) == FAILED:
        raise CoverageError(
            f"A coverage of {level} is out of this search's reach: for {scores.count(FAILED):,} of {len(scores):,} "
            f"calibration questions, some evidence is not in the top {SET_DEPTH}. "
            f"The best level is {best_level(scores)}."
        )
    return least


def set_size(ranking: SearchResult, least: float) -> int:
    return sum(conformity >= least for conformity in conformities(ranking))
