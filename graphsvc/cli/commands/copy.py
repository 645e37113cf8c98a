from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown


def copy(
    to: Annotated[str, typer.Option(metavar="STORE", help="A folder, or a Neo4j address.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the collection there if it has data.")] = False,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Copy a collection to another store, to back it up, restore it or move it."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.knowledge_graph import KnowledgeGraph

    with terminal_progress() as progress, KnowledgeGraph(store, collection, progress=progress) as graph:
        copied = graph.copy(to, replace=replace)
    if as_json:
        print_json(copied.to_dict())
    else:
        print(shown(f"Copied {copied.collection!r}: {copied.documents:,} documents, at revision {copied.revision}."))
