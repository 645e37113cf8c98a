"""Finding near vectors without reading them all: their sign bits, kept cell by cell."""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged
from graphsvc_core.cells import cell_count, find_centres, nearest_cells, units

_BLOCK = 4096
_SAMPLE = 20_000  # vectors whose mean is the origin
_DRIFT = 1.5  # cells are found anew once the table should have this many times more, or fewer


@dataclass(frozen=True, slots=True)
class Sketch:
    """Signs are taken from `origin`, the mean, because some encoders put all vectors on one side of many axes."""

    origin: Array
    centres: Array
    cells: Ragged  # the rows of each. Those of a delta follow the last cell
    signs: Array  # [position in `cells`, 64-bit word]

    @classmethod
    def plain(cls, vectors: Array) -> "Sketch":
        """With one cell, and an origin of 0."""
        origin, rows = np.zeros(vectors.shape[1], np.float32), np.arange(len(vectors), dtype=np.int32)
        signs = _packed(vectors > 0)
        return cls(origin, origin[None], Ragged(np.array([0, len(rows)]), rows), signs)

    @classmethod
    def of(cls, vectors: Array) -> "Sketch":
        if not len(vectors):
            return cls.plain(vectors)
        origin = units(vectors[:: len(vectors) // _SAMPLE + 1]).mean(axis=0)
        centres = find_centres(vectors)
        return cls._filled(origin, centres, nearest_cells(vectors, centres, 1)[:, 0], signs_of(vectors, origin))

    def updated(self, vectors: Array, former: Array) -> "Sketch":
        """With the same cells, while they suit. `former` has each row's number in this sketch, or -1."""
        fresh = np.flatnonzero(former < 0)
        if 2 * len(fresh) >= len(vectors) or not 1 / _DRIFT < len(self.centres) / cell_count(len(vectors)) < _DRIFT:
            return Sketch.of(vectors)
        positions = np.empty(len(self.cells.values), np.intp)
        positions[self.cells.values] = np.arange(len(positions))
        cells, signs = self.cells.owners()[positions[former]], self.signs.take(positions[former], axis=0)
        cells[fresh] = nearest_cells(vectors[fresh], self.centres, 1)[:, 0]
        signs[fresh] = signs_of(vectors[fresh], self.origin)
        return self._filled(self.origin, self.centres, cells, signs)

    def nearest(self, vector: Array, count: int, allowed: Array) -> Array:
        """Of the rows that are `allowed`, those that share the most sign bits with `vector`, in its nearest cells."""
        cells = np.argsort(-np.vecdot(self.centres, vector.astype(np.float32)))
        own, rows = signs_of(vector[None], self.origin)[0], self.cells
        limit = scale.SCANNED_VECTORS
        return kernels.scans.nearest_signs(self.signs, own, rows.values, rows.offsets, cells, allowed, limit, count)

    @classmethod
    def _filled(cls, origin: Array, centres: Array, cells: Array, signs: Array) -> "Sketch":
        """From the cell and the signs of each row."""
        rows = Ragged.grouped(cells, np.arange(len(cells), dtype=np.int32), len(centres))
        return cls(origin, centres, rows, signs.take(rows.values, axis=0))


def signs_of(vectors: Array, origin: Array) -> Array:
    starts = range(0, len(vectors) or 1, _BLOCK)
    return np.concatenate([_packed(units(vectors[start : start + _BLOCK]) > origin) for start in starts])


def _packed(flags: Array) -> Array:
    words = np.zeros((len(flags), -(-flags.shape[1] // 64)), np.uint64)
    packed = np.packbits(flags, axis=1)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words
