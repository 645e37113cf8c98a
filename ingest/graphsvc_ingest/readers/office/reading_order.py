"""The order in which the boxes of a slide are read."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str


def in_reading_order(boxes: Sequence[Box]) -> list[Box]:
    """From the top down and from left to right; but columns that have their own headings are read one by one."""
    ordered: list[Box] = []
    grid: list[list[Box]] = []
    for row in [*_rows(boxes), []]:
        if grid and not _lines_up(grid[0], row):
            lines = zip(*grid, strict=True) if _has_headings(grid) else grid
            ordered += [box for line in lines for box in line]
            grid = []
        grid.append(row)
    return ordered


def _rows(boxes: Sequence[Box]) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: (box.top, box.left)):
        first = rows[-1][0] if rows else None
        is_beside = first and box.top <= (3 * first.top + first.bottom) / 4 and not _overlap(box, rows[-1][-1])
        if not is_beside:
            rows.append([])
        rows[-1].append(box)
    return [sorted(row) for row in rows]


def _lines_up(first: list[Box], row: list[Box]) -> bool:
    return len(first) == len(row) > 1 and all(map(_overlap, first, row))


def _overlap(first: Box, second: Box) -> bool:
    return first.left < second.right and second.left < first.right


def _has_headings(grid: list[list[Box]]) -> bool:
    """Labels are shorter than what they label. They stand either in the top row, or in the left column."""
    if len(grid) < 2:
        return False

    def shortness(lines: Sequence[Sequence[Box]]) -> float:
        return fmean(len(box.text) for line in lines[1:] for box in line) / fmean(len(box.text) for box in lines[0])

    return shortness(list(zip(*grid, strict=True))) < max(shortness(grid), 1.3)
