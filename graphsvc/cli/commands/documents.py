import json
import shlex
import sys
from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, print_table, shown
from graphsvc.options.exploring import DocumentsOptions
from graphsvc.results import StoredDocument
from graphsvc_core.errors import UsageError


@flags.with_flags
def documents(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Show this one, with its text.")] = None,
    *,
    options: DocumentsOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """List or count documents, or show one."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    if id is not None and options != DocumentsOptions(filter=options.filter):
        raise UsageError("Those options are for a list. Leave them, or the id, out.")
    with KnowledgeGraph(store, collection) as graph:
        result = graph.documents(**options.values()) if id is None else graph.document(id, filter=options.filter)
    if reason := getattr(result, "reason", None):
        print(shown(reason), file=sys.stderr)
    if as_json:
        print_json(result.to_dict())
    elif isinstance(result, StoredDocument):
        about = {"id": result.id, "title": result.title, "source": result.source}
        about |= {"date": result.date} if result.date else {}
        about |= {"metadata": json.dumps(result.metadata, ensure_ascii=False)} if result.metadata else {}
        edges = [(edge.relation, edge.target_id) for edge in result.references]
        edges += [
            (f"{edge.relation.removesuffix('s').removesuffix('e')}ed by", edge.document_id)
            for edge in result.referenced_by
        ]
        print_table([[name, shown(value)] for name, value in (*about.items(), *sorted(set(edges)))])
        print("", *map(shown, result.text.splitlines()), sep="\n")
    elif result.counts is not None:
        print_table([[f"{count:,}", shown(value)] for value, count in result.counts.items()])
        print(f"Documents: {result.total:,}.")
    else:
        is_dated = any(document.date for document in result.documents)
        rows = [[shown(own.id), *[own.date or ""] * is_dated, shown(own.title)[:80]] for own in result.documents]
        print_table(rows)
        more = f" For more, add --after {shlex.quote(result.next)}" if result.next else ""
        print(shown(f"Documents: {len(result.documents):,} of {result.total:,}.{more}"))
