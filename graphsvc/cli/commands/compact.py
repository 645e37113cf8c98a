from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json


def compact(store: flags.Store = None, collection: flags.Collection = None, as_json: flags.Json = False) -> None:
    """Erase deleted text from the local store, snapshots and caches."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        erased = graph.compact()
    if as_json:
        print_json(erased.to_dict())
    else:
        print(
            f"Deleted text is erased from local files{' but those named above' * bool(erased.left)}, "
            f"with {erased.replies:,} cached LLM replies "
            f"and {erased.corrections:,} synonym corrections of names that are gone."
        )
