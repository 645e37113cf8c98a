"""The options that every command takes."""

from pathlib import Path
from typing import Annotated

import typer

from graphsvc_core.errors import UsageError

MODES = "auto, graph, flat, dense, bm25, hipporag, hipporag2"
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
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Question = Annotated[str | None, typer.Argument(help="The question, in quotes.", show_default=False)]
Queries = Annotated[
    Path | None, typer.Option("--queries", metavar="FILE", help="A JSON Lines file of questions, in place of one.")
]
Count = Annotated[int, typer.Option("-k", metavar="N", help="How many passages to return.")]
Mode = Annotated[str, typer.Option("--mode", metavar="MODE", help=f"One of {MODES}.")]
Filter = Annotated[
    list[str] | None,
    typer.Option(
        "--filter", metavar="EXPR", help="Use only documents with KEY=VALUE, KEY>=VALUE or KEY<=VALUE. Repeatable."
    ),
]

Coverage = Annotated[
    float | None,
    typer.Option("--coverage", metavar="LEVEL", help="In place of -k: a set that suffices this often, such as 0.9."),
]
Dataset = Annotated[
    Path,
    typer.Argument(metavar="DATASET", help="A folder in the BEIR layout, or a JSON Lines file of labelled questions."),
]
Split = Annotated[str, typer.Option("--split", metavar="NAME", help="The folder's split.")]
Plot = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw it too, as PNG, SVG or PDF.")]
Limit = Annotated[int | None, typer.Option("--limit", metavar="N", min=1, help="Use a fixed sample of N questions.")]

READING = "Reading"
Reader = Annotated[
    str | None,
    typer.Option(
        "--reader",
        metavar="NAME",
        help="A transformers model to run here, `endpoint` or `none`.",
        show_default="the endpoint if one is set, else google/flan-t5-base",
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
AllowDirect = Annotated[
    bool, typer.Option("--allow-direct", help="Let the reader answer from its own knowledge.", rich_help_panel=READING)
]
Iterative = Annotated[
    bool, typer.Option("--iterative", help="Search again with each step of reasoning.", rich_help_panel=READING)
]

_LLM = "With an LLM"
MaxTokens = Annotated[
    int | None,
    typer.Option(
        "--max-tokens", metavar="N", help="Stop before spending more tokens; run again to go on.", rich_help_panel=_LLM
    ),
]
Concurrency = Annotated[
    int | None,
    typer.Option("--concurrency", metavar="N", help="The most calls at once.", show_default="8", rich_help_panel=_LLM),
]
Estimate = Annotated[bool, typer.Option("--estimate", help="Only say what it would cost.", rich_help_panel=_LLM)]
Summaries = Annotated[
    bool, typer.Option("--summaries", help="Also index summaries of long documents.", rich_help_panel=_LLM)
]
LlmSteps = Annotated[
    bool, typer.Option("--llm-steps", help="Let hipporag and hipporag2 call the LLM.", rich_help_panel=_LLM)
]


def check_out(path: Path | None) -> None:
    """Before the long run whose result goes there."""
    if path and (path.is_dir() or not path.parent.is_dir()):
        raise UsageError(f"{path} cannot be written: name a file in a folder that exists.")
