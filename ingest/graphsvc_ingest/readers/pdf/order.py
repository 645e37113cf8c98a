"""Reading order, from where segments stand and not from the order in which they were drawn."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

from graphsvc_ingest.passages import count_words
from graphsvc_ingest.readers.pdf.segments import CELL_GAP, Segment, gap, joined, on_one_line

ENDS_SENTENCE = (".", "!", "?", ":", "。")

_GUTTERS = 12  # the most common left edges, which are tried as a column's
_PROSE_WORDS = 3.5  # in the median line of a column of prose
_MAX_DEPTH = 8  # of columns within columns


class Line(NamedTuple):
    """Its `cells` are its parts between wide gaps."""

    cells: list[Segment]
    baseline: float
    size: float

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def bold(self) -> bool:
        return all(cell.bold for cell in self.cells)

    @property
    def width(self) -> float:
        return self.cells[-1].right - self.cells[0].left


def lines_in_order(segments: Sequence[Segment], depth: int = 0) -> list[Line]:
    """From the top down; but where prose stands in columns, one column after the other."""
    lines = list(_lines(segments))
    edges = Counter(round(cell.left) for line in lines for cell in line.cells)
    tried = [edge - 1.5 for edge, count in edges.most_common(_GUTTERS) if count > 1 and depth < _MAX_DEPTH]
    bands = [(len(band), -gutter, band) for gutter in tried for band in _bands(lines, gutter)]
    for _, edge, band in sorted(bands, key=lambda found: found[:2], reverse=True):
        cells = [cell for at in band for cell in lines[at].cells]
        left = [cell for cell in cells if cell.left < -edge]
        right = [cell for cell in cells if cell.left >= -edge]
        if _are_columns(left, right, len(band)):
            above, below = (
                [cell for line in own for cell in line.cells] for own in (lines[: band[0]], lines[band[-1] + 1 :])
            )
            return [line for part in (above, left, right, below) for line in lines_in_order(part, depth + 1)]
    return lines


def _lines(segments: Sequence[Segment]) -> Iterator[Line]:
    rows: list[list[Segment]] = []
    main = None  # of the row: its largest type
    for segment in sorted(segments, key=lambda own: -own.baseline):
        if main and on_one_line(main, segment) and not any(_overlaps(own, segment) for own in rows[-1][-50:]):
            rows[-1].append(segment)
            main = max(main, segment, key=lambda own: own.size)
        else:
            rows.append([main := segment])
    for row in rows:
        groups: list[list[Segment]] = []
        for segment in sorted(row, key=lambda own: own.left):
            if not groups or gap(last := groups[-1][-1], segment) > 0.8 * CELL_GAP * min(last.size, segment.size):
                groups.append([segment])
            elif last.text != segment.text or abs(last.left - segment.left) > 1:  # as bold type is faked
                groups[-1].append(segment)
        cells = [joined(group) if len(group) > 1 else group[0] for group in groups]
        longest = max(cells, key=lambda cell: len(cell.text))
        yield Line(cells, longest.baseline, longest.size)


def _overlaps(first: Segment, second: Segment) -> bool:
    return gap(first, second) < -min(first.size, second.size) / 2 and first.text != second.text


def _bands(lines: Sequence[Line], gutter: float) -> Iterator[list[int]]:
    """Runs of lines with nothing across the gutter."""
    crossed = [any(cell.left < gutter < cell.right for cell in line.cells) for line in lines]
    return (list(run) for is_crossed, run in groupby(range(len(lines)), crossed.__getitem__) if not is_crossed)


def _are_columns(left: list[Segment], right: list[Segment], lines: int) -> bool:
    """And not a table, whose cells are short, stand level, and are drawn row by row."""
    if min(len(left), len(right)) < 2:
        return False
    if min(len(left), len(right)) > 2 and lines > 0.8 * (len(left) + len(right)) and _runs_on(left) and _runs_on(right):
        return True
    wordy = [side for side in (left, right) if median(count_words(cell.text) for cell in side) >= _PROSE_WORDS]
    prose = [side for side in wordy if _runs_on(side)]
    first = {cell.drawn for cell in left}
    turns = sum((a in first) != (b in first) for a, b in pairwise(sorted(cell.drawn for cell in (*left, *right))))
    if turns <= max(0.1 * lines, 1):  # each side is drawn at once
        return len(wordy) == 2 or any(len(side) > 3 for side in prose)  # beside a figure, say
    return len(prose) == 2 and not _is_in_rows(left, right)


def _runs_on(side: list[Segment]) -> bool:
    """Whether its sentences go on from line to line."""
    ordered = sorted(side, key=lambda cell: (round(cell.left / (4 * cell.size)), -cell.baseline))
    return fmean(not a.text.endswith(ENDS_SENTENCE) and not b.text[0].isupper() for a, b in pairwise(ordered)) > 0.3


def _is_in_rows(left: list[Segment], right: list[Segment]) -> bool:
    """Whether both sides begin a new paragraph at the same heights, again and again."""
    starts = [
        {round(b.baseline) for a, b in pairwise(side) if a.baseline - b.baseline > 1.5 * b.size}
        for side in (left, right)
    ]
    return len(starts[0]) > 1 and starts[0] == starts[1] and len(starts[0]) < 0.6 * len(left)
