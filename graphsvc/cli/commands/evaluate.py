from collections.abc import Iterator
from typing import Any

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.coverage import print_coverage
from graphsvc.cli.render.output import print_json, print_table, shown
from graphsvc.options.labelled import EvaluationOptions

_LABELS = {"em": "EM", "in_accuracy": "In-Accuracy", "llm_calls": "LLM calls"}


@flags.with_flags
def evaluate(
    path: flags.Dataset,
    *,
    options: EvaluationOptions,
    reader: flags.Reader = None,
    tokens: flags.Tokens = None,
    token_count: flags.TokenCount = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Measure recall, latency and answers on labelled questions, for several modes side by side."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.evaluation import report
    from graphsvc.evaluation.corpus import opened_for
    from graphsvc.evaluation.questions import read_dataset
    from graphsvc_core.settings import load_settings

    dataset = read_dataset(path, options)
    settings = load_settings(store=store, collection=collection, reader=reader, tokens=tokens, token_count=token_count)
    with (
        terminal_progress() as progress,
        opened_for(dataset, settings, collection, progress, indexing=options.index) as opened,
    ):
        result = report.evaluate(opened, dataset, options, is_own=not collection)
    if as_json:
        print_json(result.to_dict())
    else:
        print(shown(f"{result.dataset}: {result.questions:,} questions. Percent, with 95% bootstrap intervals."))
        (print_coverage if options.levels else _print_columns)(result.modes)
    if options.answers and not options.levels and any(figures["failed"].mean for figures in result.modes.values()):
        raise typer.Exit(flags.PARTLY_DONE)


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
