from enum import StrEnum
from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc_core.errors import UsageError


class Action(StrEnum):
    list = "list"
    drop = "drop"


def collections(
    action: Annotated[Action, typer.Argument(metavar="list|drop", show_default=False)],
    name: Annotated[str | None, typer.Argument(help="The collection to drop.", show_default=False)] = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """List a store's collections, or remove one for good."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    named = {name, collection} - {None}
    if action == Action.drop and len(named) != 1:
        raise UsageError("Name the one collection to drop: `graphsvc collections drop NAME`.")
    if action == Action.list and name:
        raise UsageError("`collections list` takes no name. For one collection, see `graphsvc stats`.")
    with KnowledgeGraph(store, name or collection) as graph:
        if action == Action.drop:
            graph.drop()
            print_json({"dropped": name or collection}) if as_json else print(shown(f"Dropped {name or collection}."))
            return
        listed = graph.collections()
    if as_json:
        print_json({"collections": [entry.to_dict() for entry in listed]})
        return
    if not listed:
        print("No collections.")
    for entry in listed:
        about = f"{entry.documents:,} documents, {entry.passages:,} passages; {entry.extractor}, {entry.encoder}"
        print(f"{shown(entry.name)}  ({shown(entry.problem or about)})")
