"""Pairs of names whose vectors are near: all of them or, where that would take too long, nearly all."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from graphsvc_core.cells import find_centres, nearest_cells, units
from graphsvc_core.progress import Progress
from graphsvc_ingest.resolution.synonyms.name_table import Array

EXACT_COMPARISONS = 2e10  # as for 200,000 new names
PROBES = 16  # the cells that a name is compared with, beyond that

_ROWS = 2048  # and as many columns, of the cosine matrix at a time: 16 MB
_ROUNDING = 1e-3
_AXES = 127  # of a shortened vector
_MOST_SHORTENED = 300_000  # names, at 512 bytes each


class Pairs(NamedTuple):
    """Rows of the name table. `later` is pending, and takes its turn after `earlier`."""

    later: Array
    earlier: Array


class NearNames:
    """`turns` has, for each of the table's `rows`, its place among the pending names; -1 for a settled one.

    Only names with the same marks are near.
    """

    def __init__(self, rows: Array, turns: Array, least_cosine: float, progress: Progress) -> None:
        self._least_cosine = least_cosine
        self._rows = rows
        self._turns = turns
        self._marks = np.ascontiguousarray(rows["marks"])
        self._pending = np.flatnonzero(turns >= 0)
        self._found: Pairs | None = None
        self._shortened: Array | None = None
        if len(self._pending) * (len(rows) - len(self._pending) / 2) > EXACT_COMPARISONS:
            self._found = in_turns(self._by_cells(progress), len(rows))
        is_bulk = self._found is None and len(self._pending) > _ROWS and len(rows) <= _MOST_SHORTENED
        self._shortened = _shortened(rows) if is_bulk and rows["vector"].shape[1] > 2 * _AXES else None

    def of(self, start: int, stop: int) -> Iterator[tuple[int, int, float]]:
        """The pairs whose later name has a turn from `start` to `stop`, with their cosines."""
        pairs = (
            _joined(self._of_all(start, stop))
            if self._found is None
            else within(self._found, self._pending[start:stop])
        )
        for at in range(0, len(pairs.later), _ROWS):
            later, earlier = (side[at : at + _ROWS] for side in pairs)
            # These products are of integers, and so do not depend on what else is compared.
            products = np.vecdot(*(self._rows["vector"][side].astype(np.float32) for side in (later, earlier)))
            cosines = products / (self._rows["length"][later] * self._rows["length"][earlier])
            near = cosines >= self._least_cosine
            for row, other, cosine in zip(
                *(column[near].tolist() for column in (later, earlier, cosines)), strict=True
            ):
                yield row, other, min(round(cosine, 4), 1.0)

    def _of_all(self, start: int, stop: int) -> Iterator[Pairs]:
        block = self._pending[start:stop]
        before = np.flatnonzero(self._turns < stop)
        marks = self._marks[before]
        for mark in np.unique(self._marks[block]):
            for rows, others in self._compared(block[self._marks[block] == mark], before[marks == mark]):
                ordered = self._turns[rows] > self._turns[others]
                yield Pairs(rows[ordered], others[ordered])

    def _by_cells(self, progress: Progress) -> Iterator[Pairs]:
        """A pair is found if either name, being pending, has the other's cell among its nearest."""
        centres = find_centres(self._rows["vector"])
        progress.begin("Finding near names", "cells", len(centres))
        cells = nearest_cells(self._rows["vector"], centres, PROBES)
        members = _by_cell(cells[:, :1], len(centres))
        visitors = _by_cell(cells[self._pending], len(centres))
        for own, visiting in zip(members, visitors, strict=True):
            for rows, others in self._compared(self._pending[visiting], own):
                kept = (rows != others) & (self._marks[rows] == self._marks[others])
                rows = rows[kept]
                others = others[kept]
                ordered = self._turns[rows] > self._turns[others]
                yield Pairs(np.where(ordered, rows, others), np.where(ordered, others, rows))
            progress.advance(1, 1)

    def _compared(self, rows: Array, others: Array) -> Iterator[tuple[Array, Array]]:
        """Those that may be near, by rounded cosines."""
        for start in range(0, len(rows), _ROWS):
            own = self._units(block := rows[start : start + _ROWS])
            for offset in range(0, len(others), _ROWS):
                columns = others[offset : offset + _ROWS]
                near = np.flatnonzero(own @ self._units(columns).T >= np.float32(self._least_cosine - _ROUNDING))
                yield block[near // len(columns)], columns[near % len(columns)]

    def _units(self, rows: Array) -> Array:
        if self._shortened is not None:
            return self._shortened.take(rows, axis=0)
        return np.asarray(self._rows["vector"][rows] / self._rows["length"][rows, None])


def _shortened(rows: Array) -> Array:
    """Each vector's main axes, and the length of the rest. A product of two is never less than their cosine."""
    sample = units(rows["vector"][:: len(rows) // 10_000 + 1]).astype(float)
    axes = np.linalg.eigh(sample.T @ sample)[1][:, -_AXES:].astype(np.float32)
    main = np.concatenate([units(rows["vector"][at : at + _ROWS]) @ axes for at in range(0, len(rows), _ROWS)])
    return np.column_stack([main, np.sqrt(np.maximum((rows["length"] > 1) - np.vecdot(main, main), 0))])


def _joined(parts: Iterable[Pairs]) -> Pairs:
    none = np.zeros(0, np.intp)
    return Pairs(*map(np.concatenate, zip(Pairs(none, none), *parts, strict=True)))


def in_turns(parts: Iterable[Pairs], rows: int) -> Pairs:
    """Each pair once, sorted by its later name. Pending names take their turns in the order of their rows."""
    later, earlier = _joined(parts)
    return Pairs(*np.divmod(np.unique(later * rows + earlier), rows))


def within(pairs: Pairs, block: Array) -> Pairs:
    """Those of `in_turns` whose later name is in a `block` of successive turns."""
    first, last = pairs.later.searchsorted([block[0], block[-1] + 1])
    return Pairs(pairs.later[first:last], pairs.earlier[first:last])


def _by_cell(cells: Array, count: int) -> list[Array]:
    """For each cell, the rows of `cells` that list it."""
    order = np.argsort(cells, axis=None, kind="stable")
    order //= cells.shape[1]
    return np.split(order, np.bincount(cells.ravel(), minlength=count).cumsum()[:-1])
