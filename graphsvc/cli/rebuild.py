from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.output import finish_job


def rebuild(
    extractor: Annotated[str, typer.Option(metavar="NAME", help="llm, parser or names.")],
    spacy_model: Annotated[str | None, typer.Option(metavar="NAME", help="The parser's spaCy pipeline.")] = None,
    max_tokens: options.MaxTokens = None,
    concurrency: options.Concurrency = None,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Move a collection to another extractor or LLM, from its stored text."""
    from graphsvc.cli.progress import terminal_progress
    from graphsvc.knowledge_graph import KnowledgeGraph

    with (
        terminal_progress() as progress,
        KnowledgeGraph(store, collection, spacy_model=spacy_model, concurrency=concurrency, progress=progress) as graph,
    ):
        result = graph.rebuild(extractor=extractor, max_tokens=max_tokens)
    finish_job(result, f"Documents: {result.updated:,} rebuilt, {result.unchanged:,} unchanged", as_json=as_json)
