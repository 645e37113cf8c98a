"""The `graphsvc` command."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from graphsvc import GraphsvcError, UsageError, __version__
from graphsvc.cli.commands import (
    ask,
    calibrate,
    collections,
    compact,
    connect,
    copy,
    curate,
    delete,
    documents,
    entities,
    entity,
    evaluate,
    export,
    facts,
    index,
    mcp,
    models,
    rebuild,
    route,
    search,
    serve,
    stats,
    summarize,
    synonyms,
    topics,
    train,
    update,
)
from graphsvc.cli.render.output import print_error, show_notices

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")

_GROUPS: dict[str, dict[str, Callable[..., None]]] = {
    "Everyday": {
        "index": index.index,
        "ask": ask.ask,
        "search": search.search,
        "serve": serve.serve,
        "documents": documents.documents,
        "entities": entities.entities,
        "entity": entity.entity,
        "facts": facts.facts,
        "connect": connect.connect,
        "topics": topics.topics,
        "summarize": summarize.summarize,
        "curate": curate.curate,
    },
    "Running it": {
        "stats": stats.stats,
        "update": update.update,
        "delete": delete.delete,
        "rebuild": rebuild.rebuild,
        "export": export.export,
        "copy": copy.copy,
        "compact": compact.compact,
        "collections": collections.collections,
        "models": models.models,
        "mcp": mcp.mcp,
    },
    "Research": {
        "eval": evaluate.evaluate,
        "calibrate": calibrate.calibrate,
        "route": route.route,
        "synonyms": synonyms.synonyms,
    },
}
for _group, _commands in _GROUPS.items():
    for _name, _command in _commands.items():
        app.command(_name, rich_help_panel=_group)(_command)
app.add_typer(train.app, name="train", rich_help_panel="Research")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"graphsvc {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the passages that answer a question, even when no single passage does."""


def _run() -> int:
    try:
        return int(app(sys.argv[1:] or ["--help"], prog_name="graphsvc", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message = str(getattr(error, "format_message", error.__str__)()).replace("Value error, ", "").rstrip(".")
        fix = "Put a question or a name in quotes" if "extra argument" in message else "See --help"
        raise UsageError(f"{message}. {fix}.") from None


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 on every system; a terminal keeps its own encoding.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    show_notices()
    try:
        try:
            sys.exit(_run())
        finally:
            sys.stdout.flush()
    except GraphsvcError as error:
        print_error(error, as_json="--json" in sys.argv)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print_error(GraphsvcError(f"{error.filename or 'The output'}: {error.strerror or error}."), as_json=False)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else Python tries the flush again at exit
        sys.exit(1)
