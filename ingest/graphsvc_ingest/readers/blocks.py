"""The blocks that every reader writes, as the plain text that graphsvc_core.text.layout describes.

## A heading                    A paragraph, with [a link](to/a/file.md).
2.3 A numbered item             Field: value; Another: value.     (also a table's row, under its header's names)
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_core.records import Link
from graphsvc_core.text.layout import find_headings
from graphsvc_ingest.english import is_common

MAX_NESTING = 200  # levels of elements
MAX_SPAN = 100  # columns or rows of one cell

NO_FIGURE = re.compile(r"(?i:n/?a|tb[adc]|none|unknown|absent|missing|pending|yes|no|[-–?x])$")  # in place of one

_MARKUP = re.compile(r"^(?=#{1,6}\s|```|~~~|(?:={3,}|-{3,})$)", re.M)
_NUMBER = re.compile(r"[\d\W]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONG_TABLE = 6  # rows, from which on two columns are no list of keys and values


class Read(NamedTuple):
    """A file that is one document. `title` is empty unless the file states one."""

    title: str
    text: str
    metadata: Mapping[str, Any] = {}
    links: tuple[Link, ...] = ()


def needs_ocr(cause: str) -> InputError:
    return InputError(f"{cause}. To read it, install the extra `ocr` and run `graphsvc index --ocr`.")


def one_line(text: str) -> str:
    return " ".join(text.replace("\u00ad", "").split())


def heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} {text}" if (text := one_line(text)) else ""


def paragraph(text: str) -> str:
    """Keeps line breaks. A line that would pass for a heading or a fence is indented."""
    return _MARKUP.sub(" ", "\n".join(filter(None, map(one_line, text.split("\n")))))


def item(label: str, text: str) -> str:
    """`label` is its number, a hyphen, or nothing for a plain paragraph."""
    return f"{label} {text.strip()}" if (text := paragraph(text)) and label else text


def code(text: str) -> str:
    text = text.replace("\f", "\n").strip("\n").replace("\n```", "\n ```")
    return f"```\n{text}\n```" if text.strip() else ""


def fields(pairs: Iterable[tuple[str, str]]) -> str:
    pairs = list(pairs)
    return row_line([name for name, _ in pairs], [one_line(value) for _, value in pairs])


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def opening_heading(text: str) -> str:
    first = next(find_headings(text[:2000]), None)
    return first.text if first and not first.start else ""


def table(rows: Sequence[Sequence[str]], *, header_rows: int = 0) -> str:
    """A line for each row, which names its columns, so that it can be read alone in any passage.

    Without `header_rows`, the first row still is a header if it looks like one.
    """
    return paragraph("\n".join(_lines([[one_line(cell) for cell in row] for row in rows], header_rows)))


def row_line(header: Sequence[str], cells: Sequence[str]) -> str:
    names = [*header, *[""] * len(cells)]
    parts = [f"{name.rstrip(': ')}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell]
    line = "".join(part + (" " if part.endswith((":", "?")) else "; ") for part in parts[:-1]) + "".join(parts[-1:])
    return line if not line or line.endswith((".", "!", "?", "。")) else f"{line}."


def opens_with_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is of everyday words, or stands over a column of figures."""
    first = rows[0]
    body = rows[1:]
    if len(first) < 2 or not body or not all(first[1:]) or (len(first) == 2 and len(rows) < _LONG_TABLE):
        return False
    if len(first) > 2 and not first[0] and all(row[0] for row in body):  # the empty corner of a grid
        return True
    if len(first) > 2 and all(map(_YEAR.fullmatch, first[1:])):
        return not all(_YEAR.fullmatch(cell) for cell in body[0][1:])
    if any(map(_NUMBER.fullmatch, first)):
        return False
    for name, *column in zip_longest(*rows, fillvalue=""):
        figures = [any(map(str.isdigit, cell)) for cell in column if cell]
        if name and figures and sum(figures) >= 0.9 * len(figures) and not any(map(str.isdigit, name)):
            return True
    cases = {cell[0].islower() for cell in first if cell}  # the names of columns are written alike
    return len(first) > 2 and len(cases) == 1 and all(map(is_common, re.findall(r"[^\W\d]+", " ".join(first).lower())))


def _lines(rows: list[list[str]], header_rows: int) -> Iterator[str]:
    heads, body = ([row for row in part if any(row)] for part in (rows[:header_rows], rows[header_rows:]))
    rows = heads + body
    count = len(heads) * bool(body)
    while len(rows) > 1 and rows[0][0] and not any(rows[0][1:]) and any(rows[1][1:]):
        yield row_line((), rows.pop(0))  # a title across the table
        count = max(count - 1, 0)
    count = count or int(bool(rows) and opens_with_header(rows))
    if count <= 1 and _has_lower_header(rows, is_stated=bool(count)):
        count = 2
    header = column_names(rows[:count])
    body = [row for row in rows[count:] if row not in rows[:count]]
    are_lone = [bool(header[1:] and row[0]) and not any(row[1:]) for row in body]
    has_sections = bool(body) and are_lone[0] and sum(are_lone[:-1]) > 1
    section = ""
    for at, row in enumerate(body):
        if has_sections and are_lone[at : at + 2] == [True, False]:
            section = row[0]
        elif header:
            yield row_line(["Section", *header], [section, *row])
        else:
            yield row_line((), _with_gaps(row, body[0]))


def column_names(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the names that the rows of a header give. "Size" over "Length" and "Beam" names both."""
    width = max(map(len, rows), default=0)
    upper = [[next(filter(None, reversed(row[: at + 1])), "") for at in range(width)] for row in rows[:-1]]
    return [" ".join(dict.fromkeys(filter(None, names))) for names in zip_longest(*upper, *rows[-1:])]


def _has_lower_header(rows: list[list[str]], *, is_stated: bool) -> bool:
    """Whether the second row has words under a name that spans columns, and over figures."""
    if len(rows) < 3 or len({*map(len, rows[:3])}) > 1 or rows[1][0] not in ("", rows[0][0]):
        return False
    spanned = [at for at in range(2, len(rows[0])) if not rows[0][at] and rows[0][at - 1]]
    has_digits = [[any(map(str.isdigit, row[at])) for at in spanned] for row in rows[1:3]]
    is_named = all(rows[1][at] for at in spanned) and not any(has_digits[0])
    return bool(spanned) and is_named and (any(has_digits[1]) or (is_stated and bool(rows[2][0])))


def _with_gaps(row: list[str], first: list[str]) -> list[str]:
    """With no header, a dash keeps each cell in its column."""
    last = max(at for at, cell in enumerate(row) if cell)
    return [cell or "–" * (0 < at < last and bool("".join(first[at : at + 1]))) for at, cell in enumerate(row)]
