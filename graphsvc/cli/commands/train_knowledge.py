from contextlib import closing
from typing import Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import describe_usage, print_failures, print_json


def train_knowledge(
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the N most mentioned names.")] = None,
    anew: Annotated[bool, typer.Option("--anew", help="Forget earlier ratings, as after a change of LLM.")] = False,
    max_tokens: flags.MaxTokens = None,
    concurrency: flags.Concurrency = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Have the LLM rate how well it knows the collection's names, for the router. Run again to go on."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.collection import Collection
    from graphsvc.training.router.knowledge import rate_names
    from graphsvc_core.models.llm.calls import Llm
    from graphsvc_core.settings import load_settings

    settings = load_settings(store=store, collection=collection, llm_concurrency=concurrency)
    with (
        terminal_progress() as progress,
        closing(Collection(settings, progress)) as opened,
        closing(Llm(settings, opened.store.replies, max_tokens)) as llm,
    ):
        llm.require("Rating names")
        done = rate_names(opened, llm, limit, anew=anew)
    print_failures(done.failed)
    if as_json:
        print_json(done)
    else:
        used = f" Used: {describe_usage(done.usage)}." if done.usage else ""
        print(f"Rated {done.rated:,} names; {done.already_rated:,} were rated before.{used}")
    if done.failed:
        raise typer.Exit(flags.PARTLY_DONE)
