"""The bar of `--precision`."""

import numpy as np
import pytest
from scipy.stats import binom

from graphsvc import CalibrationError, CoverageError, KnowledgeGraph
from graphsvc.conformal.precision import FAILURE, Outcome, best_precision, binomial_tail, precision_bar
from support import write_lines


def test_the_promise_holds_for_nine_calibrations_in_ten_and_is_not_idle():
    """An answer of confidence c is right with the chance c, so those above a bar are with the chance (1 + bar) / 2."""
    random = np.random.default_rng(0)
    bars = []
    for _ in range(200):
        confidences = random.random(2000)
        bars.append(precision_bar(list(map(Outcome, confidences, random.random(2000) < confidences)), 0.8))
    assert np.mean((1 + np.array(bars)) / 2 < 0.8) <= FAILURE
    assert np.median(bars) < 0.8


def test_answers_of_one_confidence_are_kept_or_dropped_together():
    outcomes = [Outcome(0.9, True)] * 100 + [Outcome(0.9, False)] * 100
    with pytest.raises(CoverageError, match=r"best level is 0\.4"):
        precision_bar(outcomes, 0.8)


def test_too_few_answers_promise_little():
    assert best_precision([Outcome(1, True)] * 22) < 0.91
    with pytest.raises(CoverageError, match="takes 22 confident"):
        precision_bar([Outcome(1, True)] * 21, 0.9)


@pytest.mark.slow
def test_a_calibration_sets_the_bar_of_ask(tmp_path):
    names = [
        f"{first}{last}" for first in ("Bar", "Cor", "Dun", "Fen", "Gal") for last in ("ley", "wick", "mouth", "by")
    ]
    rows = [
        {"question": f"When did the {name} mill open?", "gold": [name], "answers": [str(1850 + at)]}
        for at, name in enumerate(names)
    ]
    rows.append({"question": "When did the Barley mill close?", "answerable": False})
    with KnowledgeGraph(tmp_path / "store") as graph:
        graph.add({"id": name, "text": f"The {name} mill opened in {1850 + at}."} for at, name in enumerate(names))
        with pytest.raises(CalibrationError, match="graphsvc calibrate"):
            graph.ask(rows[0]["question"], precision=0.7)
        made = graph.calibrate(write_lines(tmp_path / "q.jsonl", rows), answers=True, samples=2)
        assert 0.7 < made.best_level["precision"] < 0.9
        result = graph.ask(rows[0]["question"], precision=0.7)
        assert (result.span, result.warnings) == ("1850", [])
        filtered = graph.ask(rows[0]["question"], precision=0.7, filter={"id": names[:3]})
        assert [warning.code for warning in filtered.warnings] == ["precision_not_promised"]
        with pytest.raises(CoverageError, match="best level"):
            graph.ask(rows[0]["question"], precision=0.95)


@pytest.mark.parametrize(("right", "answers"), [(0, 0), (0, 7), (7, 7), (41, 50), (4600, 5000)])
@pytest.mark.parametrize("level", [0.01, 0.8, 0.99])
def test_the_binomial_tail_is_scipys(right, answers, level):
    assert binomial_tail(right, answers, level) == pytest.approx(binom.sf(right - 1, answers, level))
