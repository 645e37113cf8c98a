"""Beam search over chains of candidates."""

from typing import Annotated

import numpy as np

from graphsvc.kernels.common import highest
from graphsvc.kernels.compiling import helper, kernel, vectorised
from graphsvc.kernels.layouts import Array, Cube, Doubles, Floats, RowTable, Table


@helper
def _holds(chain: Array, candidate: int) -> bool:
    found = False
    for member in chain:
        found |= member == candidate
    return found


@vectorised
def extend(
    units: Cube, own: Table, output: Floats, chains: RowTable, before: Doubles, width: int
) -> tuple[Array, Array, Array]:
    """The score of each chain with each candidate after it; and the best `width` of those, with their scores.

    A step's hidden units are `units` and `own` together. Of chains with the same members, only the first is kept.
    """
    count, length = len(own), chains.shape[1]
    table = np.empty(len(chains) * count)
    for row in range(len(chains)):
        for at in range(count):
            gain = units[row, at, 0] + own[at, 0]
            for unit in range(len(output)):
                gain += max(units[row, at, unit + 1] + own[at, unit + 1], np.float32(0)) * output[unit]
            table[row * count + at] = before[row] + gain
        for member in chains[row]:
            table[row * count + member] = -np.inf
    longer, scores, size = np.empty((width + 1, length + 1), np.int64), np.empty(width), 0
    for flat in highest(table, np.empty(0, np.int64), width * (length + 1)):
        for step in range(length):
            longer[size, step] = chains[flat // count, step]
        longer[size, length] = flat % count
        is_new = size < width and table[flat] > -np.inf
        for earlier in range(size):
            shared = 0
            for member in longer[size]:
                shared += _holds(longer[earlier], member)
            is_new &= shared <= length
        if is_new:
            scores[size] = table[flat]
            size += 1
    return table, longer[:size], scores[:size]


@kernel
def weigh(table: Annotated[Array, "f8", 2], prefixes: RowTable) -> tuple[Array, Array]:
    """For each candidate, the share of all weight that holds it, and the heaviest chain that does.

    `table` has the log of the weight of each prefix with each candidate. -1 pads the prefixes and the chains.
    """
    count, top, total = table.shape[1], -np.inf, 0.0
    for row in range(len(table)):
        for at in range(count):
            top = max(top, table[row, at])
    scores, heaviest = np.zeros(count), np.full(count, -np.inf)
    chains = np.empty((count, prefixes.shape[1] + 1), np.int64)
    for row in range(len(table)):
        whole, last = 0.0, 0
        for at in range(count):
            weight = np.exp(table[row, at] - top)
            scores[at], whole = scores[at] + weight, whole + weight
            last = at if table[row, at] > table[row, last] else last
        total += whole
        for at in range(count):
            is_held = _holds(prefixes[row], at)
            scores[at] += whole * is_held
            end = last if is_held else at
            if table[row, end] > heaviest[at] or not row:
                heaviest[at], chains[at, -1] = table[row, end], end
                for step in range(prefixes.shape[1]):
                    chains[at, step] = prefixes[row, step]
    for at in range(count):
        scores[at] = min(scores[at] / total, 1.0)
    return scores, chains
