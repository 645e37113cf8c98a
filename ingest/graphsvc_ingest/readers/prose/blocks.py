"""Headings, paragraphs and tables, written as the plain text that graphsvc_core.text.layout describes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphsvc_core.text.layout import find_headings
from graphsvc_ingest.english import is_common

MAX_NESTING = 200  # levels of elements
_MARKUP = re.compile(r"^(?=#{1,6}\s|```|~~~|(?:={3,}|-{3,})$)", re.M)
_NUMBER = re.compile(r"[\d\W]+")


class Read(NamedTuple):
    """A file that is one document. `title` is empty unless the file states one."""

    title: str
    text: str


def one_line(text: str) -> str:
    return " ".join(text.replace("\u00ad", "").split())


def heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} {text}" if (text := one_line(text)) else ""


def paragraph(text: str) -> str:
    """Keeps line breaks. A line that would pass for a heading or a fence is indented."""
    return _MARKUP.sub(" ", "\n".join(filter(None, map(one_line, text.split("\n")))))


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def opening_heading(text: str) -> str:
    first = next(find_headings(text[:2000]), None)
    return first.text if first and not first.start else ""


def table(rows: Sequence[Sequence[str]], *, has_header: bool) -> str:
    """A line for each row, which names its columns, so that it can be read alone in any passage.

    Without `has_header`, the first row still is one if it is of everyday words, or stands over a column of numbers.
    """
    return paragraph("\n".join(_lines([[one_line(cell) for cell in row] for row in rows], has_header)))


def row_line(header: Sequence[str], cells: Sequence[str]) -> str:
    names = [*header, *[""] * len(cells)]
    line = "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)
    return line if not line or line.endswith((".", "!", "?", "。")) else f"{line}."


def _lines(rows: list[list[str]], has_header: bool) -> Iterator[str]:
    rows = [row for row in rows if any(row)]
    while len(rows) > 1 and rows[0][0] and not any(rows[0][1:]) and any(rows[1][1:]):
        yield row_line((), rows.pop(0))  # a title across the table
    header = rows.pop(0) if len(rows) > 1 and (has_header or _looks_like_a_header(rows)) else []
    yield from (row_line(header, row) for row in rows if row != header)


def _looks_like_a_header(rows: list[list[str]]) -> bool:
    first = rows[0]
    if len(first) < 3 or not all(cell and not _NUMBER.fullmatch(cell) for cell in first):
        return False
    numeric = any(all(map(_NUMBER.fullmatch, column)) for column in zip(*rows[1:], strict=False))
    return numeric or all(map(is_common, re.findall(r"[^\W\d]+", " ".join(first).lower())))


def raised(text: str) -> str:
    """A superscript. Set beside the text before it, 10 to the 6th would read 106."""
    return f"^{text}" if _NUMBER.fullmatch(text.strip()) and any(map(str.isdigit, text)) else text
