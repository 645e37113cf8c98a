"""An evaluation: each mode's figures on one data set."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from graphsvc.collection import Collection
from graphsvc.evaluation.answer_runs import run_answers, run_closed_book
from graphsvc.evaluation.corpus import index_corpus
from graphsvc.evaluation.coverage import Covering, coverage_charts, measure_coverage
from graphsvc.evaluation.plots import draw_charts
from graphsvc.evaluation.questions import Dataset, LabelledQuestion
from graphsvc.evaluation.runs import run_mode, with_gold
from graphsvc.options.labelled import EvaluationOptions
from graphsvc.results import Evaluation
from graphsvc_core.errors import UsageError


def evaluate(collection: Collection, dataset: Dataset, options: EvaluationOptions, *, is_own: bool) -> Evaluation:
    """`is_own`: the collection was chosen for the data set, and is to hold nothing else."""
    reader = collection.reader_for("--answers") if options.answers else None
    if options.index:
        if not dataset.corpus:
            raise UsageError("--index needs a folder with corpus.jsonl. Index the documents with `graphsvc index`.")
        index_corpus(collection, dataset.corpus, is_own=is_own)
    queries = with_gold(collection.store, dataset)
    return Evaluation(
        dataset=dataset.name,
        split=options.split if dataset.corpus else None,
        collection=collection.store.collection,
        reader=reader.name if reader else None,
        questions=len(queries),
        modes=_coverage(collection, queries, options) if options.levels else _figures(collection, queries, options),
    )


def _coverage(
    collection: Collection, queries: Sequence[LabelledQuestion], options: EvaluationOptions
) -> dict[str, Any]:
    measure = partial(measure_coverage, collection, queries, levels=options.levels, answers=options.answers)
    sets: dict[str, list[Covering]] = {mode: measure(mode) for mode in options.modes}
    if options.plot:
        draw_charts([chart for rows in sets.values() for chart in coverage_charts(rows)], options.plot)
    return sets


def _figures(collection: Collection, queries: Sequence[LabelledQuestion], options: EvaluationOptions) -> dict[str, Any]:
    with Path(options.run_out).open("w", encoding="utf-8") if options.run_out else nullcontext() as file:
        runs = [run_mode(collection, queries, mode, llm_steps=options.llm_steps) for mode in options.modes]
        if file:
            file.writelines(line for run in runs for line in run.trec_lines())
    figures: dict[str, Any] = {run.mode: {**run.metrics, "latency_ms": run.latency_ms} for run in runs}
    for mode in options.modes if options.answers else ():
        ask = partial(collection.ask, mode=mode, iterative=options.iterative)
        answered = run_answers(ask, queries, mode, collection.progress)
        figures[mode] |= answered.metrics | answered.costs
    if options.closed_book:
        answered = run_closed_book(collection.reader_for("--answers"), queries, collection.progress)
        figures["closed-book"] = answered.metrics | answered.costs
    return figures
