"""The options that every command takes."""

from typing import Annotated

import typer

MODES = "graph, flat, dense, bm25, hipporag, hipporag2"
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
