"""Fields and the rows of tables, as readers write them and as people type them."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from graphsvc_core.text.layout import find_headings

_KEY = r"\p{L}[\p{L}\d'’/&#%$().\-_]{0,30}(?:[ ][\p{L}\d'’/&#%$().,\-_]{1,30}){0,4}"
_FIELD = regex.compile(rf"(?:[-*+•][ \t]+)?\**(?P<key>{_KEY})\**:\**[ \t]+(?=\S)")
_NEXT_CELL = regex.compile(r"; (?P<key>[^;:\n]{1,60}): ")
_LINE = regex.compile(r"[^\S\n]*(?P<content>\S(?:[^\n]*\S)?)?[^\S\n]*(?:\n|$)")
_RULE = regex.compile(r"\|?[ :]*-{3,}[ \-:|]*")
_CELL = regex.compile(r"\|[ *]*([^|]*?)[ *]*(?=\||$)")
_ENDS_LINE = (".", "!", "?", ":", "-")
_LONGEST_LINE = 5000


class Cell(NamedTuple):
    """`start` and `end` are those of its value in the document."""

    key: str
    start: int
    end: int


class Line(NamedTuple):
    """A field is a line of one cell. In a row, the first names what the others describe. A header has none.

    `heading` is that of its section.
    """

    start: int
    end: int
    cells: list[Cell]
    heading: str


def find_lines(text: str) -> Iterator[Line]:
    """Those outside blocks of code."""
    if ": " not in text and "|" not in text:
        return
    headings = {heading.start: heading.text for heading in find_headings(text)}
    heading = ""
    in_code = False
    may_begin = True
    header = list[str]()
    above = list[Cell]()
    for match in _LINE.finditer(text):
        line = match["content"] or ""
        (start, end) = match.span("content")
        heading = headings.get(match.start(), heading)
        cells = list[Cell]()
        in_code ^= line.startswith(("```", "~~~"))
        if line.startswith("|") and not in_code and len(line) <= _LONGEST_LINE:
            row = [Cell("", *cell.span(1)) for cell in _CELL.finditer(text, start, end - line.endswith("|"))]
            if _RULE.fullmatch(line):
                header = [text[cell.start : cell.end] for cell in above]
                yield from [Line(above[0].start, above[-1].end, [], heading)] if above else []
            elif header and not all(header[1:]) and not text[row[0].start : row[0].end]:  # a second row of the header
                lower = (text[cell.start : cell.end] for cell in row)
                header = [" ".join(filter(None, pair)) for pair in zip(header, lower, strict=False)]
            elif header:
                cells = [cell._replace(key=key) for key, cell in zip(header, row, strict=False)]
                cells = [cell for cell in cells if cell.start < cell.end] if cells[0].start < cells[0].end else []
                cells *= len(cells) > 1
            above = row
        else:
            header = []
            above = []
            if line and not in_code and len(line) <= _LONGEST_LINE and not line.startswith("#"):
                cells = _cells(text, start, end, may_begin=may_begin or line[0] in "-*+•")
        if cells:
            yield Line(start, end, cells, heading)
        # A wrapped sentence may have a colon near the start of a line.
        may_begin = bool(cells) or len(line) < 40 or line.endswith(_ENDS_LINE) or line.startswith("#")


def _cells(text: str, start: int, end: int, *, may_begin: bool) -> list[Cell]:
    first = _FIELD.match(text, start, end)
    later = list(_NEXT_CELL.finditer(text, start, end))
    if not may_begin or not (first or (later and text[end - 1] == "." and later[0].start() - start <= 60)):
        return []
    keys = [(first["key"], first.end()) if first else ("", start), *((cell["key"], cell.end()) for cell in later)]
    ends = [*(cell.start() for cell in later), end - (text[end - 1] == ".")]
    return [Cell(key, at, stop) for (key, at), stop in zip(keys, ends, strict=True) if at < stop]
