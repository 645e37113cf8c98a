from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.exploring import EntitiesOptions


@flags.with_flags
def entities(
    query: Annotated[str | None, typer.Argument(metavar="[QUERY]", help="A name, or part of one.")] = None,
    *,
    options: EntitiesOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Look entities up by name, or list those that matter most."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        matches = graph.entities(query, options.k, type=options.type, filter=options.filter)
    if as_json:
        print_json({"query": query, "entities": [match.to_dict() for match in matches]})
        return
    if not matches:
        print(shown("There are no such entities." if query is None else f"No entity has a name like {query!r}."))
    for match in matches:
        about = [f"{match.type}{f' in {match.document_id}' if match.document_id else ''}"]
        about.append(f"{match.passages:,} passage{'s' * (match.passages != 1)}")
        about += [
            f"{kind}: {', '.join(own)}" for kind, own in (("also", match.aliases), ("synonyms", match.synonyms)) if own
        ]
        print(f"{shown(match.name)}  ({shown('; '.join(about))})")
