"""The part of train.py that fits the classifiers of a question's form, and the default router.

Only training rows and dev splits are fitted to. The `direct` decision is fitted to the answers of Llama-3.1-8B.
"""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import graphsvc_router
from graphsvc.collection import Collection
from graphsvc.evaluation.questions import load_dataset
from graphsvc.search.routing.choice import Routing
from graphsvc.training.router.fitting import describer, report_on
from graphsvc.training.router.labelling import label_questions
from graphsvc.training.router.rows import read_outcomes
from graphsvc_core.progress import Progress
from graphsvc_core.settings import load_settings
from graphsvc_router.clues import clues
from graphsvc_router.curves import Outcome
from graphsvc_router.decision import Decision
from graphsvc_router.form import BIAS, FORM_FILE, FormModel
from graphsvc_router.policy import (
    DEEP,
    DEFAULT_FILE,
    GRAPH,
    GRAPH_UNSEEN,
    RETRIEVAL,
    Router,
    default_bytes,
    default_router,
)
from graphsvc_router.tables import Table
from graphsvc_router.training import train

PACKAGE = Path(graphsvc_router.__file__).parent
GIVE_UP = {GRAPH: 0.02, GRAPH_UNSEEN: 0.25, RETRIEVAL: 0.2}  # points, cross-validated
SKIPS_JUDGE = 0.58  # the share of questions that `auto` answers without it
# Chosen by cross-validation on the training rows.
TYPE_C = 0.01
HOPS_C = 0.1
TYPE_SCALE = 4  # turns margins into logits
TYPES_AS_HOPS = 0.5  # the weight of Mintaka's generic and multihop questions, as further examples of complexity
HOPS_BIAS = -0.2


def rows_of(folder: Path, name: str, split: str) -> list[dict]:
    lines = (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [row for row in map(json.loads, lines) if row["split"] == split]


def fit_form(typed: list[dict], hopped: list[dict]) -> FormModel:
    extra = [row for row in typed if row["type"] in ("generic", "multihop")]
    counter = CountVectorizer(analyzer=clues, min_df=2).fit([row["question"] for row in typed + hopped])
    by_type = LinearSVC(C=TYPE_C, multi_class="crammer_singer", random_state=0, max_iter=10_000).fit(
        counter.transform([row["question"] for row in typed]), [row["type"] for row in typed]
    )
    by_hops = LogisticRegression(C=HOPS_C, class_weight="balanced").fit(
        counter.transform([row["question"] for row in hopped + extra]),
        [row["hops"] == "multi-hop" for row in hopped] + [row["type"] == "multihop" for row in extra],
        [1] * len(hopped) + [TYPES_AS_HOPS] * len(extra),
    )
    weights = dict(
        zip(counter.get_feature_names_out(), np.vstack([TYPE_SCALE * by_type.coef_, by_hops.coef_]).T, strict=True)
    )
    weights[BIAS] = [*TYPE_SCALE * by_type.intercept_, by_hops.intercept_[0] + HOPS_BIAS]
    table = Table.of(weights, len(by_type.classes_) + 1)
    return FormModel(by_type.classes_.tolist(), Table(table.keys, table.values.astype(np.float16)))


def form_scores(model: FormModel, typed: list[dict], hopped: list[dict]) -> tuple[float, float]:
    """Type accuracy, and complexity macro-F1."""
    shares = [model.classify(row["question"])[0] for row in typed]
    right = [max(own, key=own.get) == row["type"] for own, row in zip(shares, typed, strict=True)]
    said = [model.classify(row["question"])[1] > 0.5 for row in hopped]
    return float(np.mean(right)), f1_score([row["hops"] == "multi-hop" for row in hopped], said, average="macro")


def outcomes_by_step(
    sets: Mapping[str, Path], store: Path, rows: Path
) -> tuple[dict[str, list[Outcome]], list[Outcome]]:
    """Those to train each decision on, and the test rows of the direct one."""
    unseen = describer(Routing({}, load_settings()), None, Router({}))
    outcomes: dict[str, list[Outcome]] = {GRAPH: [], GRAPH_UNSEEN: [], RETRIEVAL: []}
    for name, folder in sets.items():
        with closing(Collection(load_settings(store=str(store), collection=name))) as graph:
            seen = describer(*graph.routing(), Router({}))
            for row in label_questions(graph, load_dataset(folder, "dev").queries, None):
                outcomes[GRAPH].append(Outcome(seen(row.question), *row.results[GRAPH]))
                outcomes[GRAPH_UNSEEN].append(Outcome(unseen(row.question), *row.results[GRAPH]))
    test: list[Outcome] = []
    for row in read_outcomes(rows / "outcomes.jsonl"):
        (test if row.is_test else outcomes[RETRIEVAL]).append(Outcome(unseen(row.question), *row.results[RETRIEVAL]))
    return outcomes, test


def train_form(rows: Path, *, test: bool) -> None:
    """`rows` is the folder of the router's labelled questions."""
    files = "question_types", "question_hops"
    form = fit_form(*(rows_of(rows, name, "train") for name in files))
    (PACKAGE / FORM_FILE).write_bytes(form.to_bytes())
    if test:
        scores = form_scores(form, *(rows_of(rows, name, "test") for name in files))
        print("type accuracy {:.3f}, complexity macro-F1 {:.3f}".format(*scores))


def train_deep_decision(outcomes: list[Outcome]) -> None:
    """Its threshold is set by the time that may be spent, and not by the recall that may be lost."""
    trained = train(outcomes, 0, Progress())
    threshold = float(np.quantile([trained.decision.gain(outcome.features) for outcome in outcomes], SKIPS_JUDGE))
    print(DEEP, f"always {trained.curve.always:.1f}, never {trained.curve.never:.1f}", trained.curve.at(SKIPS_JUDGE))
    _write({DEEP: replace(trained.decision, threshold=threshold)})


def _write(decisions: Mapping[str, Decision]) -> None:
    """The default router keeps its other decisions."""
    (PACKAGE / DEFAULT_FILE).write_bytes(Router({**default_router().decisions, **decisions}).to_bytes())
    default_bytes.cache_clear()
    default_router.cache_clear()


def train_router(sets: Mapping[str, Path], store: Path, rows: Path, *, test: bool) -> None:
    by_step, test_outcomes = outcomes_by_step(sets, store, rows)
    decisions = {}
    for step, outcomes in by_step.items():
        trained = train(outcomes, GIVE_UP[step], Progress())
        decisions[step] = trained.decision
        report = report_on(trained, len(outcomes), test_outcomes if test and step == RETRIEVAL else [])
        print(step, report.families, f"always {report.always}, never {report.never}", report.as_set, report.groups)
    _write(decisions)
