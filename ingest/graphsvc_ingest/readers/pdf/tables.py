"""A PDF's tables, from where their cells stand."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.pdf.order import Line
from graphsvc_ingest.readers.pdf.segments import Segment
from graphsvc_ingest.wrapping import join_lines

Column = tuple[float, float]


class Table(NamedTuple):
    text: str
    columns: list[Column]
    header: list[str]


def read_table(lines: Sequence[Line], before: Table | None) -> Table:
    """`before` ended the page before. If this one stands in its columns, it goes on under its header."""
    columns = _columns(lines)
    if before and before.header and _goes_on(columns, before.columns):
        rows = [before.header, *_rows(lines, before.columns)]
        if not lines[0].bold or rows[1] == rows[0] or all(line.bold for line in lines):
            return before._replace(text=blocks.table(rows, header_rows=1) if rows[1:] != rows[:1] else "")
    rows = _rows(lines, columns)
    if _are_captions(lines, rows):
        return Table(
            blocks.joined(blocks.paragraph(join_lines(list(filter(None, own)))) for own in zip(*rows, strict=True)),
            columns,
            [],
        )
    has_header = len(rows) > 1 and ((lines[0].bold and not lines[-1].bold) or blocks.opens_with_header(rows))
    has_header |= len(rows) > 2 and lines[0].bold and not all(line.bold for line in lines)
    return Table(blocks.table(rows, header_rows=int(has_header)), columns, rows[0] if has_header else [])


def _are_captions(lines: Sequence[Line], rows: list[list[str]]) -> bool:
    """Whether each column is a big figure with a sentence that runs on under it."""
    sizes = [cell.size for line in lines[1:] for cell in line.cells]
    is_big = bool(sizes) and all(cell.size > 1.5 * max(sizes) for cell in lines[0].cells)
    return is_big and all(not any(map(str.isupper, cell[:1])) for row in rows[2:] for cell in row)


def _columns(lines: Sequence[Line]) -> list[Column]:
    """The fullest rows come first. A cell over several columns changes none, and one beside all makes a new one."""
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: -len(line.cells)):
        for cell in line.cells:
            under = [at for at, column in enumerate(columns) if _overlap(column, cell.left, cell.right) > 0]
            if not under:
                columns.append((cell.left, cell.right))
            elif len(under) == 1:
                columns[under[0]] = min(columns[under[0]][0], cell.left), max(columns[under[0]][1], cell.right)
    columns.sort()
    # A centred header need not overlap the short numbers under it: two neighbours that no row fills both of are one.
    widest = max(len(line.cells) for line in lines)
    while len(columns) > widest:
        filled = [{_column_of(cell, columns) for cell in line.cells} for line in lines]
        pairs = [
            at
            for at in range(len(columns) - 1)
            if len({at, at + 1} & filled[0]) == 1 and all(not own & {at, at + 1} & filled[0] for own in filled[1:])
        ]
        if not (pairs := [at for at in pairs if any({at, at + 1} & own for own in filled[1:])]):
            break
        at = min(pairs, key=lambda at: columns[at + 1][0] - columns[at][1])
        columns[at : at + 2] = [(columns[at][0], columns[at + 1][1])]
    return columns


def _rows(lines: Sequence[Line], columns: list[Column]) -> list[list[str]]:
    """The lines of each wrapped cell are joined first. Cells that then overlap in height are a row."""
    stacks: list[list[Segment]] = [[] for _ in columns]
    for cell in (cell for line in lines for cell in line.cells):
        stacks[_column_of(cell, columns)].append(cell)
    pitch = median([a.baseline - b.baseline for a, b in pairwise(stacks[0])] or [math.inf])
    cells: list[tuple[int, list[Segment]]] = []
    for place, stack in enumerate(stacks):
        for above, cell in zip([None, *stack], stack, strict=False):
            if not (above and _wraps(above, cell, columns[place], pitch)):
                cells.append((place, []))
            cells[-1][1].append(cell)
    rows: list[list[str]] = []
    foot = math.inf
    for place, parts in sorted(cells, key=lambda cell: -cell[1][0].baseline):
        if parts[0].baseline + 0.7 * parts[0].size < foot or rows[-1][place]:
            rows.append([""] * len(columns))
        rows[-1][place] = join_lines([part.text for part in parts])
        foot = min(foot, parts[-1].baseline)
    return rows


def _wraps(above: Segment, cell: Segment, column: Column, pitch: float) -> bool:
    """`pitch` is the usual distance between rows."""
    drop = above.baseline - cell.baseline
    if drop > 1.45 * cell.size or above.bold != cell.bold or not any(map(str.isalpha, above.text)):
        return False
    is_full = above.right - above.left > 0.6 * (column[1] - column[0])
    return drop < 0.3 * cell.size or (drop < 0.85 * pitch and (cell.text[0].islower() or is_full))


def _goes_on(columns: list[Column], earlier: list[Column]) -> bool:
    under = [[at for at, other in enumerate(earlier) if _overlap(other, *column) > 0] for column in columns]
    return all(len(own) == 1 for own in under) and len({own[0] for own in under}) == len(columns) >= len(earlier) - 1


def _column_of(cell: Segment, columns: list[Column]) -> int:
    overlaps = [_overlap(column, cell.left, cell.right) for column in columns]
    return next((at for at, overlap in enumerate(overlaps) if overlap > 0), overlaps.index(max(overlaps)))


def _overlap(column: Column, left: float, right: float) -> float:
    return min(column[1], right) - max(column[0], left)
