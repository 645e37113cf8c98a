import sys

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown
from graphsvc.options.exploring import FactsOptions

_SENTENCE = 240  # characters


@flags.with_flags
def facts(
    *,
    options: FactsOptions,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """List facts by their subject, predicate or object, each with its sentence."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        page = graph.facts(**options.values())
    if page.reason:
        print(shown(page.reason), file=sys.stderr)
    if as_json:
        print_json(page.to_dict())
        return
    for fact in page.facts:
        sentence = shown(fact.sentence[:_SENTENCE]) + " ..." * (len(fact.sentence) > _SENTENCE)
        print(
            shown(f"{fact.subject} | {fact.predicate} | {fact.object}") + f"  ({fact.relation})" * bool(fact.relation),
            f"{shown(', '.join(filter(None, [fact.document_id, fact.date])))}: {sentence}",
            sep="\n    ",
        )
    print(f"Facts: {len(page.facts):,} of {page.total:,}.")
