"""Training a router's decisions on labelled questions, and the account of how well each does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphsvc.evaluation.plots import Chart
from graphsvc.search.revision import Searcher
from graphsvc.search.routing.choice import Routing
from graphsvc.training.router.rows import Labelled
from graphsvc_core.errors import InputError
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.text.keys import question_hash
from graphsvc_router.curves import Curve, Outcome, Point
from graphsvc_router.features import Features, features_of
from graphsvc_router.policy import GRAPH, RETRIEVAL, Router
from graphsvc_router.training import Trained, train

_STEPS = 20  # of the skip rate, in a report


@dataclass(frozen=True, slots=True)
class Report:
    """In percent: on the test questions if there are any, else cross-validated. `groups` is always the latter."""

    training_questions: int
    test_questions: int
    families: list[str]
    threshold: float
    always: float
    never: float
    oracle: float
    as_set: Point
    curve: list[Point]
    groups: dict[str, float | None]

    def chart(self, step: str) -> Chart:
        skipped = [point.skipped for point in self.curve]
        lines = {name: (skipped, [getattr(p, name) for p in self.curve]) for name in ("router", "random", "oracle")}
        lines |= {"always": ([0, 100], [self.always] * 2), "never": ([0, 100], [self.never] * 2)}
        marked = self.as_set.skipped, self.as_set.router
        return Chart(f"Skipping {step}", "Questions skipped (%)", "Accuracy (%)", lines, marked)


def describer(searcher: Searcher | None, router: Router, settings: Settings) -> Callable[[str], Features]:
    """Gives the features that `router` will see of a question."""
    if searcher:
        return lambda text: features_of(searcher.sources(searcher.encoded(text, "auto"), router), router.without)
    return lambda text: features_of(Routing({}, settings).sources(text, None, router), router.without)


def train_router(
    blank: Router, labelled: Sequence[Labelled], describe: Callable[[str], Features], give_up: float, progress: Progress
) -> tuple[Router, dict[str, Report]]:
    """`blank` with a decision for each step that the questions have results for."""
    if not labelled:
        raise InputError("There are no questions to train on.")
    progress.begin("Computing features", "questions", len(labelled))
    outcomes: dict[tuple[str, bool], list[Outcome]] = {}
    for question, results, is_test in labelled:
        features = describe(question)
        for step, result in results.items():
            outcomes.setdefault((step, is_test), []).append(Outcome(features, *result))
        progress.advance(1, 1)
    decisions, reports = {}, {}
    for step in (GRAPH, RETRIEVAL):
        training, test = (outcomes.get((step, is_test), []) for is_test in (False, True))
        if training or test:
            trained = train(training, give_up, progress)
            decisions[step], reports[step] = trained.decision, report_on(trained, len(training), test)
    seen = sorted({question_hash(row.question) for row in labelled if not row.is_test})
    return replace(blank, decisions=decisions, questions=seen), reports


def report_on(trained: Trained, count: int, test: Sequence[Outcome]) -> Report:
    decision = trained.decision
    curve = Curve(test, np.array([decision.gain(outcome.features) for outcome in test])) if test else trained.curve
    return Report(
        training_questions=count,
        test_questions=len(test),
        families=[model.family for model in decision.models],
        threshold=round(decision.threshold, 2),
        always=round(curve.always, 2),
        never=round(curve.never, 2),
        oracle=round(curve.best, 2),
        as_set=curve.below(decision.threshold),
        curve=[curve.at(step / _STEPS) for step in range(_STEPS + 1)],
        groups=trained.groups,
    )
