from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphsvc.cli import options
from graphsvc.cli.render.coverage import print_coverage
from graphsvc.cli.render.output import print_json, print_table, shown
from graphsvc_core.errors import UsageError

if TYPE_CHECKING:
    from graphsvc.evaluation.answer_runs import AnswerRun

_LABELS = {"em": "EM", "in_accuracy": "In-Accuracy", "llm_calls": "LLM calls"}


def evaluate(
    path: options.Dataset,
    index: Annotated[
        bool, typer.Option("--index", help="Index the folder's corpus first, into a collection named after it.")
    ] = False,
    split: options.Split = "test",
    limit: options.Limit = None,
    mode: Annotated[
        list[str] | None,
        typer.Option(
            "--mode",
            metavar="MODE",
            help=f"{options.MODES}. Repeatable.",
            show_default="graph and flat; auto for --coverage",
        ),
    ] = None,
    coverage: Annotated[
        list[float] | None,
        typer.Option(metavar="LEVEL", help="Measure calibrated sets at this level instead. Repeatable."),
    ] = None,
    plot: options.Plot = None,
    run_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rankings here, as a TREC run.")
    ] = None,
    answers: Annotated[
        bool, typer.Option("--answers", help="Measure the reader's answers too.", rich_help_panel=options.READING)
    ] = False,
    closed_book: Annotated[
        bool, typer.Option("--closed-book", help="And its answers with no passage.", rich_help_panel=options.READING)
    ] = False,
    reader: options.Reader = None,
    tokens: options.Tokens = None,
    token_count: options.TokenCount = None,
    iterative: options.Iterative = False,
    llm_steps: options.LlmSteps = False,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Measure recall, latency and answers on labelled questions, for several modes side by side."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.collection import Workbench
    from graphsvc.conformal.thresholds import checked_level
    from graphsvc.evaluation.answer_runs import run_answers, run_closed_book
    from graphsvc.evaluation.corpus import collection_for, index_corpus
    from graphsvc.evaluation.coverage import coverage_charts, measure_coverage
    from graphsvc.evaluation.plots import check_plot_path, draw_charts
    from graphsvc.evaluation.questions import load_dataset
    from graphsvc.evaluation.runs import run_mode, with_gold
    from graphsvc.options.search import checked_mode

    levels = sorted(set(map(checked_level, coverage or ())))
    modes = [checked_mode(name) for name in dict.fromkeys(mode or (["auto"] if levels else ["graph", "flat"]))]
    dataset = load_dataset(path, split).sampled(limit)
    if levels and (closed_book or iterative or run_out or llm_steps):
        raise UsageError("--coverage excludes --closed-book, --iterative, --run-out and --llm-steps. Drop them.")
    if plot and not levels:
        raise UsageError("--plot draws coverage. Add --coverage LEVEL.")
    check_plot_path(plot)
    if (closed_book or iterative) and not answers:
        raise UsageError("--closed-book and --iterative are about answers. Add --answers.")
    if answers:
        dataset.require_answers()
    if index and not dataset.corpus:
        raise UsageError("--index needs a folder with corpus.jsonl. Index the documents with `graphsvc index`.")
    is_own, collection = not collection, collection_for(dataset, store, collection, indexing=index)
    with (
        terminal_progress() as progress,
        Workbench(store, collection, reader=reader, tokens=tokens, token_count=token_count, progress=progress) as graph,
    ):
        reading = graph.reader_for("--answers") if answers else None
        if index and dataset.corpus:
            index_corpus(graph, dataset.corpus, is_own=is_own)
        queries = with_gold(graph.store, dataset)
        about = {"dataset": dataset.name, "split": split if dataset.corpus else None, "collection": collection}
        about |= {"reader": reading.name} if reading else {}
        if levels:
            sets = {name: measure_coverage(graph, queries, name, levels, progress, answers=answers) for name in modes}
            if plot:
                draw_charts([chart for rows in sets.values() for chart in coverage_charts(rows)], plot)
            _report(about, len(queries), sets, print_coverage, as_json)
            return
        with run_out.open("w", encoding="utf-8") if run_out else nullcontext() as file:
            runs = [run_mode(graph, queries, name, progress, llm_steps=llm_steps) for name in modes]
            if file:
                file.writelines(line for run in runs for line in run.trec_lines())
        columns: dict[str, dict[str, Any]] = {run.mode: {**run.metrics, "latency_ms": run.latency_ms} for run in runs}
        answered: dict[str, AnswerRun] = {
            name: run_answers(partial(graph.ask, mode=name, iterative=iterative), queries, name, progress)
            for name in (modes if reading else ())
        }
        if reading and closed_book:
            answered["closed-book"] = run_closed_book(reading, queries, progress)
    for name, run in answered.items():
        columns[name] = columns.get(name, {}) | run.metrics | run.costs
    _report(about, len(queries), columns, _print_columns, as_json)
    if any(run.metrics["failed"].mean for run in answered.values()):
        raise typer.Exit(options.PARTLY_DONE)


def _report(about: dict[str, Any], count: int, modes: object, show: Callable[[Any], None], as_json: bool) -> None:
    if as_json:
        print_json({**about, "questions": count, "modes": modes})
    else:
        print(shown(f"{about['dataset']}: {count:,} questions. Percent, with 95% bootstrap intervals."))
        show(modes)


def _print_columns(columns: dict[str, dict[str, Any]]) -> None:
    cells = [dict(_cells(figures)) for figures in columns.values()]
    labels = dict.fromkeys(label for column in cells for label in column)
    print_table([["", *columns], *([label, *(column.get(label, "") for column in cells)] for label in labels)])


def _cells(figures: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in figures.items():
        label = _LABELS.get(name) or name.replace("_", " ").capitalize()
        if name == "latency_ms":
            yield from ((f"{which} ms", f"{ms:.1f}") for which, ms in value.items())
        else:
            yield label, f"{value:g}" if isinstance(value, int | float) else str(value)
