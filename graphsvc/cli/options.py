"""The options that every command takes."""

from typing import Annotated

import typer

MODES = "graph, flat, dense, bm25, hipporag, hipporag2"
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
