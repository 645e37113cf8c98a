from typing import Annotated, Any

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import describe_usage, finish_job, shown
from graphsvc.options.files import FileOptions, IndexOptions

_NEW = "Settings of a new collection"


@flags.with_flags
def index(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="Folders, or files: PDF, Office, mail, HTML, Markdown, CSV, JSON and more."
        ),
    ],
    *,
    options: IndexOptions,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=flags.ENCODER, show_default="all-MiniLM-L6-v2", rich_help_panel=_NEW),
    ] = None,
    extractor: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="auto, llm, parser or names.", show_default="auto", rich_help_panel=_NEW),
    ] = None,
    spacy_model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The parser's spaCy pipeline.", show_default="en_core_web_sm", rich_help_panel=_NEW
        ),
    ] = None,
    passage_words: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="The most words in a passage; 0 keeps documents whole.",
            show_default="200",
            rich_help_panel=_NEW,
        ),
    ] = None,
    estimate: flags.Estimate = False,
    concurrency: flags.Concurrency = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Add new and changed documents to the knowledge graph."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.results import Estimate

    building: dict[str, Any] = {"extractor": extractor, "spacy_model": spacy_model, "passage_words": passage_words}
    with (
        terminal_progress() as progress,
        KnowledgeGraph(
            store, collection, **building, encoder=encoder, concurrency=concurrency, progress=progress
        ) as graph,
    ):
        result = (
            graph.estimate(paths, **options.values(FileOptions)) if estimate else graph.index(paths, **options.values())
        )
        if not (estimate or options.dry_run or as_json) and (guide := graph.write_guide()):
            print(f"To explore it in Neo4j Browser, open {guide.resolve().as_uri()}")
    if isinstance(result, Estimate):
        summary = (
            f"Estimate for {result.documents:,} new or changed documents, with the {result.extractor} extractor: "
            f"{describe_usage(result.to_dict())}"
        )
    else:
        summary = f"Documents: {result.added:,} added, {result.updated:,} updated, {result.unchanged:,} unchanged"
        summary += f", {result.deleted:,} deleted" * bool(options.sync or result.deleted)
        if result.changes is not None and not as_json:
            summary = f"Dry run; nothing was changed. {summary}"
            for change in result.changes:
                print(f"{change.action:<8}{shown(change.id)}")
    finish_job(result, summary, as_json=as_json)
