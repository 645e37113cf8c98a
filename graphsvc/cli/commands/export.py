import sys
from enum import StrEnum
from typing import Annotated

import typer

from graphsvc.cli import flags


class Format(StrEnum):
    jsonl = "jsonl"
    graphml = "graphml"


def export(
    format: Annotated[Format, typer.Option(help="JSON Lines, or GraphML for Gephi and the like.")] = Format.jsonl,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Write the whole graph to standard output."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        for line in graph.export(format.value):
            sys.stdout.buffer.write(line.encode() + b"\n")
