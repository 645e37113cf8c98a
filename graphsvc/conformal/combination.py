"""Joining the two stages of an answer set: is the right chain read, and is its right answer kept?"""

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
    def fitted(cls, scores: Sequence[Scores], alpha: Fraction, share: float) -> "Bonferroni | None":
        conformities, confidences = zip(*scores, strict=True)
        first = alpha * Fraction(str(share))
        least = Scores(threshold(conformities, first), threshold(confidences, alpha - first))
        return None if FAILED in least else cls(least)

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
        return Bonferroni.fitted(scores, alpha, 0.5 if method == "even" else share)
    rule = Harmonic(tuning, scores, alpha, share)
    return None if rule.least == FAILED else rule
