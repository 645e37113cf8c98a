from dataclasses import replace
from itertools import groupby
from textwrap import fill

from graphsvc.cli import options
from graphsvc.cli.questions import for_each, require_one_of
from graphsvc.cli.render.output import print_json, shown


def route(
    question: options.Question = None,
    queries: options.Queries = None,
    filter: options.Filter = None,
    allow_direct: options.AllowDirect = False,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Show the route that a question would take, and why. It works without a collection too."""
    from graphsvc.cli.render.hits import print_heading
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.snapshot.metadata import parse_expressions

    require_one_of(question, queries)
    conditions = parse_expressions(filter or ())

    def run(text: str, id: str | None) -> None:
        result = replace(graph.route(text, filter=conditions, allow_direct=allow_direct), id=id)
        if as_json:
            print_json(result.to_dict())
        else:
            print_heading(id, text)
            print(shown(f"{result.route}: {result.reason}"))
            _print_features(result.features)

    with KnowledgeGraph(store, collection) as graph:
        for_each(question, queries, run, as_json)


def _print_features(features: dict[str, float | None]) -> None:
    for group, names in groupby(features, lambda name: name.rpartition(".")[0] or "decision"):
        known = [f"{name.rpartition('.')[2]}={features[name]:.3g}" for name in names if features[name] is not None]
        print(fill(" ".join(known) or "no source", 110, initial_indent=f"  {group:17}", subsequent_indent=" " * 19))
