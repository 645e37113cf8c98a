from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import finish_job


def rebuild(
    extractor: Annotated[str | None, typer.Option(metavar="NAME", help="llm, parser or names.")] = None,
    encoder: Annotated[str | None, typer.Option(metavar="NAME", help=flags.ENCODER)] = None,
    spacy_model: Annotated[str | None, typer.Option(metavar="NAME", help="The parser's spaCy pipeline.")] = None,
    schema: Annotated[str | None, typer.Option(metavar="FILE", help="Your own types of entity and relation.")] = None,
    max_tokens: flags.MaxTokens = None,
    concurrency: flags.Concurrency = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Bring a collection up to this release, or move it to another extractor, LLM, encoder or schema."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.knowledge_graph import KnowledgeGraph

    with (
        terminal_progress() as progress,
        KnowledgeGraph(store, collection, spacy_model=spacy_model, concurrency=concurrency, progress=progress) as graph,
    ):
        result = graph.rebuild(
            extractor=extractor or ("parser" if spacy_model else None),
            encoder=encoder,
            schema=schema,
            max_tokens=max_tokens,
        )
    finish_job(result, f"Documents: {result.updated:,} rebuilt, {result.unchanged:,} unchanged", as_json=as_json)
