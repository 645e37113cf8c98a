"""Passes over vectors, sign bits and scores."""

from typing import Annotated, Any

import numpy as np
from numba.extending import intrinsic

from graphsvc.kernels.common import highest
from graphsvc.kernels.compiling import allocating_helper, kernel
from graphsvc.kernels.layouts import UNIT, Array, Doubles, Flags, Hashes, Ints, Rows, wide


@allocating_helper
def _cosines(vectors: Array, vector: Array, rows: Array, are_units: bool) -> Array:
    """In integers, which are exact, and of which a processor multiplies twice as many at once."""
    found = np.empty(len(rows))
    for at in range(len(rows)):
        row, product, square = rows[at], np.int32(0), np.int32(0)
        for axis in range(len(vector)):
            product = np.int32(product + np.int32(vectors[row, axis]) * np.int32(vector[axis]))
        for axis in range(0 if are_units else len(vector)):
            square = np.int32(square + np.int32(vectors[row, axis]) * np.int32(vectors[row, axis]))
        found[at] = product / (UNIT * (UNIT if are_units else np.sqrt(max(wide(square), 1))))
    return found


@intrinsic  # type: ignore[untyped-decorator]
def _bit_count(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def best(scores: Doubles, ties: Rows, k: int) -> Array:
    return highest(scores, ties, k)


@kernel
def gathered(rows: Rows, scores: Doubles, slots: Ints, wanted: Rows) -> Array:
    """The score of each of `wanted`; 0 for one that `rows` lack."""
    found = np.zeros(len(wanted))
    for at in range(len(wanted) if len(rows) else 0):
        position = min(np.uint64(slots[wanted[at]]), np.uint64(len(rows) - 1))  # with no branch, as most are junk
        found[at] = scores[position] * (rows[position] == wanted[at])
    return found


@kernel
def mixed(words: Doubles, word_weight: float, cosines: Doubles, cosine_weight: float) -> Array:
    scores = np.empty(len(words))
    for at in range(len(words)):
        scores[at] = word_weight * words[at] + cosine_weight * max(cosines[at], 0.0)
    return scores


@kernel
def cosines(vectors: Annotated[Array, "i2", 2], vector: Annotated[Array, "i2", 1], rows: Rows) -> Array:
    return _cosines(vectors, vector, rows, True)


@kernel
def compact_cosines(vectors: Annotated[Array, "i1", 2], vector: Annotated[Array, "i2", 1], rows: Rows) -> Array:
    return _cosines(vectors, vector, rows, False)


@kernel
def nearest_signs(
    signs: Annotated[Array, "u8", 2],
    own: Hashes,
    rows: Ints,
    starts: Rows,
    cells: Rows,
    allowed: Flags,
    scanned: int,
    count: int,
) -> Array:
    """The `count` rows that share the most bits with `own`, the best first.

    It reads what follows the last cell, and then `cells` in turn until it has seen `scanned` rows that are allowed.
    """
    seen, distances, size = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32), 0
    before = np.zeros(64 * len(own) + 2, np.int64)
    for turn in range(-1, len(cells)):
        first, last = (starts[-1], len(rows)) if turn < 0 else (starts[cells[turn]], starts[cells[turn] + 1])
        for at in range(first, last):
            distance = 0
            if allowed[rows[at]]:
                for word in range(len(own)):
                    distance += wide(_bit_count(signs[at, word] ^ own[word]))
                seen[size], distances[size] = rows[at], distance
                before[distance + 1] += 1
                size += 1
        if size >= scanned:
            break
    for distance in range(1, len(before)):
        before[distance] += before[distance - 1]
    nearest = np.empty(min(count, size), np.int64)
    for at in range(size):
        if before[distances[at]] < len(nearest):
            nearest[before[distances[at]]] = seen[at]
            before[distances[at]] += 1
    return nearest


@kernel
def around(passages: Rows, steps: Rows, openings: Ints, positions: Ints, siblings: Ints) -> Array:
    found = np.empty((len(passages), len(steps)), np.int64)
    for at, passage in enumerate(passages):
        for turn, step in enumerate(steps):
            place = positions[passage] + step
            is_there = 0 <= place < len(siblings) and openings[siblings[place]] == openings[passage]
            found[at, turn] = siblings[place] if is_there else -1
    return found
