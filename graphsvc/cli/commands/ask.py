from dataclasses import replace

import typer

from graphsvc.cli import flags
from graphsvc.cli.questions import for_each, require_one_of
from graphsvc.cli.render.output import print_json
from graphsvc.options.search import AskOptions


@flags.with_flags
def ask(
    question: flags.Question = None,
    queries: flags.Queries = None,
    *,
    options: AskOptions,
    reader: flags.Reader = None,
    tokens: flags.Tokens = None,
    token_count: flags.TokenCount = None,
    explain: flags.Explain = False,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Answer a question from the passages that a search finds, with citations."""
    from graphsvc.cli.render.answers import AnswerPrinter, print_notices
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.knowledge_graph import KnowledgeGraph

    require_one_of(question, queries)
    statuses = set[str]()

    def run(text: str, id: str | None) -> None:
        printer = None if as_json else AnswerPrinter(id, text)
        result = graph.ask(text, **replace(options, listener=printer).values())
        statuses.add(result.status)
        if printer:
            printer.finish(result, explain=explain)
        else:
            print_json(replace(result, id=id).to_dict())
            print_notices(result, warnings=False)

    with (
        terminal_progress() as progress,
        KnowledgeGraph(
            store, collection, reader=reader, tokens=tokens, token_count=token_count, progress=progress
        ) as graph,
    ):
        for_each(question, queries, run, as_json)
    if "failed" in statuses:
        raise typer.Exit(flags.PARTLY_DONE)
