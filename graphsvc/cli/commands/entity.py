from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.exploring import EntityOptions


@flags.with_flags
def entity(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An entity's name or id.", show_default=False)],
    *,
    options: EntityOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Show an entity's neighbours, its facts and the passages that mention it."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        detail = graph.entity(name, **options.values())
    if as_json:
        print_json(detail.to_dict())
        return
    print(shown(detail.name + (f" ({detail.type})" if detail.type else "")))
    if detail.aliases:
        print(shown(f"Also: {', '.join(detail.aliases)}"))
    if detail.synonyms:
        print(shown(f"Synonyms: {', '.join(other.name for other in detail.synonyms)}"))
    sections = {
        "neighbours": [f"{other.name} ({other.shared_passages:,})" for other in detail.neighbours],
        "facts": [f"{fact.subject} | {fact.predicate} | {fact.object} ({fact.document_id})" for fact in detail.facts],
        "sources": [
            f"{own.document_id}{f', page {own.page}' if own.page else ''}: {own.excerpt[:80]}" for own in detail.sources
        ],
    }
    for kind, lines in sections.items():
        if lines:
            print(f"\n{kind.capitalize()} ({len(lines):,} of {detail.totals[kind]:,})")
            print(*(f"  {shown(line)}" for line in lines), sep="\n")
