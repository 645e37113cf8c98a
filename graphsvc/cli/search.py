from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.output import print_error, print_json
from graphsvc_core.errors import UsageError

if TYPE_CHECKING:
    from graphsvc.results import SearchResult


def search(
    question: Annotated[str | None, typer.Argument(help="The question, in quotes.", show_default=False)] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON Lines file of questions, in place of one.")
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many passages to return.")] = 5,
    mode: Annotated[str, typer.Option("--mode", metavar="MODE", help=f"One of {options.MODES}.")] = "graph",
    filter: Annotated[
        list[str] | None,
        typer.Option(metavar="EXPR", help="Use only documents with KEY=VALUE, KEY>=VALUE or KEY<=VALUE. Repeatable."),
    ] = None,
    cypher: Annotated[
        bool, typer.Option("--cypher", help="On Neo4j: add a query and a Browser link that draw the paths.")
    ] = False,
    llm_steps: options.LlmSteps = False,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Find the passages that answer a question, each with the path that led to it."""
    from graphsvc.cli.progress import terminal_progress
    from graphsvc.drawing import require_neo4j
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.search.filters import parse_expressions
    from graphsvc.search.limits import checked_count, checked_mode
    from graphsvc_core.settings import load_settings

    if (question is None) == (queries is None):
        raise UsageError("Give either a question or --queries FILE.")
    if cypher:
        require_neo4j(load_settings(store=store))
    with terminal_progress() as progress, KnowledgeGraph(store, collection, progress=progress) as graph:
        ask = partial(
            graph.search,
            k=checked_count(k),
            mode=checked_mode(mode),
            filter=parse_expressions(filter or ()),
            cypher=cypher,
            llm_steps=llm_steps,
        )
        if queries:
            _search_file(ask, queries, as_json)
            return
        result = ask(question or "")
    _print(result, as_json)


def _search_file(ask: Callable[[str], "SearchResult"], path: Path, as_json: bool) -> None:
    from graphsvc.evaluation.questions import read_queries
    from graphsvc_core.records import Failure

    failures = 0
    for query in read_queries(path):
        if isinstance(query, Failure):
            failure = query
        else:
            try:
                _print(replace(ask(query.text), id=query.id), as_json)
                continue
            except UsageError as error:
                failure = Failure(query.id, error.code, f"Question {query.id}: {error}")
        failures += 1
        if as_json:
            print_json(
                {"id": failure.id, "error": {"code": failure.code, "message": failure.message, "retryable": False}}
            )
        print_error(UsageError(failure.message), as_json=False)
    if failures:
        raise typer.Exit(options.PARTLY_DONE)


def _print(result: "SearchResult", as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        from graphsvc.cli.hits import print_result

        print_result(result)
