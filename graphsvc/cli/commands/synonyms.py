from enum import StrEnum
from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc_core.errors import UsageError


class Action(StrEnum):
    list = "list"
    add = "add"
    block = "block"
    reset = "reset"


def synonyms(
    action: Annotated[
        Action,
        typer.Argument(metavar="list|add|block|reset", help="reset forgets your own corrections.", show_default=False),
    ],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[A B]", help="Two names. list and reset also take one, or none for all.", show_default=False
        ),
    ] = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """List synonym edges, add a missing one or block a wrong one."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    names = names or []
    if len(names) > 2 or (action in (Action.add, Action.block) and len(names) < 2):
        raise UsageError(f'`synonyms {action}` takes two names, each in quotes: "A" "B".')
    with KnowledgeGraph(store, collection) as graph:
        if action == Action.reset:
            count = graph.synonyms.reset(*names)
            print_json({"reset": count}) if as_json else print(f"Corrections reset: {count}.")
            return
        if action != Action.list:
            (graph.synonyms.add if action == Action.add else graph.synonyms.block)(*names)
        pairs = graph.synonyms.list(*names)
    if as_json:
        print_json({"synonyms": [pair.to_dict() for pair in pairs]})
        return
    if not pairs:
        print("No synonyms.")
    for pair in pairs:
        sign = "!=" if pair.origin == "blocked" else "="
        print(f"{pair.origin:<8}{pair.score:.2f}  {shown(pair.first)}  {sign}  {shown(pair.second)}")
