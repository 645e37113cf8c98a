"""Passes over vectors, sign bits and scores."""

from typing import Annotated, Any

import numpy as np

from graphsvc.kernels.common import highest
from graphsvc.kernels.compiling import allocating_helper, helper, kernel
from graphsvc.kernels.layouts import UNIT, Array, Doubles, Flags, Hashes, Ints, Rows, wide


@allocating_helper
def _cosines(vectors: Array, vector: Array, rows: Array, are_units: bool) -> Array:
    """Return the cosines of `vector` with some rows of `vectors`, which have the length UNIT if they `are_units`.

    The sums are taken in integers, which are exact, and of which a processor multiplies twice as many at once.
    """
    found = np.empty(len(rows))
    for at, row in enumerate(rows):
        product = np.int32(0)
        for axis in range(len(vector)):
            product = np.int32(product + np.int32(vectors[row, axis]) * np.int32(vector[axis]))
        length = float(UNIT)
        if not are_units:
            square = np.int32(0)
            for axis in range(len(vector)):
                square = np.int32(square + np.int32(vectors[row, axis]) * np.int32(vectors[row, axis]))
            length = np.sqrt(max(wide(square), 1))
        found[at] = product / (UNIT * length)
    return found


@helper
def _bit_count(word: Any) -> int:
    """Count the bits that are set in a uint64. The compiler knows this formula, and makes it one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    count: int = wide((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
    return count


@kernel
def best(scores: Doubles, ties: Rows, k: int) -> Array:
    """Return the positions of the `k` highest scores, as `highest` does for other kernels."""
    return highest(scores, ties, k)


@kernel
def gathered(rows: Rows, scores: Doubles, slots: Ints, wanted: Rows) -> Array:
    """Return the score of each of `wanted` from the fields of a `Sparse`, or 0 for a row that it lacks."""
    found = np.zeros(len(wanted))
    if not len(rows):
        return found
    for at, row in enumerate(wanted):
        # Most slots are junk. Clamping them is quicker than a branch that the processor cannot predict.
        position = min(np.uint32(slots[row]), np.uint32(len(rows) - 1))
        found[at] = scores[position] * (rows[position] == row)
    return found


@kernel
def mixed(bm25: Doubles, bm25_weight: float, cosines: Doubles, cosine_weight: float) -> Array:
    """Return the weighted sum of each passage's BM25 and cosine. A negative cosine counts as 0."""
    scores = np.empty(len(bm25))
    for at in range(len(bm25)):
        scores[at] = bm25_weight * bm25[at] + cosine_weight * max(cosines[at], 0.0)
    return scores


@kernel
def cosines(vectors: Annotated[Array, "i2", 2], vector: Annotated[Array, "i2", 1], rows: Rows) -> Array:
    """Return the cosines of `vector` with some rows of `vectors`. All have the length UNIT."""
    return _cosines(vectors, vector, rows, True)


@kernel
def compact_cosines(vectors: Annotated[Array, "i1", 2], vector: Annotated[Array, "i2", 1], rows: Rows) -> Array:
    """Return the cosines of `vector` with some rows of `vectors`, which have one byte a dimension and any length."""
    return _cosines(vectors, vector, rows, False)


@kernel
def nearest_signs(
    signs: Annotated[Array, "u8", 2],
    wanted: Hashes,
    rows: Ints,
    cell_starts: Rows,
    cells: Rows,
    allowed: Flags,
    most_scanned: int,
    count: int,
) -> Array:
    """Return the `count` allowed rows whose sign bits differ least from `wanted`, the nearest first.

    `signs` and `rows` are in the order of the cells, and a delta's follow the last cell. The kernel reads those, and
    then `cells` in turn, until it has seen `most_scanned` allowed rows.
    """
    seen = np.empty(len(rows), np.int32)
    distances = np.empty(len(rows), np.int32)
    size = 0
    nearer = np.zeros(64 * len(wanted) + 2, np.int64)  # by distance: the rows that are nearer, for a counting sort
    for turn in range(-1, len(cells)):
        first = cell_starts[-1] if turn < 0 else cell_starts[cells[turn]]
        last = len(rows) if turn < 0 else cell_starts[cells[turn] + 1]
        for at in range(first, last):
            if allowed[rows[at]]:
                distance = 0
                for word in range(len(wanted)):
                    distance += _bit_count(signs[at, word] ^ wanted[word])
                seen[size] = rows[at]
                distances[size] = distance
                nearer[distance + 1] += 1
                size += 1
        if size >= most_scanned:
            break
    for distance in range(1, len(nearer)):
        nearer[distance] += nearer[distance - 1]
    nearest = np.empty(min(count, size), np.int64)
    for at in range(size):
        if nearer[distances[at]] < len(nearest):
            nearest[nearer[distances[at]]] = seen[at]
            nearer[distances[at]] += 1
    return nearest


@kernel
def around(passages: Rows, steps: Rows, openings: Ints, positions: Ints, siblings: Ints) -> Array:
    """Return, by [passage, step], the passage so many further on in its document, or -1.

    The last three arguments are the snapshot's fields of those names.
    """
    found = np.empty((len(passages), len(steps)), np.int64)
    for at, passage in enumerate(passages):
        for column, step in enumerate(steps):
            position = positions[passage] + step
            is_in_document = 0 <= position < len(siblings) and openings[siblings[position]] == openings[passage]
            found[at, column] = siblings[position] if is_in_document else -1
    return found
