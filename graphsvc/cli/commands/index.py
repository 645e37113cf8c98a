from typing import Annotated, Any

import typer

from graphsvc.cli import options
from graphsvc.cli.render.output import describe_usage, finish_job, shown
from graphsvc_core.errors import UsageError

_NEW = "Settings of a new collection"
_RECORDS = "Records of JSON and CSV"
_SYNC = "Keeping in step"


def index(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="PDF, DOCX, HTML, Markdown, text, CSV or JSON files, or folders."),
    ],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The first part of files' ids.", show_default="the folder's name")
    ] = None,
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Metadata for every document. Repeatable.")
    ] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION", help="Forget an option of earlier runs, such as id-prefix or metadata.KEY. Repeatable."
        ),
    ] = None,
    follow_links: Annotated[bool, typer.Option("--follow-links", help="Read what links outside lead to.")] = False,
    sync: Annotated[
        bool, typer.Option("--sync", help="Also delete what the source no longer has.", rich_help_panel=_SYNC)
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the changes.", rich_help_panel=_SYNC)] = False,
    max_delete: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The most that a sync may delete, from 0 to 1.",
            show_default="0.2, or 5 documents",
            rich_help_panel=_SYNC,
        ),
    ] = None,
    vocabulary: Annotated[
        str | None, typer.Option(metavar="FILE", help="Your field's names, with their aliases and types.")
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=options.ENCODER, show_default="all-MiniLM-L6-v2", rich_help_panel=_NEW),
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
    id_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The field with the id.", rich_help_panel=_RECORDS)
    ] = None,
    title_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The field with the title.", rich_help_panel=_RECORDS)
    ] = None,
    text_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The field with the text.", rich_help_panel=_RECORDS)
    ] = None,
    id_prefix: Annotated[str, typer.Option(metavar="TEXT", help="Put before every id.", show_default=False)] = "",
    triples: Annotated[
        str | None, typer.Option(metavar="FILE", help="Extractions made elsewhere; keeps documents whole.")
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Read, extract and encode on a Ray cluster: HOST:PORT, or auto."),
    ] = None,
    estimate: options.Estimate = False,
    max_tokens: options.MaxTokens = None,
    concurrency: options.Concurrency = None,
    summaries: options.Summaries = False,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Add new and changed documents to the knowledge graph."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc.results import Estimate

    reading: dict[str, Any] = {
        "source": source,
        "metadata": dict(map(_pair, metadata or ())),
        "id_field": id_field,
        "title_field": title_field,
        "text_field": text_field,
        "id_prefix": id_prefix,
        "triples": triples,
        "summaries": summaries,
        "vocabulary": vocabulary,
        "unset": unset,
        "follow_links": follow_links,
        "sync": sync,
        "max_delete": max_delete,
    }
    building: dict[str, Any] = {"extractor": extractor, "spacy_model": spacy_model, "passage_words": passage_words}
    with (
        terminal_progress() as progress,
        KnowledgeGraph(
            store, collection, **building, encoder=encoder, concurrency=concurrency, progress=progress
        ) as graph,
    ):
        result = (
            graph.estimate(paths, **reading)
            if estimate
            else graph.index(paths, **reading, dry_run=dry_run, max_tokens=max_tokens, ray=ray)
        )
    if isinstance(result, Estimate):
        summary = (
            f"Estimate for {result.documents:,} new or changed documents, with the {result.extractor} extractor: "
            f"{describe_usage(result.to_dict())}"
        )
    else:
        summary = f"Documents: {result.added:,} added, {result.updated:,} updated, {result.unchanged:,} unchanged"
        summary += f", {result.deleted:,} deleted" * bool(sync or result.deleted)
        if result.changes is not None and not as_json:
            summary = f"Dry run; nothing was changed. {summary}"
            for change in result.changes:
                print(f"{change.action:<8}{shown(change.id)}")
    finish_job(result, summary, as_json=as_json)


def _pair(text: str) -> tuple[str, str]:
    key, separator, value = text.partition("=")
    if not (key and separator):
        raise UsageError(f"--metadata takes KEY=VALUE, not {text!r}.")
    return key, value
