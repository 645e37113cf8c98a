from dataclasses import replace
from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.questions import for_each, require_one_of
from graphsvc.cli.render.output import print_json


def ask(
    question: options.Question = None,
    queries: options.Queries = None,
    k: options.Count = 5,
    mode: options.Mode = "auto",
    filter: options.Filter = None,
    coverage: options.Coverage = None,
    reader: options.Reader = None,
    tokens: options.Tokens = None,
    token_count: options.TokenCount = None,
    allow_direct: options.AllowDirect = False,
    iterative: options.Iterative = False,
    rounds: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The most searches of --iterative.", show_default="3", rich_help_panel=options.READING
        ),
    ] = None,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question from the passages that a search finds, with citations."""
    from graphsvc.cli.render.answers import AnswerPrinter, print_notices
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.conformal.thresholds import checked_level
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.options.search import checked_count, checked_mode, checked_rounds
    from graphsvc.snapshot.metadata import parse_expressions

    require_one_of(question, queries)
    k, known_mode, conditions = checked_count(k), checked_mode(mode), parse_expressions(filter or ())
    coverage = None if coverage is None else checked_level(coverage)
    checked_rounds(rounds, iterative=iterative)
    statuses = set[str]()

    def run(text: str, id: str | None) -> None:
        printer = None if as_json else AnswerPrinter(id, text)
        result = graph.ask(
            text,
            k,
            mode=known_mode,
            filter=conditions,
            coverage=coverage,
            allow_direct=allow_direct,
            iterative=iterative,
            rounds=rounds,
            listener=printer,
        )
        statuses.add(result.status)
        if printer:
            printer.finish(result)
        else:
            print_json(replace(result, id=id).to_dict())
            print_notices(result, warnings=False)

    with (
        terminal_progress() as progress,
        KnowledgeGraph(
            store, collection, reader=reader, tokens=tokens, token_count=token_count, progress=progress
        ) as graph,
    ):
        for_each(question, queries, run, as_json)
    if "failed" in statuses:
        raise typer.Exit(options.PARTLY_DONE)
