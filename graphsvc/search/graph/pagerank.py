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
    """The edges that leave some nodes, and where those of each node start. Weights need not add up to 1."""

    targets: Array
    weights: Array
    starts: Array


@dataclass(frozen=True, slots=True)
class Ranks:
    """The nodes that a walk has reached, with their scores.

    No score exceeds the exact one, and together they fall short by exactly `error` (the L1 distance).

    `parents` has the node that sent each the most when the walk first reached it.
    """

    reached: Sparse
    parents: Array
    error: float

    def parent(self, node: int) -> int:
        """Return the node from which the walk came to this one, or else SEED or UNREACHED."""
        position = self.reached.position_of(node)
        return int(self.parents[position]) if position >= 0 else UNREACHED


def personalized_pagerank(
    edges_from: Callable[[Array], Edges],
    seeds: Array,
    restart: Array,
    damping: float,
    costs: Array,
    threshold: float,
    rounds: int,
) -> Ranks:
    """Walk from the distinct `seeds`, whose shares are `restart` and add up to 1. A node with no way out restarts.

    A node is pushed while it holds more than `threshold` times its cost, which is at least 1, for at most `rounds`
    rounds. `edges_from` is given sorted nodes.
    """
    nodes = frontier = as_rows(seeds)
    scores = np.zeros(len(nodes))
    residuals = restart
    parents = np.full(len(nodes), SEED)
    slots = np.empty(len(costs), np.int32)
    slots[nodes] = np.arange(len(nodes))
    for _ in range(rounds):
        if not len(frontier):
            break
        frontier = np.sort(frontier)
        edges = edges_from(frontier)
        nodes, scores, residuals, parents, frontier = kernels.walking.push(
            nodes, scores, residuals, parents, slots, frontier, *edges, restart, damping, costs, threshold
        )
    # What still waits at a node would leave at least this much there.
    scores = scores + (1 - damping) * residuals
    return Ranks(Sparse(nodes, scores, slots), parents, damping * float(residuals.sum()))
