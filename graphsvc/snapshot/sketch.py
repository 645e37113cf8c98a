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
    """The sign bits of some vectors, grouped by the nearest of some k-means centres.

    Signs are taken from `origin`, the mean, because some encoders put all vectors on one side of many axes.
    """

    origin: Array
    centres: Array
    cells: Ragged  # the rows of each. Those of a delta follow the last cell
    signs: Array  # [position in `cells`, 64-bit word]

    @classmethod
    def plain(cls, vectors: Array) -> "Sketch":
        """Return a sketch with one cell, and an origin of 0."""
        origin = np.zeros(vectors.shape[1], np.float32)
        rows = np.arange(len(vectors), dtype=np.int32)
        signs = _packed(vectors > 0)
        return cls(origin, origin[None], Ragged(np.array([0, len(rows)]), rows), signs)

    @classmethod
    def of(cls, vectors: Array) -> "Sketch":
        """Return a sketch with new cells."""
        if not len(vectors):
            return cls.plain(vectors)
        origin = units(vectors[:: len(vectors) // _SAMPLE + 1]).mean(axis=0)
        centres = find_centres(vectors)
        return cls._filled(origin, centres, nearest_cells(vectors, centres, 1)[:, 0], signs_of(vectors, origin))

    def updated(self, vectors: Array, former: Array) -> "Sketch":
        """Return a sketch of `vectors` with the same cells, while they suit.

        `former` has each one's row here, or -1.
        """
        fresh = np.flatnonzero(former < 0)
        if 2 * len(fresh) >= len(vectors) or not 1 / _DRIFT < len(self.centres) / cell_count(len(vectors)) < _DRIFT:
            return Sketch.of(vectors)
        positions = np.empty(len(self.cells.values), np.intp)
        positions[self.cells.values] = np.arange(len(positions))
        cells = self.cells.owners()[positions[former]]
        signs = self.signs.take(positions[former], axis=0)
        cells[fresh] = nearest_cells(vectors[fresh], self.centres, 1)[:, 0]
        signs[fresh] = signs_of(vectors[fresh], self.origin)
        return self._filled(self.origin, self.centres, cells, signs)

    def nearest(self, vector: Array, count: int, allowed: Array) -> Array:
        """Return the `count` allowed rows that share the most sign bits with `vector`, from its nearest cells."""
        cells = np.argsort(-np.vecdot(self.centres, vector.astype(np.float32)))
        [signs] = signs_of(vector[None], self.origin)
        return kernels.scans.nearest_signs(
            self.signs, signs, self.cells.values, self.cells.offsets, cells, allowed, scale.SCANNED_VECTORS, count
        )

    @classmethod
    def _filled(cls, origin: Array, centres: Array, cells: Array, signs: Array) -> "Sketch":
        """Return a sketch from the cell and the signs of each row."""
        rows = Ragged.grouped(cells, np.arange(len(cells), dtype=np.int32), len(centres))
        return cls(origin, centres, rows, signs.take(rows.values, axis=0))


def signs_of(vectors: Array, origin: Array) -> Array:
    """Return, for each vector, the bits that say on which axes it lies beyond `origin`."""
    starts = range(0, len(vectors) or 1, _BLOCK)
    return np.concatenate([_packed(units(vectors[start : start + _BLOCK]) > origin) for start in starts])


def _packed(flags: Array) -> Array:
    words = np.zeros((len(flags), -(-flags.shape[1] // 64)), np.uint64)
    packed = np.packbits(flags, axis=1)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words
