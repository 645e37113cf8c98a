from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, shown


def stats(store: flags.Store = None, collection: flags.Collection = None, as_json: flags.Json = False) -> None:
    """Show a collection's size and settings."""
    from graphsvc.knowledge_graph import KnowledgeGraph

    with KnowledgeGraph(store, collection) as graph:
        figures = graph.stats().to_dict()
    if as_json:
        print_json(figures)
        return
    settings = figures.pop("settings")
    failures = figures.pop("failures")
    advice = figures.pop("advice", None)
    for name, value in (figures | settings).items():
        if value not in (None, "") and value is not False:
            print(f"{name.replace('_', ' '):<16}{f'{value:,}' if isinstance(value, int) else shown(value)}")
    if advice:
        print(advice)
    for failure in failures:
        passage = failure["passage_id"] and f", passage {failure['passage_id']}"
        print(shown(f"failed: {failure['document_id']}{passage}: {failure['message']}"))
