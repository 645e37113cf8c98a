from dataclasses import replace
from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.questions import for_each, require_one_of
from graphsvc.cli.render.output import print_json


def search(
    question: options.Question = None,
    queries: options.Queries = None,
    k: options.Count = 5,
    mode: options.Mode = "auto",
    filter: options.Filter = None,
    coverage: options.Coverage = None,
    cypher: Annotated[
        bool, typer.Option("--cypher", help="On Neo4j: add a query and a Browser link that draw the paths.")
    ] = False,
    llm_steps: options.LlmSteps = False,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Find the passages that answer a question, each with the path that led to it."""
    from graphsvc.cli.render.hits import print_result
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.conformal.thresholds import checked_level
    from graphsvc.explore.drawing import require_neo4j
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.options.search import checked_count, checked_mode
    from graphsvc.snapshot.metadata import parse_expressions
    from graphsvc_core.settings import load_settings

    require_one_of(question, queries)
    if cypher:
        require_neo4j(load_settings(store=store))
    k, known_mode, conditions = checked_count(k), checked_mode(mode), parse_expressions(filter or ())
    coverage = None if coverage is None else checked_level(coverage)

    def run(text: str, id: str | None) -> None:
        result = graph.search(
            text, k, mode=known_mode, filter=conditions, coverage=coverage, cypher=cypher, llm_steps=llm_steps
        )
        if as_json:
            print_json(replace(result, id=id).to_dict())
        else:
            print_result(replace(result, id=id))

    with terminal_progress() as progress, KnowledgeGraph(store, collection, progress=progress) as graph:
        for_each(question, queries, run, as_json)
