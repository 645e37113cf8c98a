"""Writing to the terminal. Users' text is shown as text: it can neither move the cursor nor set colours."""

import json
import logging
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from graphsvc.cli.flags import PARTLY_DONE
from graphsvc_core.errors import GraphsvcError

if TYPE_CHECKING:
    from graphsvc.results import Estimate, Failure, IndexResult

# Control characters, and those that reverse the direction of the text around them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LISTED_FAILURES = 20
_TRIPLE_COUNTS = ("imported_triples", "malformed_triples", "unmatched_triples", "dropped_triples", "dropped_entities")


def shown(text: str) -> str:
    """`text` on one line, with control characters spelt out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], re.sub(r"[ \t\r\n\f]+", " ", text))


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, default=asdict)
    print(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text), flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_error(error: GraphsvcError, *, as_json: bool) -> None:
    if as_json:
        print_json(error.to_dict())
    print(f"error: {shown(str(error))}", file=sys.stderr)


def describe_usage(usage: dict[str, Any]) -> str:
    cost = "" if usage.get("cost") is None else f", costing {usage['cost']:,.{2 if usage['cost'] >= 1 else 4}f}"
    return (
        f"{usage['llm_calls']:,} LLM calls ({usage['cached_calls']:,} more from the cache), "
        f"{usage['input_tokens']:,} tokens in and {usage['output_tokens']:,} out{cost}"
    )


def print_failures(failures: "Sequence[Failure]") -> None:
    for failure in failures[:_LISTED_FAILURES]:
        print(f"failed: {shown(failure.message)}", file=sys.stderr)
    if len(failures) > _LISTED_FAILURES:
        print(f"... and {len(failures) - _LISTED_FAILURES:,} more; --json lists them all.", file=sys.stderr)


def finish_job(result: "IndexResult | Estimate", summary: str, *, as_json: bool) -> None:
    """Print what a writing job did, list what it left out, and exit accordingly."""
    print_failures(result.failed)
    if as_json:
        print_json(result.to_dict())
    else:
        print(f"{summary}, {len(result.failed):,} failed." if result.failed else f"{summary}.")
        usage = getattr(result, "usage", {})
        if "llm_calls" in usage:
            print(f"Used: {describe_usage(usage)}.")
        if counts := [f"{usage[name]:,} {name.replace('_', ' ')}" for name in _TRIPLE_COUNTS if usage.get(name)]:
            print(f"{', '.join(counts)}.")
    if result.failed:
        raise typer.Exit(PARTLY_DONE)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because a progress bar replaces it while it is drawn.
        print(("warning: " if record.levelno >= logging.WARNING else "") + shown(record.getMessage()), file=sys.stderr)


def show_notices() -> None:
    log = logging.getLogger("graphsvc")
    log.handlers = [_Notices()]
    log.propagate = False
    log.setLevel(logging.INFO)
