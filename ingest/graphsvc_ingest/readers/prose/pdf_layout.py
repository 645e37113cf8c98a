"""From the placed lines of a PDF to paragraphs, headings and tables. The file's own order of lines is kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from graphsvc_core.text.layout import PAGE_END
from graphsvc_ingest.readers.prose import blocks
from graphsvc_ingest.wrapping import join_lines

_MARGIN = 0.12  # of a page's height, at its top and at its bottom
_HEADING_SIZE = 1.12  # times that of the body's type
_HEADING_CHARACTERS = 150
_PARAGRAPH_GAP = 1.3  # times the usual distance between lines
_FULL_LINE = 0.75  # of the width of the lines around it; a shorter one ends its paragraph
_PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p\.|seite|стр\.?)\s*)?(?:\d{1,5}|[ivx]{1,6})(?:\s*(?:/|of|von|из)\s*\d+)?\W*")
_DIGITS = re.compile(r"\d{1,9}")
_BULLET = re.compile(r"(?:[•◦▪●■‣\uf0b7\uf0a7\x7f*–-]|(\d{1,2}[.)]))\s+")
_ENDS_SENTENCE = (".", "!", "?", ":", "。")


class Line(NamedTuple):
    """`cells` are its parts between wide gaps. Heights count up from the foot of the page."""

    cells: list[str]
    left: float
    right: float
    bottom: float
    size: float
    bold: bool

    @property
    def text(self) -> str:
        return " ".join(self.cells)


class Page(NamedTuple):
    lines: list[Line]
    bottom: float
    top: float
    is_picture: bool


def lay_out(pages: Sequence[Page]) -> str:
    styles = Counter[tuple[float, bool]]()
    for line in (line for page in pages for line in page.lines):
        styles[line.size, line.bold] += len(line.text)
    size, bold = max(styles, key=styles.__getitem__, default=(0, False))
    sizes = sorted({other for other, _ in styles if other >= _HEADING_SIZE * size}, reverse=True)
    texts = [blocks.joined(_blocks(lines, size, bold, sizes)) for lines in _without_running_lines(pages, size)]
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
        yield [line for line in page.lines if line not in running]


def _in_margins(page: Page, body_size: float) -> Iterator[Line]:
    """Lines near the top or the foot that stand clear of the body, or are in smaller type."""
    margin = _MARGIN * (page.top - page.bottom)
    for sign, edge in ((-1, page.top), (1, page.bottom)):
        inward = sorted(page.lines, key=lambda line: sign * line.bottom)[:5]
        clear = [
            at
            for at, (line, further) in enumerate(pairwise(inward), 1)
            if abs(line.bottom - edge) < margin
            and (abs(further.bottom - line.bottom) > 1.8 * body_size or line.size < 0.9 * further.size)
        ]
        yield from (line for line in inward[: max(clear, default=0)] if line.size < 1.3 * body_size)


def _forms(line: Line, page: int) -> Iterator[tuple[object, ...]]:
    """Equal for lines that are alike, or differ only in a number that keeps step with the page."""
    text, height = line.text, round(line.bottom / 4)
    yield height, text
    for number in _DIGITS.finditer(text):
        if int(number[0]) <= page + 1 or len(number[0]) < 4:
            yield height, text[: number.start()], text[number.end() :], int(number[0]) - page


def _blocks(lines: Sequence[Line], size: float, bold: bool, sizes: Sequence[float]) -> Iterator[str]:
    groups = list(_groups(lines))
    for group, after in zip(groups, [*groups[1:], []], strict=False):
        first, text = group[0], join_lines([line.text for line in group])
        # Bold type alone also marks a table's header, which has no prose under it.
        leads = len(group) == 1 and not text.endswith(".") and bool(after) and after[-1].text.endswith(_ENDS_SENTENCE)
        short = len(text) <= _HEADING_CHARACTERS and any(map(str.isalpha, text))
        if _is_row(first) and len(group) > 1:
            regular = all(len(line.cells) == len(first.cells) for line in group)
            rows = [line.cells if regular else ["; ".join(line.cells)] for line in group]
            yield blocks.table(rows, has_header=regular and first.bold and not group[1].bold)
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
    drops = [(a.bottom - b.bottom) / a.size for a, b in pairwise(lines) if a.size == b.size > 0 and a.bottom > b.bottom]
    leading = min(median(drops), 2.5) if len(drops) > 2 else 1.4
    group: list[Line] = []
    for at, line in enumerate(lines):
        width = max(near.right - near.left for near in lines[max(at - 4, 0) : at + 3])
        if group and not _goes_on(group[-1], line, leading, width):
            yield group
            group = []
        group.append(line)
    if group:
        yield group


def _goes_on(last: Line, line: Line, leading: float, width: float) -> bool:
    drop = last.bottom - line.bottom
    if _is_row(last) or _is_row(line):
        return _is_row(last) and _is_row(line) and 0 < drop < 3.5 * last.size
    unfinished = not last.text.endswith(_ENDS_SENTENCE)
    runs_on = unfinished and line.text[0].islower()
    restyled = abs(last.size - line.size) > 0.1 * last.size or (last.bold != line.bold and not runs_on)
    if restyled or _BULLET.match(line.text):
        return False
    if drop < -last.size:  # the top of the next column
        return runs_on
    close = drop <= _PARAGRAPH_GAP * leading * last.size
    return (close and last.right - last.left >= _FULL_LINE * width) or (runs_on and drop < 2.6 * last.size)


def _is_row(line: Line) -> bool:
    return len(line.cells) > 1 + bool(_BULLET.match(line.text))
