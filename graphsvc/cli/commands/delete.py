from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import finish_job
from graphsvc.options.filters import parse_expressions
from graphsvc_core.errors import UsageError


def delete(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Document ids, as search shows them.")
    ] = None,
    filter: Annotated[
        list[str] | None,
        typer.Option(metavar="EXPR", help="Remove those that pass, such as file=docs/dues.xlsx. Repeatable."),
    ] = None,
    max_delete: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="How much of a source a filter may remove.", show_default="0.2, or 5"),
    ] = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Remove documents, and everything that only they said."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    if not ids and not filter:
        raise UsageError("Name the documents to delete, by their ids or with --filter.")
    with KnowledgeGraph(store, collection) as graph:
        result = graph.delete(ids or (), filter=parse_expressions(filter) if filter else None, max_delete=max_delete)
    finish_job(result, f"Documents: {result.deleted:,} deleted", as_json=as_json)
