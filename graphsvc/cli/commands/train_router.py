from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphsvc.cli import options
from graphsvc.cli.render.output import print_json, print_table, shown
from graphsvc_core.errors import UsageError

if TYPE_CHECKING:
    from graphsvc.training.router.fitting import Report

_FEATURES = "Features"
_FILE = Path("graphsvc-router.npz")  # where there is no collection to keep it in


def train_router(
    dataset: Annotated[
        Path | None, typer.Argument(metavar="DATASET", help="Questions with gold documents or answers, as for eval.")
    ] = None,
    outcomes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Results of the routes, in place of running them.")
    ] = None,
    split: options.Split = "dev",
    limit: options.Limit = None,
    give_up: Annotated[
        float, typer.Option(metavar="POINTS", min=0, max=100, help="The accuracy that skipping may cost.")
    ] = 0.5,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save it here, not in the collection.")] = None,
    plot: options.Plot = None,
    answers: Annotated[
        bool,
        typer.Option("--answers", help="Judge by answers, and train `direct` too.", rich_help_panel=options.READING),
    ] = False,
    reader: options.Reader = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="GROUP", help="Switch a group off. Repeatable.", rich_help_panel=_FEATURES),
    ] = None,
    views: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of name and views.", rich_help_panel=_FEATURES)
    ] = None,
    triples: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of name, subject and object counts.", rich_help_panel=_FEATURES),
    ] = None,
    cross_encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A model to judge the flat results.", rich_help_panel=_FEATURES)
    ] = None,
    store: options.Store = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Fit the router to your questions, and report what skipping costs."""
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.collection import Workbench
    from graphsvc.evaluation.corpus import collection_for
    from graphsvc.evaluation.plots import check_plot_path, draw_charts
    from graphsvc.evaluation.questions import load_dataset
    from graphsvc.evaluation.runs import with_gold
    from graphsvc.search.routing.choice import ROUTER_ARTIFACT
    from graphsvc.training.router import fitting as training
    from graphsvc.training.router.labelling import label_questions
    from graphsvc.training.router.rows import read_outcomes, read_table
    from graphsvc_router.features import GROUPS, TRIPLES, VIEWS
    from graphsvc_router.policy import Router

    if (dataset is None) == (outcomes is None) or (outcomes and (answers or limit)):
        raise UsageError("Give either a DATASET or --outcomes FILE. --answers and --limit are for a DATASET.")
    if unknown := [group for group in without or () if group not in GROUPS]:
        raise UsageError(f"There is no group {unknown[0]!r}. The groups are: {', '.join(GROUPS)}.")
    check_plot_path(plot)
    options.check_out(out)
    tables = {kind: read_table(path, kind) for kind, path in ((VIEWS, views), (TRIPLES, triples)) if path}
    blank = Router({}, tables, without or (), cross_encoder)
    questions = load_dataset(dataset, split, answers_suffice=True).sampled(limit) if dataset else None
    if questions:
        collection = collection_for(questions, store, collection)
        if answers:
            questions.require_answers()
    with terminal_progress() as progress, Workbench(store, collection, reader=reader, progress=progress) as graph:
        searcher = graph.searcher if graph.settings.collection or graph.store.head() else None
        labelled = read_outcomes(outcomes) if outcomes else []
        if questions:
            reading = graph.reader_for("--answers") if answers else None
            labelled = label_questions(graph, with_gold(graph.store, questions), reading, progress)
        describe = training.describer(searcher, blank, graph.settings)
        router, reports = training.train_router(blank, labelled, describe, give_up, progress)
        if out := out or (None if searcher else _FILE):
            out.write_bytes(router.to_bytes())
        else:
            graph.keep(ROUTER_ARTIFACT, router.to_bytes())
    if plot:
        draw_charts([report.chart(step) for step, report in reports.items()], plot)
    if as_json:
        print_json({"decisions": reports, "file": out and str(out)})
        return
    for step, report in reports.items():
        _print_report(step, report)
    print(
        shown(f"Saved as {out}. Set GRAPHSVC_ROUTER to it." if out else "Saved in the collection, which now uses it.")
    )


def _print_report(step: str, report: "Report") -> None:
    tested = f"on {report.test_questions:,} test questions" if report.test_questions else "cross-validated"
    print(f"Skipping {step}: {' and '.join(report.families)}, fitted to {report.training_questions:,} questions.")
    print(f"Accuracy, {tested}: always {report.always:.1f}, never {report.never:.1f}, oracle {report.oracle:.1f}.\n")
    rows = [
        [f"{point.skipped:.0f}%{' (as set)' * (point is report.as_set)}"]
        + [f"{figure:.1f}" for figure in (point.router, point.random, point.oracle)]
        for point in sorted([*report.curve[::2], report.as_set], key=lambda point: point.skipped)
    ]
    print_table([["Skipped", "router", "random", "oracle"], *rows])
    print("\nPoints that each group adds, on average over skip rates, cross-validated:")
    print_table(
        [[f"  {group}", "no values" if adds is None else f"{adds:+.2f}"] for group, adds in report.groups.items()]
    )
    print()
