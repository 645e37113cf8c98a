"""The flags that only the command line has, and how the records of graphsvc/options become flags."""

from collections.abc import Callable
from dataclasses import MISSING
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

from graphsvc.options.declaring import READING, WITH_LLM, Declared, declared
from graphsvc_core.signatures import spread

ENCODER = "A sentence-transformers model, or one at GRAPHSVC_ENCODER_URL."
PARTLY_DONE = 3  # the exit status of a command that lists what it left out

Store = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="STORE",
        help="A folder, or an address such as neo4j://localhost.",
        show_default="graphsvc-data",
    ),
]
Collection = Annotated[
    str | None,
    typer.Option("--collection", metavar="NAME", help="The collection in the store.", show_default="default"),
]
Explain = Annotated[bool, typer.Option("--explain", help="Also show scores, every path, and why the router chose.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Question = Annotated[str | None, typer.Argument(help="The question, in quotes.", show_default=False)]
Queries = Annotated[
    Path | None, typer.Option("--queries", metavar="FILE", help="A JSON Lines file of questions, in place of one.")
]
Dataset = Annotated[
    Path,
    typer.Argument(metavar="DATASET", help="A folder in the BEIR layout, or a JSON Lines file of labelled questions."),
]

Reader = Annotated[
    str | None,
    typer.Option(
        "--reader",
        metavar="NAME",
        help="`span`, `endpoint`, a transformers model to run here, `quote` or `none`.",
        show_default="the endpoint if one is set, else span",
        rich_help_panel=READING,
    ),
]
Tokens = Annotated[
    Path | None,
    typer.Option("--tokens", metavar="FILE", help="Virtual tokens for the reader.", rich_help_panel=READING),
]
TokenCount = Annotated[
    int | None,
    typer.Option("--token-count", metavar="K", help="Use the first K.", show_default="all", rich_help_panel=READING),
]

MaxTokens = Annotated[
    int | None,
    typer.Option(
        "--max-tokens",
        metavar="N",
        help="Stop before spending more tokens; run again to go on.",
        rich_help_panel=WITH_LLM,
    ),
]
Concurrency = Annotated[
    int | None,
    typer.Option(
        "--concurrency", metavar="N", help="The most calls at once.", show_default="8", rich_help_panel=WITH_LLM
    ),
]
Estimate = Annotated[bool, typer.Option("--estimate", help="Only say what it would cost.", rich_help_panel=WITH_LLM)]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each field of the record that its parameter `options` takes."""
    record = command.__annotations__["options"]
    parsers = {own.name: own.option.parse for own in declared(record) if own.option.parse}

    def parsed(**typed: Any) -> Any:
        return record(**typed | {name: parse(typed[name]) for name, parse in parsers.items() if typed.get(name)})

    expanded: Callable[..., None] = spread(command, list(map(_flag, declared(record))), parsed)
    return expanded


def _flag(own: Declared) -> Parameter:
    option = own.option
    name = own.name.replace("_", "-")
    flag = typer.Option(
        option.flag or f"--{name}" + f"/--no-{name}" * (own.default is True),
        metavar=option.metavar,
        help=option.help,
        show_default=option.shown_default,
        rich_help_panel=option.panel,
    )
    default = Parameter.empty if own.default is MISSING else own.default
    return Parameter(
        own.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[option.typed or own.type, flag]
    )
