"""JSON Lines: one value a line, streamed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_core.records import Failure
from graphsvc_ingest.readers.decoding import has_undecoded_bytes, open_text

MAX_LINE_CHARACTERS = 100_000_000


class Line(NamedTuple):
    """`value` is a `Failure` where the line is not JSON."""

    value: Any
    place: str
    length: int


def read_lines(path: Path) -> Iterator[Line]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            place = f"{path}:{number}"
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(f"line {number} is longer than {MAX_LINE_CHARACTERS:,} characters. Split the record.")
            # Files joined end to end keep their byte order marks, and DOS tools add an end-of-file mark.
            if content := line.strip().strip("\ufeff\x1a"):
                try:
                    yield Line(_parse(content), place, len(line))
                except InputError as error:
                    yield Line(Failure(place, "bad_json", f"{place}: {error}"), place, len(line))


def _parse(line: str) -> Any:
    if has_undecoded_bytes(line):
        raise InputError("the line holds bytes that are not UTF-8. Save the file as UTF-8.")
    try:
        return json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(f"the line is not JSON ({cause}). Each line must be one whole object.") from None
    except (RecursionError, ValueError):
        raise InputError("the line is nested too deeply, or holds a number of thousands of digits.") from None
