"""Personalized PageRank by forward push (Andersen, Chung and Lang, 2006), a whole frontier at a time.

Edges are asked for only where the walk goes, so they may depend on the question and the cost is local.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc.snapshot.arrays import Array, locate, numbered

SEED, UNREACHED = -1, -2


class Edges(NamedTuple):
    """Edges that leave some nodes. `source` is a position among those nodes; weights need not add up to 1."""

    source: Array
    target: Array
    weight: Array


@dataclass(frozen=True, slots=True)
class Ranks:
    """No score exceeds the exact one, and together they fall short by exactly `error` (the L1 distance).

    `nodes` are sorted, and all others score 0. `parents` has the node that sent each the most when the walk first
    reached it.
    """

    nodes: Array
    scores: Array
    parents: Array
    error: float

    def of(self, nodes: Array) -> Array:
        at = locate(self.nodes, nodes)
        return np.asarray(self.scores[at] * (at >= 0))

    def parent(self, node: int) -> int:
        at = int(self.nodes.searchsorted(node))
        return int(self.parents[at]) if at < len(self.nodes) and self.nodes[at] == node else UNREACHED


def personalized_pagerank(
    edges_from: Callable[[Array], Edges],
    seeds: Array,
    restart: Array,
    damping: float,
    least: Callable[[Array], Array],
    rounds: int,
) -> Ranks:
    """`restart` weighs the distinct `seeds` and adds up to 1. A node with no way out restarts.

    A node is pushed while it holds more than `least` gives for it, for at most `rounds` rounds. `edges_from` is given
    sorted nodes.
    """
    order = np.argsort(seeds)
    nodes, restart = seeds[order], restart[order]
    # Nodes are known from here on by their positions in `nodes`, which shift as it grows.
    frontier = origins = np.arange(len(nodes))
    scores, residual, parents = np.zeros(len(nodes)), restart.copy(), np.full(len(nodes), SEED)
    for _ in range(rounds):
        if not len(frontier):
            break
        pushed, mass = nodes[frontier], residual[frontier]
        residual[frontier] = 0
        scores[frontier] += (1 - damping) * mass
        source, target, weight = edges_from(pushed)
        totals = np.bincount(source, weight, len(pushed))
        flow = weight * (damping * mass / np.where(totals > 0, totals, 1))[source]
        residual[origins] += damping * mass[totals == 0].sum() * restart

        known = len(nodes)
        nodes, positions = numbered(np.concatenate([nodes, target]))
        moved, target, origins = positions[:known], positions[known:], positions[origins]
        scores = np.asarray(np.bincount(moved, scores, len(nodes)), float)
        residual = np.bincount(positions, np.concatenate([residual, flow]))
        parents, former = np.full(len(nodes), UNREACHED), parents
        parents[moved] = former
        first = ((parents[target] == UNREACHED) & (flow > 0)).nonzero()[0]
        most = np.zeros(len(nodes))
        np.maximum.at(most, target[first], flow[first])
        first = first[flow[first] == most[target[first]]]
        parents[target[first]] = pushed[source[first]]
        frontier = (residual > least(nodes)).nonzero()[0]
    # What still waits at a node will leave at least this much there.
    return Ranks(nodes, scores + (1 - damping) * residual, parents, damping * float(residual.sum()))
