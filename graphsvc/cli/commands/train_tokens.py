from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.render.output import print_json, shown
from graphsvc_core.errors import ReplyError, UsageError


def train_tokens(
    path: options.Dataset,
    reader: Annotated[str, typer.Option(metavar="NAME", help="A causal transformers model. It is not changed.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The safetensors file to write.")],
    split: options.Split = "dev",
    limit: options.Limit = None,
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Of four questions each.")] = 400,
    token_count: Annotated[int, typer.Option(metavar="N", min=1, max=200, help="How many tokens to train.")] = 50,
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, max=20, help="The most passages of an example.")] = 3,
    mode: options.Mode = "auto",
    learning_rate: Annotated[float, typer.Option(metavar="RATE", min=1e-6, max=10)] = 0.1,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Train virtual tokens that teach a frozen reader to use passages. Run again to go on from a checkpoint."""
    from graphsvc.answer.readers.choice import trainable_reader
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.collection import Workbench
    from graphsvc.evaluation.corpus import collection_for
    from graphsvc.evaluation.questions import load_dataset
    from graphsvc.evaluation.runs import with_gold
    from graphsvc.options.search import checked_mode
    from graphsvc.training.tokens.examples import find_lessons
    from graphsvc_core.settings import load_settings

    options.check_out(out)
    known_mode, dataset = checked_mode(mode), load_dataset(path, split, answers_suffice=True).sampled(limit)
    dataset.require_answers()
    settings = load_settings(store=store, collection=collection, reader=reader)
    with (
        terminal_progress() as progress,
        Workbench(store, collection_for(dataset, store, collection), progress=progress) as graph,
    ):
        queries, frozen = with_gold(graph.store, dataset), trainable_reader(settings, token_count)
        from graphsvc.training.tokens import fitting as tokens

        try:
            lessons = find_lessons(graph, frozen, queries, k, known_mode, progress)
        except ReplyError as error:
            raise UsageError(f"The reader cannot be trained on these questions: {error}.") from None
        report = tokens.train_tokens(
            frozen, lessons, tokens.Recipe(token_count, steps, learning_rate, seed), out, progress
        )
    if as_json:
        print_json({"file": str(out), **asdict(report)})
    else:
        print(shown(f"Trained {token_count} tokens for {reader}. Use them with `graphsvc ask --tokens {out}`."))
