from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json
from graphsvc.options.exploring import ConnectOptions


@flags.with_flags
def connect(
    a: Annotated[str, typer.Argument(metavar="A", help="An entity's name or id.", show_default=False)],
    b: Annotated[str, typer.Argument(metavar="B", help="Another.", show_default=False)],
    *,
    options: ConnectOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Show what joins two entities, with the passages that say so."""
    from graphsvc.cli.render.hits import print_connection
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        connection = graph.connect(a, b, **options.values())
    print_json(connection.to_dict()) if as_json else print_connection(connection)
