"""Personalized PageRank by forward push (Andersen, Chung and Lang, 2006), a whole frontier at a time.

Edges are asked for only where the walk goes, so they may depend on the question and the cost is local.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import SEED, UNREACHED
from graphsvc.snapshot.arrays import Array, Sparse, as_rows


class Edges(NamedTuple):
    """Those that leave some nodes, and where the edges of each start. Weights need not add up to 1."""

    targets: Array
    weights: Array
    starts: Array


@dataclass(frozen=True, slots=True)
class Ranks:
    """No score exceeds the exact one, and together they fall short by exactly `error` (the L1 distance).

    `parents` has the node that sent each the most when the walk first reached it.
    """

    reached: Sparse
    parents: Array
    error: float

    def parent(self, node: int) -> int:
        nodes, _, slots = self.reached
        return int(self.parents[at]) if 0 <= (at := slots[node]) < len(nodes) and nodes[at] == node else UNREACHED


def personalized_pagerank(
    edges_from: Callable[[Array], Edges],
    seeds: Array,
    restart: Array,
    damping: float,
    costs: Array,
    threshold: float,
    rounds: int,
) -> Ranks:
    """`restart` weighs the distinct `seeds` and adds up to 1. A node with no way out restarts.

    A node is pushed while it holds more than `threshold` times its cost, which is at least 1, for at most `rounds`
    rounds. `edges_from` is given sorted nodes.
    """
    nodes = frontier = as_rows(seeds)
    scores, residual, parents = np.zeros(len(nodes)), restart, np.full(len(nodes), SEED)
    slots = np.empty(len(costs), np.int32)
    slots[nodes] = np.arange(len(nodes))
    for _ in range(rounds):
        if not len(frontier := np.sort(frontier)):
            break
        nodes, scores, residual, parents, frontier = kernels.walking.push(
            nodes, scores, residual, parents, slots, frontier, *edges_from(frontier), restart, damping, costs, threshold
        )
    # What still waits at a node will leave at least this much there.
    return Ranks(Sparse(nodes, scores + (1 - damping) * residual, slots), parents, damping * float(residual.sum()))
