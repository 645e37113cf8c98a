"""Training a router's decisions on labelled questions, and the account of how well each does."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphsvc.answer.readers.choice import no_reader
from graphsvc.collection import Collection
from graphsvc.evaluation.plots import Chart, draw_charts
from graphsvc.evaluation.questions import Dataset
from graphsvc.evaluation.runs import with_gold
from graphsvc.options.labelled import RouterOptions
from graphsvc.results import TrainedRouter
from graphsvc.search.routing.choice import ROUTER_ARTIFACT, Routing
from graphsvc.snapshot.view import View
from graphsvc.training.router.labelling import label_questions, with_drafts
from graphsvc.training.router.rows import Labelled, read_outcomes, read_table
from graphsvc_core.errors import InputError, UsageError
from graphsvc_core.progress import Progress
from graphsvc_core.text.keys import question_hash
from graphsvc_router.curves import Curve, Outcome, Point
from graphsvc_router.features import GROUPS, TRIPLES, UNCERTAINTY, VIEWS, Features, features_of, group_of, hybrid
from graphsvc_router.policy import GRAPH, RETRIEVAL, Router
from graphsvc_router.training import MIN_QUESTIONS, Trained, train

_STEPS = 20  # of the skip rate, in a report
_FILE = "graphsvc-router.npz"  # where there is no collection to keep it in

log = logging.getLogger("graphsvc")


@dataclass(frozen=True, slots=True)
class Report:
    """In percent: on the test questions if there are any, else cross-validated. `groups` is always the latter.

    `uncertainty` names the signals of that group that the decision goes by.
    """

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
    uncertainty: list[str]

    def chart(self, step: str) -> Chart:
        skipped = [point.skipped for point in self.curve]
        lines = {name: (skipped, [getattr(p, name) for p in self.curve]) for name in ("router", "random", "oracle")}
        lines |= {"always": ([0, 100], [self.always] * 2), "never": ([0, 100], [self.never] * 2)}
        marked = self.as_set.skipped, self.as_set.router
        return Chart(f"Skipping {step}", "Questions skipped (%)", "Accuracy (%)", lines, marked)


def train_router(collection: Collection, dataset: Dataset | None, options: RouterOptions) -> TrainedRouter:
    if (dataset is None) == (options.outcomes is None) or (options.outcomes and (options.answers or options.limit)):
        raise UsageError("Give either a DATASET or --outcomes FILE. --answers and --limit are for a DATASET.")
    if unknown := [group for group in options.without or () if group not in GROUPS]:
        raise UsageError(f"--without takes one of {', '.join(GROUPS)}; not {unknown[0]!r}.")
    files = (VIEWS, options.views), (TRIPLES, options.triples)
    tables = {kind: read_table(Path(path), kind) for kind, path in files if path}
    blank = Router({}, tables, options.without or (), options.cross_encoder)
    (routing, view) = collection.routing()
    labelled = _labelled(collection, dataset, options)
    labelled = _as_served(labelled) if options.uncertainty else labelled
    router, reports = _fit(blank, labelled, describer(routing, view, blank), options.give_up, collection.progress)
    if options.uncertainty:
        _check_signals(router, labelled)
    if out := options.out or (None if view else _FILE):
        Path(out).write_bytes(router.to_bytes())
    else:
        collection.keep(ROUTER_ARTIFACT, router.to_bytes())
    if options.plot:
        draw_charts([report.chart(step) for step, report in reports.items()], options.plot)
    return TrainedRouter(decisions=reports, file=str(out) if out else None)


def _labelled(collection: Collection, dataset: Dataset | None, options: RouterOptions) -> list[Labelled]:
    flag = "--uncertainty" if options.uncertainty else "--answers" if options.answers else None
    reader = collection.reader_for(flag) if flag else None
    if options.uncertainty and reader and not reader.is_llm:
        raise no_reader("--uncertainty")
    if dataset:
        return label_questions(collection, with_gold(collection.store, dataset), reader, drafts=options.uncertainty)
    labelled = read_outcomes(Path(options.outcomes or ""))
    return with_drafts(labelled, reader, collection.progress) if reader else labelled


def _as_served(labelled: Sequence[Labelled]) -> list[Labelled]:
    """A question with no draft is searched whatever the hybrid would decide, so that does not learn from it."""
    if (count := sum(bool(row.uncertainty) and not row.is_test for row in labelled)) < MIN_QUESTIONS:
        raise InputError(
            f"The reader answered {count} of the questions from its own knowledge, and --uncertainty needs "
            f"{MIN_QUESTIONS}. Give more questions, or leave it out."
        )
    return [
        row._replace(results={step: own for step, own in row.results.items() if row.uncertainty or step != RETRIEVAL})
        for row in labelled
    ]


def _check_signals(router: Router, labelled: Sequence[Labelled]) -> None:
    if not router.needs_drafts:
        raise InputError(
            "The reader's samples never vary, and it gives no log-probabilities. Check that its server heeds the "
            "temperature, or leave --uncertainty out."
        )
    if all(row.uncertainty["sar"] is None for row in labelled if row.uncertainty):
        log.warning("The reader gives no log-probabilities, so only the signals of its samples are used.")


def describer(routing: Routing, view: View | None, router: Router) -> Callable[[str], Features]:
    """Gives the features that `router` will see of a question."""
    return lambda text: features_of(routing.sources_for_text(view, text, router), router.without)


def _fit(
    blank: Router, labelled: Sequence[Labelled], describe: Callable[[str], Features], give_up: float, progress: Progress
) -> tuple[Router, dict[str, Report]]:
    """`blank` with a decision for each step that the questions have results for."""
    if not labelled:
        raise InputError("There are no questions to train on.")
    progress.begin("Computing features", "questions", len(labelled))
    outcomes: dict[tuple[str, bool], list[Outcome]] = {}
    for question, results, is_test, uncertainty in labelled:
        external = describe(question)
        for step, result in results.items():
            features = hybrid(external, uncertainty) if step == RETRIEVAL and uncertainty else external
            outcomes.setdefault((step, is_test), []).append(Outcome(features, *result))
        progress.advance(1, 1)
    decisions = {}
    reports = {}
    for step in (GRAPH, RETRIEVAL):
        training, test = (outcomes.get((step, is_test), []) for is_test in (False, True))
        if training or test:
            trained = train(training, give_up, progress)
            decisions[step] = trained.decision
            reports[step] = report_on(trained, len(training), test)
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
        uncertainty=[name for name in decision.inputs.names if group_of(name) == UNCERTAINTY],
    )
