from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.results import CurationStatement
from graphsvc_core.errors import UsageError

_ARGUMENTS = {
    "merge": "A B",
    "split": "A B",
    "hide": "NAME",
    "type": "NAME TYPE",
    "rename": "NAME NEW",
    "remove-fact": "SUBJECT PREDICATE OBJECT",
    "list": "",
    "undo": "ID",
}
_USAGE = "; ".join(f"{action} {arguments}".strip() for action, arguments in _ARGUMENTS.items())


def curate(
    action: Annotated[str, typer.Argument(metavar="ACTION", help=f"{_USAGE}.", show_default=False)],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Each in quotes.")] = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Merge A into B, split, hide, retype or rename entities, or remove a fact. Each can be undone."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    given = arguments or []
    if action not in _ARGUMENTS or len(given) != len(_ARGUMENTS[action].split()):
        raise UsageError(f"`curate` takes one of these, with each name in quotes: {_USAGE}.")
    with KnowledgeGraph(store, collection) as graph:
        if action == "list":
            statements = graph.curation.list()
        else:
            statement = getattr(graph.curation, {"type": "set_type"}.get(action, action.replace("-", "_")))(*given)
    if action == "list" and as_json:
        print_json({"statements": [each.to_dict() for each in statements]})
    elif action == "list":
        print(*map(_line, statements), sep="\n") if statements else print("No curation.")
    elif as_json:
        print_json(statement.to_dict())
    else:
        print(f"Undone: {_line(statement)}" if action == "undo" else _line(statement))


def _line(statement: CurationStatement) -> str:
    parts = [statement.names[0], *filter(None, [statement.value]), *statement.names[1:]]
    return f"{statement.id}  {statement.action}  {shown(' | '.join(parts))}"
