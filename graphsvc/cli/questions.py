"""Running a command on one question, or on each of a file."""

from collections.abc import Callable
from pathlib import Path

import typer

from graphsvc.cli.flags import PARTLY_DONE
from graphsvc.cli.render.output import print_error, print_json
from graphsvc_core.errors import UsageError


def require_one_of(question: str | None, queries: Path | None) -> None:
    if (question is None) == (queries is None):
        raise UsageError("Give either a question or --queries FILE.")


def for_each(question: str | None, queries: Path | None, run: Callable[[str, str | None], None], as_json: bool) -> None:
    """`run` takes a question and its id, and prints. A line of the file that cannot be used gets an error instead."""
    if queries is None:
        run(question or "", None)
        return
    from graphsvc.evaluation.questions import read_queries
    from graphsvc_core.records import Failure

    failures = 0
    for query in read_queries(queries):
        if isinstance(query, Failure):
            failure = query
        else:
            try:
                run(query.text, query.id)
                continue
            except UsageError as error:
                failure = Failure(query.id, error.code, f"Question {query.id}: {error}")
        failures += 1
        if as_json:
            print_json(
                {"id": failure.id, "error": {"code": failure.code, "message": failure.message, "retryable": False}}
            )
        print_error(UsageError(failure.message), as_json=False)
    if failures:
        raise typer.Exit(PARTLY_DONE)
