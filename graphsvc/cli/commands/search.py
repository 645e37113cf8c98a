from dataclasses import replace

from graphsvc.cli import flags
from graphsvc.cli.questions import for_each, require_one_of
from graphsvc.cli.render.output import print_json
from graphsvc.options.search import LocalSearchOptions


@flags.with_flags
def search(
    question: flags.Question = None,
    queries: flags.Queries = None,
    *,
    options: LocalSearchOptions,
    explain: flags.Explain = False,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Find the passages that answer a question, each with the path that led to it."""
    from graphsvc.cli.render.hits import print_result
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.explore.drawing import require_neo4j
    from graphsvc.knowledge_graph import KnowledgeGraph
    from graphsvc_core.settings import load_settings

    require_one_of(question, queries)
    if options.cypher:
        require_neo4j(load_settings(store=store))

    def run(text: str, id: str | None) -> None:
        result = graph.search(text, **options.values())
        if as_json:
            print_json(replace(result, id=id).to_dict())
        else:
            print_result(replace(result, id=id), explain=explain)

    with terminal_progress() as progress, KnowledgeGraph(store, collection, progress=progress) as graph:
        for_each(question, queries, run, as_json)
