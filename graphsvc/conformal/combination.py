"""Joining the two stages of an answer set: is the right chain read, and is its right answer kept?"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, Protocol, TypeAlias

from graphsvc.conformal.thresholds import FAILED, threshold

Method: TypeAlias = Literal["harmonic", "bonferroni", "even"]


class Scores(NamedTuple):
    """Of a question's right chain, and of the right answer among its samples.

    Where there is no right chain, the first stage bears the failure alone, and `confidence` is 1.
    """

    conformity: float
    confidence: float


class Rule(Protocol):
    def keeps(self, conformity: float, confidence: float) -> bool:
        """It never keeps less of a higher score."""


@dataclass(frozen=True, slots=True)
class Bonferroni:
    """Each stage gets a part of the error. The union bound needs no assumption."""

    least: Scores

    @classmethod
    def even(cls, scores: Sequence[Scores], alpha: Fraction) -> "Bonferroni | None":
        least = Scores(*(threshold(column, alpha / 2) for column in zip(*scores, strict=True)))
        return None if FAILED in least else cls(least)

    @classmethod
    def split(cls, scores: Sequence[Scores], alpha: Fraction, share: float) -> "Bonferroni | None":
        """A stage whose part is too small for its failed questions takes what it lacks from the other.

        That keeps the guarantee. A new question that is covered has not failed, so counting it in would give the
        same parts; and under those, at most `misses` of the n + 1 questions fall short.
        """
        first, second = (sorted(column) for column in zip(*scores, strict=True))
        misses = math.floor(alpha * (len(scores) + 1))
        fewest = first.count(FAILED) + 1
        most = misses - second.count(FAILED) - 1
        rank = min(max(round(share * misses), fewest), most)
        return cls(Scores(first[rank - 1], second[misses - rank - 1])) if fewest <= most else None

    def keeps(self, conformity: float, confidence: float) -> bool:
        return conformity >= self.least.conformity and confidence >= self.least.confidence


class Harmonic:
    """The weighted harmonic mean of the two stages' p-values, each taken among the tuning questions.

    Such a mean is no p-value. The correction is to treat it as a score, and to calibrate that on other questions;
    so nothing is assumed of how the stages depend on each other.
    """

    def __init__(self, tuning: Sequence[Scores], scores: Sequence[Scores], alpha: Fraction, share: float) -> None:
        self._columns = [sorted(column) for column in zip(*tuning, strict=True)]
        self._weights = share, 1 - share
        self.least = threshold([FAILED if FAILED in pair else self._mean(*pair) for pair in scores], alpha)

    def keeps(self, conformity: float, confidence: float) -> bool:
        return self._mean(conformity, confidence) >= self.least

    def _mean(self, *pair: float) -> float:
        stages = zip(self._weights, self._columns, pair, strict=True)
        return 1 / sum(weight * (len(seen) + 1) / (bisect_right(seen, own) + 1) for weight, seen, own in stages)


def rule_of(
    method: Method, tuning: Sequence[Scores], scores: Sequence[Scores], alpha: Fraction, share: float
) -> Rule | None:
    """`share` is the first stage's, and must not depend on `scores`. `None` if the level is out of reach."""
    if method != "harmonic":
        return Bonferroni.even(scores, alpha) if method == "even" else Bonferroni.split(scores, alpha, share)
    rule = Harmonic(tuning, scores, alpha, share)
    return None if rule.least == FAILED else rule
