"""A sheet's regions: its tables, each with its header and its sections, and the text between them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice, takewhile
from typing import NamedTuple

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.tabular.csv_file import SAMPLE_ROWS, find_header
from graphsvc_ingest.readers.tabular.headers import Header, figures, filled, header_of, texts_of
from graphsvc_ingest.readers.tabular.sheets import Cell, Row

_LAID_OUT = 20_000  # rows in which tables may stand side by side, and in which a second one is looked for
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?(?:totals?|sum|summe|gesamt|totale|totaal|итого)\b")


class TableRow(NamedTuple):
    """`setting` has the title of its table, if the sheet has several, and its section."""

    names: list[str]
    cells: list[Cell]
    setting: dict[str, str]


class Text(NamedTuple):
    """A line that is no record. One that is `in_doubt` may be a table's row, whose header could not be told."""

    line: str
    in_doubt: bool = False
    is_total: bool = False


@dataclass
class _Table:
    header: Header
    title: str
    section: str = ""
    has_sections: bool = False
    body: list[list[Cell]] = field(default_factory=list)  # its first rows
    sums: dict[int, float] = field(default_factory=dict)  # by column, since the last total
    count: int = 0

    def add(self, cells: list[Cell]) -> None:
        self.body += [cells] if len(self.body) < SAMPLE_ROWS else []
        self.count += 1
        for at, cell in enumerate(cells):
            if not isinstance(cell.value, str):
                self.sums[at] = self.sums.get(at, 0) + cell.value


def parts_of(rows: Iterator[Row], known: set[str]) -> Iterator[TableRow | Text]:
    """Yield what a sheet holds, strip by strip and from the top down. `known` are usual names of columns."""
    first = list(islice(rows, _LAID_OUT))
    if len(first) == _LAID_OUT:
        parts = _Strip(first, known).parts(rows)
        yield from (_untitled(part) for part in parts)
        return
    strips = [_Strip(own, known) for own in _side_by_side(first)]
    found = [part for strip in strips for part in strip.parts(())]
    yield from found if sum(strip.tables for strip in strips) > 1 else map(_untitled, found)


def _untitled(part: TableRow | Text) -> TableRow | Text:
    if isinstance(part, Text):
        return part
    return part._replace(setting={key: value for key, value in part.setting.items() if key != "Table"})


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Part the sheet at each empty column that has a table of its own on either side. Another is only a spacer."""
    used = sorted({at for row in rows if len(own := filled(row.cells)) > 1 for at in own})
    runs = [[at for _, at in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
    starts = [0]
    for before, run in zip(runs, runs[1:], strict=False):  # noqa: RUF007
        left, right = (_columns(rows, own[0], own[-1] + 1) for own in (before, run))
        if len(before) > 1 and len(run) > 1 and _stand_apart(rows, before, run, left, right):
            starts.append(run[0])
    return [_columns(rows, start, end) for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _stand_apart(rows: list[Row], before: list[int], run: list[int], left: list[Row], right: list[Row]) -> bool:
    """The right one must have labels of its own; and either other rows, or figures on the left that end a table."""
    has_labels = sum(0 in figures(row.cells) for row in right) < len(right) / 2
    extents = [[sum(at in own for at in filled(row.cells)) > 1 for row in rows] for own in (before, run)]
    return (extents[0] != extents[1] and has_labels) or (has_labels and any(figures(row.cells) for row in left[1:]))


def _columns(rows: list[Row], start: int, end: int | None) -> list[Row]:
    """Return the rows that have something in these columns, without the empty columns at their left."""
    kept = []
    is_after_gap = False
    for row in rows:
        is_after_gap |= row.is_after_gap
        if filled(cells := row.cells[start:end]):
            kept.append(Row(cells, is_after_gap))
        is_after_gap = not filled(cells)
    margin = min((filled(row.cells)[0] for row in kept), default=0)
    return [row._replace(cells=row.cells[margin:]) for row in kept]


class _Strip:
    """Some neighbouring columns, in which tables stand one under another."""

    def __init__(self, rows: list[Row], known: set[str]) -> None:
        self.tables = 0
        self._rows = rows
        self._known = known
        self._table: _Table | None = None

    def parts(self, more: Iterable[Row]) -> Iterator[TableRow | Text]:
        rows = self._rows
        labels: list[str] = []  # the rows of one cell since the last fuller one
        is_new = True
        at = 0
        while at < len(rows):
            cells = rows[at].cells
            is_new |= rows[at].is_after_gap
            if self._is_label(at, is_new):
                labels.append(cells[filled(cells)[0]].text)
                is_new = True
                at += 1
                continue
            if is_new:
                above, header = self._header_from(at)
                lines = [blocks.row_line((), texts_of(row.cells)) for row in rows[at : at + above]]
                yield from self._begun(header, labels, cells)
                yield from map(Text, lines)
                labels = []
                is_new = False
                if header:
                    at += above + header.height
                    continue
            is_last = at + 1 == len(rows) or rows[at + 1].is_after_gap or len(filled(rows[at + 1].cells)) == 1
            yield from self._row(cells, is_last=is_last)
            at += 1
        yield from (Text(blocks.row_line((), [label])) for label in labels)
        for row in more:
            yield from self._row(row.cells, is_last=False)

    def _begun(self, header: Header | None, labels: list[str], cells: list[Cell]) -> Iterator[Text]:
        """Begin a table, a section of the last one, or a region with no header."""
        table = self._table
        if header:
            self._table = _Table(header, labels[-1] if labels else "")
            self.tables += 1
        elif table and _fits(table, cells):
            if labels:
                table.section = labels.pop().rstrip(":")
                table.has_sections = True
                table.sums = {}
        else:
            self._table = None
        return (Text(blocks.row_line((), [label])) for label in labels)

    def _is_label(self, at: int, is_new: bool) -> bool:
        """Whether a row of one cell is a title, a note or the head of a section. It may also be a record with gaps."""
        cells = self._rows[at].cells
        if len(places := filled(cells)) > 1:
            return False
        table = self._table
        if table is None or is_new:
            return True
        cell = cells[places[0]]
        if figures(cells) and not cell.is_bold:
            return False
        following = self._rows[at + 1 : at + 1 + 4 * SAMPLE_ROWS]
        repeats = not table.count and any(filled(row.cells) == places for row in following[1:-1])
        is_marked = cell.text.endswith(":") or (cell.is_bold and not any(own[0].is_bold for own in table.body))
        return is_marked or repeats or (table.has_sections and places == [0])

    def _header_from(self, at: int) -> tuple[int, Header | None]:
        """Return the header of a table that begins here, if one does, and how many rows stand above that."""
        rows = self._rows[at : at + SAMPLE_ROWS]
        # A gap directly under the header is only for its looks.
        band = [row.cells for row in chain(rows[:2], takewhile(lambda row: not row.is_after_gap, rows[2:]))]
        table = self._table
        if table and texts_of(band[0]) == table.header.first_row:
            return 0, table.header._replace(height=min(table.header.height, len(band)))
        goes_on = bool(table and _fits(table, band[0]))
        above = 0 if goes_on else find_header([texts_of(cells) for cells in band], self._known)[0]
        for start in dict.fromkeys([max(above - 1, 0), above]):
            header = header_of(band[start:], self._known, needs_proof=goes_on or bool(self.tables))
            if header and (start == above or header.upper):
                return start, header
        return 0, None

    def _row(self, cells: list[Cell], *, is_last: bool) -> Iterator[TableRow | Text]:
        table = self._table
        if table is None:
            notes = [f"Comment: {cell.comment}" for cell in cells if cell.comment]
            yield Text(blocks.row_line((), [*texts_of(cells), *notes]), in_doubt=len(filled(cells)) > 2)
            return
        if texts_of(cells) == table.header.first_row:
            return
        setting = {key: value for key, value in (("Table", table.title), ("Section", table.section)) if value}
        if _is_total(table, cells, is_last=is_last):
            label = filled(cells)[0]
            names = [
                "" if at == label and at not in figures(cells) else own for at, own in enumerate(table.header.names)
            ]
            kind = [] if _TOTAL.match(cells[label].text) else ["Total"]
            line = blocks.row_line([*setting, *[""] * len(kind), *names], [*setting.values(), *kind, *texts_of(cells)])
            yield Text(line, is_total=True)
            table.sums = {}
        else:
            table.add(cells)
            yield TableRow(table.header.names, cells, setting)


def _fits(table: _Table, cells: Sequence[Cell]) -> bool:
    """Whether a row has the columns of the table, with no word of its own where that has only figures."""
    for at in filled(cells):
        if not "".join(table.header.written[at : at + 1]) and not any(at in filled(row) for row in table.body):
            return not table.body and at == 0
        column = [row for row in table.body if at in filled(row)]
        is_word = at not in figures(cells) and not blocks.NO_FIGURE.match(cells[at].text)
        if column and is_word and all(at in figures(row) for row in column) and not _TOTAL.match(cells[at].text):
            return False
    return True


def _is_total(table: _Table, cells: list[Cell], *, is_last: bool) -> bool:
    """A firm that is called Total has a record: its row neither adds up nor ends the table."""
    numbers = {at: cell.value for at, cell in enumerate(cells) if not isinstance(cell.value, str)}
    adds_up = table.count > 1 and any(
        value and abs(value - table.sums.get(at, 0)) <= 1e-6 * abs(value) for at, value in numbers.items()
    )
    label = cells[filled(cells)[0]]
    if _TOTAL.match(label.text):
        return adds_up or bool(numbers and table.count and is_last and _TOTAL.fullmatch(label.text.rstrip(":")))
    return adds_up and is_last and table.count > 2 and (label.is_bold or not cells[0].text)
