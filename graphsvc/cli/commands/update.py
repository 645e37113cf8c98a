from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import finish_job
from graphsvc.options.updating import parse_changes


def update(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Document ids, as search shows them.")],
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Set a key. Repeat a key to give it a list.")
    ] = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Remove a key. Repeatable.")] = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Change documents' metadata, without indexing them again."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    changes = parse_changes(metadata or (), unset or ())
    with KnowledgeGraph(store, collection) as graph:
        result = graph.update(ids, changes)
    finish_job(result, f"Documents: {result.updated:,} updated, {result.unchanged:,} unchanged", as_json=as_json)
