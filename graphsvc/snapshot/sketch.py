"""Finding near vectors without reading them all: their sign bits, kept cell by cell."""

from dataclasses import dataclass

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, top
from graphsvc_core.cells import cell_count, find_centres, nearest_cells, units

_BLOCK = 4096
_SAMPLE = 20_000  # vectors whose mean is the origin
_DRIFT = 1.5  # cells are found anew once the table should have this many times more, or fewer


@dataclass(frozen=True, slots=True)
class Sketch:
    """Signs are taken from `origin`, the mean, because some encoders put all vectors on one side of many axes."""

    origin: Array
    centres: Array
    cells: Ragged  # the rows of each
    signs: Array  # [64-bit word, position in `cells`]

    @classmethod
    def plain(cls, vectors: Array) -> "Sketch":
        """With one cell, and an origin of 0."""
        origin, rows = np.zeros(vectors.shape[1], np.float32), np.arange(len(vectors), dtype=np.int32)
        signs = np.ascontiguousarray(_packed(vectors > 0).T)
        return cls(origin, origin[None], Ragged(np.array([0, len(rows)]), rows), signs)

    @classmethod
    def of(cls, vectors: Array) -> "Sketch":
        if not len(vectors):
            return cls.plain(vectors)
        origin = units(vectors[:: len(vectors) // _SAMPLE + 1]).mean(axis=0)
        centres = find_centres(vectors)
        return cls._filled(origin, centres, nearest_cells(vectors, centres, 1)[:, 0], _signs(vectors, origin))

    def updated(self, vectors: Array, former: Array) -> "Sketch":
        """With the same cells, while they suit. `former` has each row's number in this sketch, or -1."""
        fresh = np.flatnonzero(former < 0)
        if 2 * len(fresh) >= len(vectors) or not 1 / _DRIFT < len(self.centres) / cell_count(len(vectors)) < _DRIFT:
            return Sketch.of(vectors)
        positions = np.empty(len(self.cells.values), np.intp)
        positions[self.cells.values] = np.arange(len(positions))
        cells, signs = self.cells.owners()[positions[former]], self.signs.take(positions[former], axis=1)
        cells[fresh] = nearest_cells(vectors[fresh], self.centres, 1)[:, 0]
        signs[:, fresh] = _signs(vectors[fresh], self.origin)
        return self._filled(self.origin, self.centres, cells, signs)

    def where(self, kept: Array) -> "Sketch":
        """`kept` has a flag for each row."""
        flags = kept[self.cells.values]
        return Sketch(self.origin, self.centres, self.cells.where(flags), self.signs.compress(flags, axis=1))

    def nearest(self, vector: Array, count: int) -> Array:
        """The rows that share the most sign bits with `vector`, in its nearest cells."""
        rows, signs = self.cells.values, self.signs
        if len(self.centres) > 1 and len(rows) > scale.SCANNED_VECTORS:
            cells = np.argsort(-np.vecdot(self.centres, vector.astype(np.float32)))
            cells = cells[: self.cells.lengths()[cells].cumsum().searchsorted(scale.SCANNED_VECTORS) + 1]
            parts = list(map(slice, self.cells.offsets[cells].tolist(), self.cells.offsets[cells + 1].tolist()))
            rows = np.concatenate([rows[part] for part in parts])
            signs = np.concatenate([signs[:, part] for part in parts], axis=1)
        agreement = np.zeros(len(rows), np.int16)
        for column, bits in zip(signs, _signs(vector[None], self.origin)[:, 0], strict=True):
            agreement -= np.bitwise_count(column ^ bits)
        return rows[top(agreement.astype(np.int32), count)].astype(np.intp)  # few processors select among int16 quickly

    @classmethod
    def _filled(cls, origin: Array, centres: Array, cells: Array, signs: Array) -> "Sketch":
        """From the cell and the signs of each row."""
        rows = Ragged.grouped(cells, np.arange(len(cells), dtype=np.int32), len(centres))
        return cls(origin, centres, rows, signs.take(rows.values, axis=1))


def _signs(vectors: Array, origin: Array) -> Array:
    """By [word, row]."""
    starts = range(0, len(vectors) or 1, _BLOCK)
    return np.concatenate([_packed(units(vectors[start : start + _BLOCK]) > origin) for start in starts]).T.copy()


def _packed(flags: Array) -> Array:
    words = np.zeros((len(flags), -(-flags.shape[1] // 64)), np.uint64)
    packed = np.packbits(flags, axis=1)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words
