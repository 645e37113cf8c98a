"""Beam search over chains of candidates. A chain's score is the sum of the ranker's gains for its steps."""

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


@helper
def _have_same_members(chain: Array, other: Array) -> bool:
    shared = 0
    for member in chain:
        shared += _holds(other, member)
    return shared == len(chain)


@vectorised
def extend(
    chains: RowTable, chain_scores: Doubles, units_alone: Table, units_after: Cube, output: Floats, width: int
) -> tuple[Array, Array, Array]:
    """Score each chain with each candidate after it, and choose the best `width` of these longer chains.

    The ranker's hidden units for a step are the sum of `units_alone`, by [candidate, unit], and `units_after`, by
    [chain, candidate, unit]. The first unit is linear; the others are rectified and weighed by `output`.

    Returns all the scores, flattened by [chain, candidate]; the chosen chains; and their scores. Of chains with the
    same members, only the best is chosen.
    """
    count = len(units_alone)
    length = chains.shape[1]
    scores = np.empty(len(chains) * count)
    for chain in range(len(chains)):
        for candidate in range(count):
            gain = units_after[chain, candidate, 0] + units_alone[candidate, 0]
            for unit in range(len(output)):
                hidden = units_after[chain, candidate, unit + 1] + units_alone[candidate, unit + 1]
                gain += max(hidden, np.float32(0)) * output[unit]
            scores[chain * count + candidate] = chain_scores[chain] + gain
        for member in chains[chain]:
            scores[chain * count + member] = -np.inf

    longer = np.empty((width + 1, length + 1), np.int64)  # the last row is room for one that is then turned down
    longer_scores = np.empty(width)
    chosen = 0
    for position in highest(scores, np.empty(0, np.int64), width * (length + 1)):
        for step in range(length):
            longer[chosen, step] = chains[position // count, step]
        longer[chosen, length] = position % count
        is_wanted = chosen < width and scores[position] > -np.inf
        for earlier in range(chosen):
            is_wanted &= not _have_same_members(longer[chosen], longer[earlier])
        if is_wanted:
            longer_scores[chosen] = scores[position]
            chosen += 1
    return scores, longer[:chosen], longer_scores[:chosen]


@kernel
def weigh(scores: Annotated[Array, "f8", 2], prefixes: RowTable) -> tuple[Array, Array]:
    """Return, for each candidate, the share of all chains' weight that holds it, and the heaviest chain that does.

    Each chain is a row of `prefixes` and one more candidate. It weighs the exponential of its entry in `scores`, which
    is by [prefix, candidate]. -1 pads the prefixes and the returned chains.
    """
    count = scores.shape[1]
    top_score = -np.inf
    for prefix in range(len(scores)):
        for candidate in range(count):
            top_score = max(top_score, scores[prefix, candidate])

    shares = np.zeros(count)
    heaviest = np.empty((count, prefixes.shape[1] + 1), np.int64)
    heaviest_scores = np.full(count, -np.inf)
    all_weight = 0.0
    for prefix in range(len(scores)):
        prefix_weight = 0.0
        best_end = 0
        for candidate in range(count):
            weight = np.exp(scores[prefix, candidate] - top_score)
            shares[candidate] += weight
            prefix_weight += weight
            if scores[prefix, candidate] > scores[prefix, best_end]:
                best_end = candidate
        all_weight += prefix_weight
        for candidate in range(count):
            is_member = _holds(prefixes[prefix], candidate)
            shares[candidate] += prefix_weight * is_member
            end = best_end if is_member else candidate
            if prefix == 0 or scores[prefix, end] > heaviest_scores[candidate]:
                heaviest_scores[candidate] = scores[prefix, end]
                heaviest[candidate, -1] = end
                for step in range(prefixes.shape[1]):
                    heaviest[candidate, step] = prefixes[prefix, step]
    for candidate in range(count):
        shares[candidate] = min(shares[candidate] / all_weight, 1.0)
    return shares, heaviest
