"""JSON Lines: one value a line, streamed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from graphsvc_core.errors import InputError
from graphsvc_core.records import Failure
from graphsvc_ingest.readers.decoding import has_undecoded_bytes

MAX_LINE_CHARACTERS = 100_000_000


class Line(NamedTuple):
    """`value` is a `Failure` where the line cannot be read. `alone`: it is all that a JSON file holds."""

    value: Any
    place: str
    alone: bool = False


def read_lines(file: TextIO, path: Path) -> Iterator[Line]:
    for number, line in enumerate(limited_lines(file), 1):
        # Files joined end to end keep their byte order marks, and DOS tools add an end-of-file mark.
        if content := line.strip().strip("\ufeff\x1a"):
            place = f"{path}:{number}"
            try:
                yield Line(_parse(content), place)
            except InputError as error:
                yield Line(Failure(place, "bad_json", f"{place}: {error}"), place)


def limited_lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"line {number} is longer than {MAX_LINE_CHARACTERS:,} characters. Split the record.")
        yield line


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
