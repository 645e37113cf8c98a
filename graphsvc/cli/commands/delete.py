from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import finish_job


def delete(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Document ids, as search shows them.")],
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Remove documents, and everything that only they said."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        result = graph.delete(ids)
    finish_job(result, f"Documents: {result.deleted:,} deleted", as_json=as_json)
