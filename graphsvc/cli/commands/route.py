from dataclasses import replace
from itertools import groupby
from textwrap import fill

from graphsvc.cli import flags
from graphsvc.cli.questions import for_each, require_one_of
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.search import RouteOptions


@flags.with_flags
def route(
    question: flags.Question = None,
    queries: flags.Queries = None,
    *,
    options: RouteOptions,
    reader: flags.Reader = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Show the route that a question would take, and why. It works without a collection too."""
    from graphsvc.cli.render.hits import print_heading
    from graphsvc.knowledge_graph import KnowledgeGraph

    require_one_of(question, queries)

    def run(text: str, id: str | None) -> None:
        result = replace(graph.route(text, **options.values()), id=id)
        if as_json:
            print_json(result.to_dict())
        else:
            print_heading(id, text)
            print(shown(f"{result.route}: {result.reason}"))
            _print_features(result.features)

    with KnowledgeGraph(store, collection, reader=reader) as graph:
        for_each(question, queries, run, as_json)


def _print_features(features: dict[str, float | None]) -> None:
    for group, names in groupby(features, lambda name: name.rpartition(".")[0] or "decision"):
        known = [f"{name.rpartition('.')[2]}={features[name]:.3g}" for name in names if features[name] is not None]
        print(fill(" ".join(known) or "no source", 110, initial_indent=f"  {group:17}", subsequent_indent=" " * 19))
