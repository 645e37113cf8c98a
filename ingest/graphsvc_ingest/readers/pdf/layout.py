"""From the ordered lines of a PDF to paragraphs, headings and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from statistics import median
from typing import NamedTuple

from graphsvc_core.text.layout import PAGE_END
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.pdf.order import ENDS_SENTENCE, Line
from graphsvc_ingest.readers.pdf.tables import Table, read_table
from graphsvc_ingest.wrapping import join_lines

_MARGIN = 0.12  # of a page's height, at its top and at its bottom
_HEADING_SIZE = 1.12  # times that of the body's type
_HEADING_CHARACTERS = 150
_PARAGRAPH_GAP = 1.3  # times the usual distance between lines
_FULL_LINE = 0.75  # of the width of the lines around it; a shorter one ends its paragraph
_PAGE_NUMBER = re.compile(
    r"[^\w$€£¥]*(?:(?:page|p\.|seite|стр\.?)\s*)?(?:\d{1,5}|[ivx]{1,6})(?:\s*(?:/|of|von|из)\s*\d+)?[^\w$€£¥%]*"
)
_DIGITS = re.compile(r"\d{1,9}")
_BULLET = re.compile(r"(?:[•◦▪●■‣\uf0b7\uf0a7\x7f*–-]|(\d{1,2}[.)]))\s+")
_CLAUSE = re.compile(r"\(?(?:\d{1,3}(?:\.\d{1,3})*\.?\)?|[a-zA-Z][.)]|[ivx]{1,5}[.)])")  # set apart from its text


class Page(NamedTuple):
    """`asides` are the lines that run in another direction, such as a stamp in the margin."""

    lines: list[Line]
    bottom: float
    top: float
    asides: Sequence[str] = ()


def lay_out(pages: Sequence[Page]) -> str:
    styles = Counter[tuple[float, bool]]()
    for line in (line for page in pages for line in page.lines):
        styles[line.size, line.bold] += len(line.text)
    size, bold = max(styles, key=styles.__getitem__, default=(0, False))
    sizes = sorted({other for other, _ in styles if other >= _HEADING_SIZE * size}, reverse=True)
    texts = []
    table = None
    said = set[str]()
    for page, lines in zip(pages, _without_running_lines(pages, size), strict=True):
        made = list(_blocks(lines, size, bold, sizes, table))
        table = next((own for own in reversed(made[-2:]) if isinstance(own, Table)), None)
        asides = [blocks.paragraph(line) for line in page.asides if line not in said]  # a watermark is said once
        said.update(page.asides)
        texts.append(blocks.joined([*(own if isinstance(own, str) else own.text for own in made), *asides]))
    for at in range(len(texts) - 1):
        if texts[at].endswith("-") and (rest := re.match(r"(\S+)\s*", texts[at + 1])) and rest[1][0].islower():
            texts[at], texts[at + 1] = join_lines([texts[at], rest[1]]), texts[at + 1][rest.end() :]
    return "".join(f"{text}\n{PAGE_END}" for text in texts)


def _without_running_lines(pages: Sequence[Page], body_size: float) -> Iterator[list[Line]]:
    """A line in the margin goes if it is a page number, or recurs at its height with no change but the page number."""
    margins = [list(_in_margins(page, body_size)) for page in pages]
    places = defaultdict(set)
    for number, lines in enumerate(margins):
        for line in lines:
            for form in _forms(line, number):
                places[form].add(number)
    least = 2 if len(pages) < 6 else 3  # a chapter's header is on that chapter's pages alone
    for number, (page, lines) in enumerate(zip(pages, margins, strict=True)):
        running = [
            line
            for line in lines
            if _PAGE_NUMBER.fullmatch(line.text.lower()) or any(len(places[f]) >= least for f in _forms(line, number))
        ]
        heads = [line for line, below in pairwise(page.lines) if 2 < len(line.cells) == len(below.cells)]  # of tables
        yield [line for line in page.lines if line not in running or line in heads]


def _in_margins(page: Page, body_size: float) -> Iterator[Line]:
    """Lines near the top or the foot that stand clear of the body, or are in smaller type."""
    margin = _MARGIN * (page.top - page.bottom)
    for sign, edge in ((-1, page.top), (1, page.bottom)):
        inward = sorted(page.lines, key=lambda line: sign * line.baseline)[:5]
        clear = [
            at
            for at, (line, further) in enumerate(pairwise(inward), 1)
            if abs(line.baseline - edge) < margin
            and (abs(further.baseline - line.baseline) > 1.8 * body_size or line.size < 0.9 * further.size)
        ]
        yield from (line for line in inward[: max(clear, default=0)] if line.size < 1.3 * body_size)


def _forms(line: Line, page: int) -> Iterator[tuple[object, ...]]:
    """Equal for lines that are alike, or differ only in a number that keeps step with the page."""
    text = line.text
    height = round(line.baseline / 4)
    yield height, text
    for number in _DIGITS.finditer(text):
        if int(number[0]) <= page + 1 or (len(number[0]) < 4 and not line.bold):
            yield height, text[: number.start()], text[number.end() :], int(number[0]) - page


def _blocks(
    lines: Sequence[Line], size: float, bold: bool, sizes: Sequence[float], table: Table | None
) -> Iterator[str | Table]:
    """`table` ended the page before."""
    groups = list(_groups(lines))
    for at, (group, after) in enumerate(zip(groups, [*groups[1:], []], strict=False)):
        first = group[0]
        text = join_lines([line.text for line in group])
        # Bold type alone also marks a table's header, which has no prose under it.
        leads = len(group) == 1 and not text.endswith(".") and bool(after) and after[-1].text.endswith(ENDS_SENTENCE)
        short = len(text) <= _HEADING_CHARACTERS and any(map(str.isalpha, text))
        if sum(map(_is_row, group)) > 1 or (table and not at and _is_row(first)):
            yield read_table(group, table if at < 2 else None)
        elif short and first.size in sizes:
            yield blocks.heading(sizes.index(first.size) + 1, text)
        elif short and first.bold > bold and first.size >= size and leads:
            yield blocks.heading(len(sizes) + 1, text)
        elif bullet := _BULLET.match(text):
            yield f"{bullet[1] or '-'} {text[bullet.end() :]}"
        else:
            yield blocks.paragraph(text)


def _groups(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """The lines of each paragraph, heading or table."""
    drops = [
        (a.baseline - b.baseline) / a.size
        for a, b in pairwise(lines)
        if a.size == b.size > 0 and a.baseline > b.baseline
    ]
    leading = min(median(drops), 2.5) if len(drops) > 2 else 1.4
    group = list[Line]()
    is_table = False
    lines = list(_without_false_rows(lines))
    for at, line in enumerate(lines):
        width = max(near.width for near in lines[max(at - 4, 0) : at + 3])
        following = lines[at + 1 : at + 5]
        opens = _is_row(line) or (bool(following) and _is_top_of_a_cell(line, following[0]))
        if group and not (
            _stays_in_table(group, line, following)
            if is_table
            else not opens and _goes_on(group[-1], line, leading, width)
        ):
            yield group
            group = []
        is_table = is_table if group else opens
        group.append(line)
    if group:
        yield group


def _without_false_rows(lines: Sequence[Line]) -> Iterator[Line]:
    """A justified line of few words has wide gaps too, but its sentence runs on at the margin of the next line."""
    for line, below in zip_longest(lines, lines[1:]):
        first = line.cells[0]
        runs_on = (
            below and len(below.cells) == 1 and below.text[0].islower() and abs(below.cells[0].left - first.left) < 2
        )
        is_prose = runs_on and line.cells[-1].text[0].islower() and below.width > line.width / 2
        yield line._replace(cells=[first._replace(text=line.text, right=line.cells[-1].right)]) if is_prose else line


def _is_top_of_a_cell(line: Line, below: Line) -> bool:
    return (
        _is_row(below)
        and line.baseline - below.baseline < 1.4 * line.size
        and line.cells[0].left > below.cells[0].right
    )


def _stays_in_table(rows: Sequence[Line], line: Line, following: Sequence[Line]) -> bool:
    """A line of one cell does if it is the rest of a wrapped cell, or a row between others with nothing else in it."""
    last = rows[-1]
    fullest = max(rows[-20:], key=lambda row: len(row.cells))
    if not 0 < last.baseline - line.baseline < 3.5 * last.size:
        return False
    if len(line.cells) > 1:
        return True
    under = [cell for cell in fullest.cells if cell.left < line.cells[0].right and line.cells[0].left < cell.right]
    if len(under) > 1 or abs(line.size - last.size) > 0.1 * last.size or line.bold > last.bold:
        return False
    return any(map(_is_row, following)) or (
        last.baseline - line.baseline < 1.4 * last.size and under != fullest.cells[:1]
    )


def _goes_on(last: Line, line: Line, leading: float, width: float) -> bool:
    drop = last.baseline - line.baseline
    if len(line.cells) > 1:
        return False
    unfinished = not last.text.endswith(ENDS_SENTENCE)
    runs_on = unfinished and line.text[0].islower()
    restyled = abs(last.size - line.size) > 0.1 * last.size or (last.bold != line.bold and not runs_on)
    if restyled or _BULLET.match(line.text):
        return False
    if drop < -last.size:  # the top of the next column
        return runs_on
    close = drop <= _PARAGRAPH_GAP * leading * last.size
    return (close and last.width >= _FULL_LINE * width) or (runs_on and drop < 2.6 * last.size)


def _is_row(line: Line) -> bool:
    return len(line.cells) > 1 + bool(
        _BULLET.match(line.text) or (_CLAUSE.fullmatch(line.cells[0].text) and not line.cells[0].text.isdigit())
    )
