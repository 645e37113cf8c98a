from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.exploring import EntitiesOptions


@flags.with_flags
def entities(
    query: Annotated[str, typer.Argument(help="A name, or part of one.", show_default=False)],
    *,
    options: EntitiesOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Look entities up by name."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        matches = graph.entities(query, **options.values())
    if as_json:
        print_json({"query": query, "entities": [match.to_dict() for match in matches]})
        return
    if not matches:
        print(shown(f"No entity has a name like {query!r}."))
    for match in matches:
        synonyms = f"; synonyms: {', '.join(match.synonyms)}" if match.synonyms else ""
        kind = f"{shown(match.type)}; " if match.type else ""
        print(f"{shown(match.name)}  ({kind}{match.passages:,} passage{'s' * (match.passages != 1)}{shown(synonyms)})")
