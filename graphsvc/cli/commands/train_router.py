from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphsvc.cli import flags
from graphsvc.cli.render.output import print_json, print_table, shown
from graphsvc.options.labelled import RouterOptions
from graphsvc.training.router import require_trainer

if TYPE_CHECKING:
    from graphsvc.training.router.fitting import Report


@flags.with_flags
def train_router(
    dataset: Annotated[
        Path | None, typer.Argument(metavar="DATASET", help="Questions with gold documents or answers, as for eval.")
    ] = None,
    *,
    options: RouterOptions,
    reader: flags.Reader = None,
    store: flags.Store = None,
    collection: flags.Collection = None,
    as_json: flags.Json = False,
) -> None:
    """Fit the router to your questions, and report what skipping costs."""
    require_trainer()
    from graphsvc.cli.render.progress import terminal_progress
    from graphsvc.evaluation.corpus import opened_for
    from graphsvc.evaluation.questions import read_dataset
    from graphsvc.training.router import fitting
    from graphsvc_core.settings import load_settings

    questions = read_dataset(dataset, options) if dataset else None
    settings = load_settings(store=store, collection=collection, reader=reader)
    with terminal_progress() as progress, opened_for(questions, settings, collection, progress) as opened:
        made = fitting.train_router(opened, questions, options)
    if as_json:
        print_json(made.to_dict())
        return
    for step, report in made.decisions.items():
        _print_report(step, report)
    print(
        shown(
            f"Saved as {made.file}. Set GRAPHSVC_ROUTER to it."
            if made.file
            else "Saved in the collection, which now uses it."
        )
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
