from enum import StrEnum
from typing import Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.render.output import print_json, shown
from graphsvc_core.errors import UsageError

_SAMPLES = 30
_PANEL = "Answer sets"


class Combination(StrEnum):
    harmonic = "harmonic"
    bonferroni = "bonferroni"
    even = "even"


def calibrate(
    path: options.Dataset,
    split: options.Split = "dev",
    limit: options.Limit = None,
    mode: options.Mode = "auto",
    answers: Annotated[
        bool, typer.Option("--answers", help="Calibrate answer sets too.", rich_help_panel=_PANEL)
    ] = False,
    samples: Annotated[
        int, typer.Option(metavar="N", min=2, max=200, help="Answers sampled from each chain.", rich_help_panel=_PANEL)
    ] = _SAMPLES,
    nli_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Group answers by entailment.", rich_help_panel=_PANEL)
    ] = None,
    combine: Annotated[
        Combination, typer.Option(help="How the two stages share the error.", rich_help_panel=_PANEL)
    ] = Combination.harmonic,
    reader: options.Reader = None,
    tokens: options.Tokens = None,
    token_count: options.TokenCount = None,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Learn from labelled questions how many passages or answers a --coverage level takes."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.collection import Workbench
    from graphsvc.conformal.thresholds import best_level
    from graphsvc.evaluation.corpus import collection_for
    from graphsvc.evaluation.questions import load_dataset
    from graphsvc.evaluation.runs import with_gold
    from graphsvc.options.search import checked_mode
    from graphsvc.training import calibration as calibrating

    known_mode, dataset = checked_mode(mode), load_dataset(path, split).sampled(limit)
    if answers:
        dataset.require_answers()
    elif nli_model or reader or tokens or (samples, combine) != (_SAMPLES, Combination.harmonic):
        raise UsageError("Those options are for answer sets. Add --answers.")
    sampling = calibrating.Sampling(samples, nli_model, combine.value) if answers else None
    collection = collection_for(dataset, store, collection)
    with (
        terminal_progress() as progress,
        Workbench(store, collection, reader=reader, tokens=tokens, token_count=token_count, progress=progress) as graph,
    ):
        made = calibrating.calibrate(graph, with_gold(graph.store, dataset), known_mode, sampling, progress)
    levels = {"passages": best_level(made.scores)}
    levels |= {"answers": made.answers.best_level(made.answers.method)} if made.answers else {}
    if as_json:
        print_json({"collection": collection, "mode": mode, "questions": len(made.scores), "best_level": levels})
    else:
        print(shown(f"Calibrated the mode {mode} of the collection {collection} on {len(made.scores):,} questions."))
        print(f"--coverage can be up to {', and '.join(f'{level} for {sets}' for sets, level in levels.items())}.")
