"""The `graphsvc` command."""

import atexit
import gc
import io
import os
import sys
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

_OBJECTS_PER_COLLECTION = 100_000  # Python's own few hundred make it a fifth slower to load the libraries

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")

app.command("index", rich_help_panel="Everyday")(index.index)
app.command("ask", rich_help_panel="Everyday")(ask.ask)
app.command("search", rich_help_panel="Everyday")(search.search)
app.command("serve", rich_help_panel="Everyday")(serve.serve)
app.command("documents", rich_help_panel="Everyday")(documents.documents)
app.command("entities", rich_help_panel="Everyday")(entities.entities)
app.command("entity", rich_help_panel="Everyday")(entity.entity)
app.command("facts", rich_help_panel="Everyday")(facts.facts)
app.command("connect", rich_help_panel="Everyday")(connect.connect)
app.command("topics", rich_help_panel="Everyday")(topics.topics)
app.command("summarize", rich_help_panel="Everyday")(summarize.summarize)
app.command("curate", rich_help_panel="Everyday")(curate.curate)
app.command("stats", rich_help_panel="Running it")(stats.stats)
app.command("update", rich_help_panel="Running it")(update.update)
app.command("delete", rich_help_panel="Running it")(delete.delete)
app.command("rebuild", rich_help_panel="Running it")(rebuild.rebuild)
app.command("export", rich_help_panel="Running it")(export.export)
app.command("copy", rich_help_panel="Running it")(copy.copy)
app.command("compact", rich_help_panel="Running it")(compact.compact)
app.command("collections", rich_help_panel="Running it")(collections.collections)
app.command("models", rich_help_panel="Running it")(models.models)
app.command("mcp", rich_help_panel="Running it")(mcp.mcp)
app.command("eval", rich_help_panel="Research")(evaluate.evaluate)
app.command("calibrate", rich_help_panel="Research")(calibrate.calibrate)
app.command("route", rich_help_panel="Research")(route.route)
app.command("synonyms", rich_help_panel="Research")(synonyms.synonyms)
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
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # spares the last collection, of memory that the system takes back anyway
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
