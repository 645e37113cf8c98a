"""Seeded simulations of the finite-sample guarantee."""

import math
from fractions import Fraction

import numpy as np
import pytest

from graphsvc import CoverageError
from graphsvc.conformal.combination import Scores, rule_of
from graphsvc.conformal.thresholds import FAILED, best_level, threshold
from graphsvc.search.coverage.passage_sets import passage_threshold

TRIALS = 20_000
MARGIN = 3 * math.sqrt(0.25 / TRIALS)


def coverage(choose, count, alpha):
    """Of one new question after each calibration. Scores are rounded, so they tie, and 6% of questions fail."""
    random = np.random.default_rng(0)
    table = np.where(
        random.random((TRIALS, count + 1)) < 0.06, FAILED, random.normal(size=(TRIALS, count + 1)).round(2)
    )
    trials = [(choose(row[:-1], alpha), row[-1]) for row in table.tolist()]
    return np.mean([least == FAILED or new >= least for least, new in trials])  # a refusal misleads nobody


@pytest.mark.parametrize(("count", "alpha"), [(9, Fraction(1, 10)), (12, Fraction(1, 5)), (25, Fraction(1, 5))])
def test_coverage_is_at_least_the_level_and_not_much_more(count, alpha):
    assert 1 - alpha - MARGIN <= coverage(threshold, count, alpha) <= 1 - alpha + 1 / (count + 1) + 0.03


def uncorrected(scores, alpha):
    return sorted(scores)[math.floor(alpha * len(scores))]


def without_the_failed(scores, alpha):
    return threshold([score for score in scores if score > FAILED], alpha)


@pytest.mark.parametrize("flawed", [uncorrected, without_the_failed])
def test_the_simulation_catches_a_flawed_threshold(flawed):
    assert coverage(flawed, 25, Fraction(1, 5)) < 0.8 - MARGIN


@pytest.mark.parametrize(
    ("method", "share"), [("harmonic", 0.3), ("bonferroni", 0.3), ("bonferroni", 0.98), ("even", 0)]
)
@pytest.mark.parametrize("correlation", [-1, 0, 1])
@pytest.mark.slow
def test_two_stages_cover_together_however_they_depend_on_each_other(method, share, correlation):
    random, trials, covered, refused = np.random.default_rng(0), 1500, 0, 0
    for _ in range(trials):
        first = random.normal(size=61)
        second = np.exp(-np.exp(-correlation * first if correlation else random.normal(size=61))).round(1)
        pairs = [Scores(*pair) for pair in zip(first, np.where(random.random(61) < 0.05, FAILED, second), strict=True)]
        rule = rule_of(method, pairs[:20], pairs[20:60], Fraction(3, 10), share)
        refused += rule is None
        covered += rule is None or (FAILED not in pairs[60] and rule.keeps(*pairs[60]))
    assert 0.7 - 3 * math.sqrt(0.21 / trials) <= covered / trials < 0.92
    assert refused < 0.05 * trials


def test_a_level_is_refused_with_the_number_needed_or_the_best_possible():
    assert passage_threshold(list(range(9)), 0.9) == 0
    with pytest.raises(CoverageError, match="at least 9 calibration questions, and there were 8"):
        passage_threshold(list(range(8)), 0.9)
    scores = [FAILED] * 5 + list(range(24))
    with pytest.raises(CoverageError, match=r"5 of 29 .* best level is 0\.8\."):
        passage_threshold(scores, 0.801)
    assert passage_threshold(scores, best_level(scores)) == 0
