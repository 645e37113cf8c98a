import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json
from graphsvc.options.exploring import SummaryOptions


@flags.with_flags
def summarize(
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

    with KnowledgeGraph(store, collection, reader=reader) as graph:
        summary = graph.summarize(**options.values())
    print_json(summary.to_dict()) if as_json else print_summary(summary)
    print_remarks(summary)
    if summary.warnings:
        raise typer.Exit(flags.PARTLY_DONE)
