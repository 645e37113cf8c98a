from contextlib import closing
from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.render.output import describe_usage, print_failures, print_json


def train_knowledge(
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the N most mentioned names.")] = None,
    anew: Annotated[bool, typer.Option("--anew", help="Forget earlier ratings, as after a change of LLM.")] = False,
    max_tokens: options.MaxTokens = None,
    concurrency: options.Concurrency = None,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Have the LLM rate how well it knows the collection's names, for the router. Run again to go on."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.collection import Workbench
    from graphsvc.training.router.knowledge import rate_names
    from graphsvc_core.models.llm.calls import Llm

    with (
        terminal_progress() as progress,
        Workbench(store, collection, concurrency=concurrency) as graph,
        closing(Llm(graph.settings, graph.store.replies, max_tokens)) as llm,
    ):
        llm.require("Rating names")
        done = rate_names(graph.store, graph.searcher, llm, limit, progress, anew=anew)
    print_failures(done.failed)
    if as_json:
        print_json(done)
    else:
        used = f" Used: {describe_usage(done.usage)}." if done.usage else ""
        print(f"Rated {done.rated:,} names; {done.already_rated:,} were rated before.{used}")
    if done.failed:
        raise typer.Exit(options.PARTLY_DONE)
