"""What the direct route gives a real reader: never and always retrieving, the external features, and the hybrid.

    python bench/direct.py DATASET STORE FILE [--reader NAME] [--limit 300]

Routers are fitted to dev questions and measured on as many test questions. STORE holds a collection named after the
data set. The reader is asked once about each question, and FILE keeps the outcomes, so a stopped run goes on.
"""

import argparse
import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from graphsvc.answer.drafting import Draft
from graphsvc.answer.metrics import measure_answer
from graphsvc.collection import Collection
from graphsvc.evaluation.answer_runs import checked
from graphsvc.evaluation.metrics import estimate
from graphsvc.evaluation.questions import LabelledQuestion, load_dataset
from graphsvc.options.labelled import RouterOptions
from graphsvc_core.progress import Progress
from graphsvc_core.settings import load_settings
from graphsvc_router.curves import Curve, Outcome
from graphsvc_router.features import features_of, hybrid
from graphsvc_router.policy import RETRIEVAL, Router
from graphsvc_router.privacy import private_matter
from graphsvc_router.training import train

SKIPPED = 0.1  # the share at which the classifiers are compared with chance


def outcome_of(collection: Collection, query: LabelledQuestion) -> dict:
    draft = Draft(collection.reader, query.text)
    uncertainty = draft.uncertainty()
    read = checked(collection.ask(query.text))
    draft.require_reader()
    return {
        "question": query.text,
        "uncertainty": uncertainty,
        "draft_calls": draft.llm_calls,
        "known": measure_answer(draft.reading().answer, query.answers),
        "read": measure_answer(read.answer, query.answers),
        "read_calls": read.llm_calls,
        "abstained": read.status == "abstained",
    }


def outcomes(collection: Collection, queries: list[LabelledQuestion], file: Path) -> list[dict]:
    with file.open("a+") as lines:
        lines.seek(0)
        kept = {row["question"]: row for row in map(json.loads, lines)}
        for query in queries:
            if query.text not in kept:
                kept[query.text] = outcome_of(collection, query)
                print(json.dumps(kept[query.text]), file=lines, flush=True)
    return [kept[query.text] for query in queries]


def report(name: str, rows: list[dict], policy: Callable[[dict], tuple[bool, int]]) -> None:
    """`policy` says whether a question goes direct, and how many calls the draft has taken by then."""
    results = []
    for row in rows:
        is_direct, calls = policy(row)
        calls = max(calls, is_direct)
        if is_direct and (row["uncertainty"] or name == "never"):  # else the reader abstained, and it is searched
            results.append((row["known"]["in_accuracy"], 0, calls))
        else:
            results.append((row["read"]["in_accuracy"], 1, calls + row["read_calls"]))
    right, searches, calls = np.array(results).T
    print(f"| {name} | {estimate(right)} | {searches.mean():.2f} | {calls.mean():.2f} |")


def compare(collection: Collection, dev: list[dict], test: list[dict], *, drafts: bool) -> None:
    routing, view = collection.routing()
    sources = {row["question"]: routing.sources_for_text(view, row["question"], Router({})) for row in (*dev, *test)}

    def outcome(row: dict) -> Outcome:
        features = features_of(sources[row["question"]])
        features = hybrid(features, row["uncertainty"] or {}) if drafts else features
        return Outcome(features, row["read"]["in_accuracy"], row["known"]["in_accuracy"])

    seen = [outcome(row) for row in dev if row["uncertainty"] or not drafts]
    decision = train(seen, RouterOptions.give_up, Progress()).decision
    router = Router({RETRIEVAL: decision})
    name = "hybrid" if drafts else "external features"

    def served(row: dict) -> tuple[bool, int]:
        own = sources[row["question"]]
        is_direct = router.choose(own, lambda: row["uncertainty"]).route == "direct"
        return is_direct, row["draft_calls"] * (drafts and not private_matter(own))

    report(name, test, served)
    report(
        f"{name}, with no rule for private matters",
        test,
        lambda row: (decision.gain(outcome(row).features) < decision.threshold, row["draft_calls"] * drafts),
    )
    tested = list(map(outcome, test))
    curve = Curve(tested, np.array([decision.gain(own.features) for own in tested]))
    print(f"    {curve.at(SKIPPED)}; {curve.above_random:+.2f} over chance, at all rates")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    parser.add_argument("file", type=Path)
    parser.add_argument("--reader")
    parser.add_argument("--limit", type=int, default=300)
    arguments = parser.parse_args()
    settings = load_settings(store=arguments.store, collection=arguments.dataset.name, reader=arguments.reader)
    with closing(Collection(settings)) as collection:
        dev, test = (
            outcomes(
                collection, load_dataset(arguments.dataset, split).sampled(arguments.limit).queries, arguments.file
            )
            for split in ("dev", "test")
        )
        print("| | In-Accuracy | Retrieval calls | LLM calls |")
        report("never", test, lambda _: (True, 0))
        report("always", test, lambda _: (False, 0))
        for drafts in (False, True):
            compare(collection, dev, test, drafts=drafts)
    for side in ("read", "known"):
        print(side, {name: str(estimate([row[side][name] for row in test])) for name in test[0][side]})
    print("abstained", estimate([row["abstained"] for row in test]))
    drafted = [row for row in (*dev, *test) if row["uncertainty"]]
    is_wrong = [not row["known"]["in_accuracy"] for row in drafted]
    print(f"How well each signal tells the {sum(is_wrong)} wrong drafts among {len(drafted)}, as an AUC:")
    for signal in drafted[0]["uncertainty"]:
        values = [row["uncertainty"][signal] or 0 for row in drafted]
        print(f"    {signal} {roc_auc_score(is_wrong, np.array(values) * (-1 if signal == 'rouge_l' else 1)):.2f}")


if __name__ == "__main__":
    main()
