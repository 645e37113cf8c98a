"""The confidence from which a given share of answers is right, by Learn then Test (Angelopoulos et al. 2021).

A bar just above the (n+1)th highest confidence leaves n answers that are independent draws from all that would reach
it. The binomial test of their share of right ones is therefore exact. A few such bars are tried, and the chance
of failing is split evenly among them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from graphsvc_core.errors import CoverageError

FAILURE = 0.1  # the chance that the calibration's questions are so unusual that the promise does not hold

_GROWTH = 1.6  # from one number of answers that is tried to the next
_MOST_BARS = 6


class Outcome(NamedTuple):
    """The answer to one calibration question."""

    confidence: float
    is_right: bool


def precision_bar(outcomes: Sequence[Outcome], level: float) -> float:
    """Return the lowest bar for which `level` is promised, or raise `CoverageError`."""
    if (bar := _bar(outcomes, level)) is not None:
        return bar
    best = best_precision(outcomes)
    raise CoverageError(
        f"A precision of {level} cannot be promised from the calibration's {len(outcomes):,} answers: it takes "
        f"{_fewest(level, 1):,} confident ones with none wrong. The best level is {best}. Calibrate on more questions, "
        "or lower the level."
    )


def best_precision(outcomes: Sequence[Outcome]) -> float:
    return next((percent / 100 for percent in range(99, 0, -1) if _bar(outcomes, percent / 100) is not None), 0)


def _bar(outcomes: Sequence[Outcome], level: float) -> float | None:
    confidences = sorted((outcome.confidence for outcome in outcomes), reverse=True)
    sizes = _sizes(len(outcomes), level)
    for size in sizes:
        bar = math.nextafter(confidences[size], 1) if size < len(outcomes) else 0
        kept = [outcome.is_right for outcome in outcomes if outcome.confidence >= bar]
        if binomial_tail(sum(kept), len(kept), level) <= FAILURE / len(sizes):
            return bar
    return None


def binomial_tail(right: int, answers: int, level: float) -> float:
    """Return the chance that at least so many answers are right, if each is right with the probability `level`."""

    def log_chance(count: int) -> float:
        ways = math.lgamma(answers + 1) - math.lgamma(count + 1) - math.lgamma(answers - count + 1)
        return ways + count * math.log(level) + (answers - count) * math.log1p(-level)

    return sum(math.exp(log_chance(count)) for count in range(right, answers + 1))


def _sizes(count: int, level: float) -> list[int]:
    """Return the numbers of answers to try, the largest first. They depend on no answer."""
    sizes = [count]
    while len(sizes) < _MOST_BARS and (size := int(sizes[-1] / _GROWTH)) >= _fewest(level, len(sizes) + 1):
        sizes.append(size)
    return sizes


def _fewest(level: float, bars: int) -> int:
    """Return how many answers promise the level if all are right."""
    return math.ceil(math.log(FAILURE / bars) / math.log(level))
