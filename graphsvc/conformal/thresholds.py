"""Split conformal prediction. A higher score is a better one, and a set keeps all that reach the threshold."""

import math
from collections.abc import Sequence
from fractions import Fraction

from graphsvc_core.errors import CoverageError

FAILED = -math.inf  # the score of a question that no set would cover. Leaving it out would void the guarantee


def error_rate(level: float) -> Fraction:
    """Exact, for in floating point 1 - 0.9 is less than a tenth."""
    return 1 - Fraction(str(level))


def threshold(scores: Sequence[float], alpha: Fraction) -> float:
    """A new score that is exchangeable with `scores` lies below this with a probability of at most `alpha`."""
    rank = math.floor(alpha * (len(scores) + 1))
    return sorted(scores)[rank - 1] if rank else FAILED


def best_level(scores: Sequence[float]) -> float:
    """The highest whose threshold is not `FAILED`, to three places."""
    return 1000 * sum(score > FAILED for score in scores) // (len(scores) + 1) / 1000


def require_enough(count: int, level: float, times: int = 1) -> None:
    """`times`: the questions that must be given for each that is calibrated on."""
    if count < (needed := math.ceil(1 / error_rate(level)) - 1):
        raise CoverageError(
            f"A coverage of {level} needs at least {needed * times:,} calibration questions, and there were "
            f"{count * times:,}. Calibrate on more, or lower the level."
        )
