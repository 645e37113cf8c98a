import sys
from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.exploring import TopicsOptions
from graphsvc_core.errors import UsageError

_ENTITIES = 5  # that are shown of a topic
_DOCUMENTS = 3  # likewise


@flags.with_flags
def topics(
    topic: Annotated[str | None, typer.Argument(metavar="[TOPIC]", help="An id or a label, for its subtopics.")] = None,
    *,
    options: TopicsOptions,
    write: Annotated[bool, typer.Option("--write", help="On Neo4j: also write them out, for Browser.")] = False,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """List what the collection is about."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    if write and options.filter:
        raise UsageError("--write is for the topics of the whole collection. Drop --filter.")
    with KnowledgeGraph(store, collection) as graph:
        if write:
            print(f"Wrote {graph.write_topics():,} topics into Neo4j.", file=sys.stderr)
        found = graph.topics(topic, filter=options.filter)
    if as_json:
        print_json({"topics": [own.to_dict() for own in found]})
        return
    for at, own in enumerate(found):
        indent = "    " * bool(topic and at)
        more = f", {len(own.children)} subtopics" * bool(own.children)
        print(f"{indent}{shown(own.label)}  ({own.size:,} passage{'s' * (own.size != 1)}{more})")
        rows = {"id": [own.id], "entities": own.entities[:_ENTITIES], "documents": own.documents[:_DOCUMENTS]}
        for name, values in rows.items():
            print(f"{indent}    {name}: {shown(', '.join(values))}\n" * bool(values), end="")
    if not found:
        print("No document passes the filter." if options.filter else "The collection holds no passages.")
