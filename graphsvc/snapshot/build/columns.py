"""Collecting a table row by row, in little more memory than its arrays will take."""

from array import array

import numpy as np
from numpy.typing import DTypeLike

from graphsvc.snapshot.arrays import Array, Ragged


class Column:
    """Each row is some values of one type, given as bytes."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._data = bytearray()
        self._ends = array("q", [0])

    def append(self, row: bytes) -> None:
        self._data += row
        self._ends.append(len(self._data) // self._dtype.itemsize)

    def flat(self) -> Array:
        """Return all values, in the order of arrival."""
        return np.frombuffer(self._data, self._dtype)

    def finish(self, order: Array) -> Ragged:
        """Return the rows in `order`. The column is empty afterwards."""
        rows = Ragged(np.array(self._ends, np.int64), self.flat())
        self._data = bytearray()
        self._ends = array("q", [0])
        return rows.take(order)
