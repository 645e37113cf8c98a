from contextlib import closing, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.output import print_json, shown
from graphsvc_core.errors import InputError, UsageError

if TYPE_CHECKING:
    from graphsvc.evaluation.runs import Run


def evaluate(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="DATASET", help="A folder in the BEIR layout, or a JSON Lines file of labelled questions."
        ),
    ],
    index: Annotated[
        bool, typer.Option("--index", help="Index the folder's corpus first, into a collection named after it.")
    ] = False,
    split: Annotated[str, typer.Option(metavar="NAME", help="The folder's split.")] = "test",
    mode: Annotated[
        list[str] | None,
        typer.Option("--mode", metavar="MODE", help=f"{options.MODES}. Repeatable.", show_default="graph and flat"),
    ] = None,
    run_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rankings here, as a TREC run.")
    ] = None,
    llm_steps: options.LlmSteps = False,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Measure recall and latency on labelled questions, for several modes side by side."""
    from graphsvc.cli.progress import terminal_progress
    from graphsvc.evaluation.questions import load_dataset
    from graphsvc.evaluation.runs import collection_for, run_mode, with_gold
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.search.limits import checked_mode
    from graphsvc_core.settings import load_settings
    from graphsvc_core.stores import open_store

    modes = [checked_mode(name) for name in dict.fromkeys(mode or ("graph", "flat"))]
    dataset = load_dataset(path, split)
    if index and not dataset.corpus:
        raise UsageError("--index needs a folder with corpus.jsonl. Index the documents with `graphsvc index`.")
    collection = collection_for(dataset, load_settings(store=store, collection=collection), indexing=index)
    with (
        terminal_progress() as progress,
        KnowledgeGraph(store, collection, progress=progress) as graph,
        closing(open_store(load_settings(store=store, collection=collection))) as opened,
    ):
        if index and dataset.corpus and (failed := graph.index(dataset.corpus).failed):
            raise InputError(f"{len(failed)} records of the corpus were not indexed. The first: {failed[0].message}")
        queries = with_gold(opened, dataset)
        with run_out.open("w", encoding="utf-8") if run_out else nullcontext() as file:
            runs = [run_mode(graph, queries, name, progress, llm_steps=llm_steps) for name in modes]
            if file:
                file.writelines(line for run in runs for line in run.trec_lines())
    about = {"dataset": dataset.name, "split": split if dataset.corpus else None, "collection": collection}
    if as_json:
        figures = {
            run.mode: {**{name: asdict(e) for name, e in run.metrics.items()}, "latency_ms": run.latency_ms}
            for run in runs
        }
        print_json({**about, "questions": len(dataset.queries), "modes": figures})
    else:
        print(shown(f"{dataset.name}: {len(dataset.queries):,} questions. Percent, with 95% bootstrap intervals."))
        _print_table(runs)


def _print_table(runs: list["Run"]) -> None:
    rows = [["", *(run.mode for run in runs)]]
    for name in runs[0].metrics:
        estimates = (run.metrics[name] for run in runs)
        rows.append([name.capitalize(), *(f"{e.mean:.1f} ({e.low:.1f}-{e.high:.1f})" for e in estimates)])
    rows += [[f"{name} ms", *(f"{run.latency_ms[name]:.1f}" for run in runs)] for name in runs[0].latency_ms]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
