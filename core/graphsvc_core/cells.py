"""Cells: groups of near vectors, found by spherical k-means. They let a search pass over most of a large table."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.models.encoders.encoder import Vectors

_SAMPLE_PER_CELL = 40
_ROUNDS = 8
_BLOCK = 4096  # rows that are compared with the centres at once


def cell_count(rows: int) -> int:
    """As many cells as a cell has rows, which balances choosing a cell against reading it."""
    return max(math.isqrt(rows), 1)


def units(vectors: NDArray[Any]) -> Vectors:
    """A row of zeros stays as it is."""
    floats = vectors.astype(np.float32)
    floats /= np.maximum(np.sqrt(np.vecdot(floats, floats)), np.float32(1e-12))[..., None]
    return floats


def find_centres(vectors: NDArray[Any]) -> Vectors:
    """From a sample, and the same for the same rows."""
    count = cell_count(len(vectors))
    chance = np.random.default_rng(0)
    sample = units(vectors[chance.permutation(len(vectors))[: _SAMPLE_PER_CELL * count]])
    centres = sample[:count].copy()
    for _ in range(_ROUNDS):
        cells = nearest_cells(sample, centres, 1)[:, 0]
        order = np.argsort(cells, kind="stable")
        used, starts = np.unique(cells[order], return_index=True)
        centres[used] = units(np.add.reduceat(sample[order], starts))
    return centres


def nearest_cells(vectors: NDArray[Any], centres: Vectors, count: int) -> NDArray[np.int32]:
    """By [row, place], the nearest first."""
    cells = np.empty((len(vectors), min(count, len(centres))), np.int32)
    for start in range(0, len(vectors), _BLOCK):
        nearness = vectors[start : start + _BLOCK].astype(np.float32) @ centres.T
        for place in range(cells.shape[1]):
            cells[start : start + _BLOCK, place] = best = nearness.argmax(axis=1)
            nearness[np.arange(len(best)), best] = -np.inf
    return cells
