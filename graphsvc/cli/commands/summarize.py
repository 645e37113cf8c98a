from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json
from graphsvc.options.exploring import SummaryOptions
from graphsvc_core.errors import UsageError


@flags.with_flags
def summarize(
    stray: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,
    *,
    options: SummaryOptions,
    reader: flags.Reader = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Summarise a document, an entity, a topic or the whole collection, with citations."""
    from graphsvc.cli.render.summaries import print_remarks, print_summary
    from graphsvc.knowledge_graph import KnowledgeGraph

    if stray:
        raise UsageError("Say what kind of thing that is, with --document, --entity or --topic.")
    with KnowledgeGraph(store, collection, reader=reader) as graph:
        summary = graph.summarize(**options.values())
    print_json(summary.to_dict()) if as_json else print_summary(summary)
    print_remarks(summary)
    if summary.warnings:
        raise typer.Exit(flags.PARTLY_DONE)
