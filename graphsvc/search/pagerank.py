"""Personalized PageRank by forward push (Andersen, Chung and Lang, 2006), a whole frontier at a time.

Edges are asked for only where the walk goes, so they may depend on the question and the cost is local.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc.search.arrays import Array, distinct


class Edges(NamedTuple):
    """Edges that leave some nodes. `source` is a position among those nodes; weights need not add up to 1."""

    source: Array
    target: Array
    weight: Array


@dataclass(frozen=True, slots=True)
class Ranks:
    """No score exceeds the exact one, and together they fall short by exactly `error` (the L1 distance).

    `parent` is the node that sent a node the most when the walk first reached it: -1 for a seed, -2 if never reached.
    """

    scores: Array
    error: float
    parent: Array


SEED, UNREACHED = -1, -2


def personalized_pagerank(
    edges_from: Callable[[Array], Edges], seeds: Array, restart: Array, damping: float, thresholds: Array, rounds: int
) -> Ranks:
    """`restart` weighs the distinct `seeds` and adds up to 1. A node with no way out restarts.

    Node i is pushed while it holds more than `thresholds[i]`, for at most `rounds` rounds.
    """
    size = len(thresholds)
    scores, residual, parent = np.zeros(size), np.zeros(size), np.full(size, UNREACHED, np.int32)
    residual[seeds], parent[seeds] = restart, SEED
    frontier, reached = seeds, [seeds]
    for _ in range(rounds):
        if not len(frontier):
            break
        mass = residual[frontier]
        residual[frontier] = 0
        scores[frontier] += (1 - damping) * mass
        source, target, weight = edges_from(frontier)
        totals = np.bincount(source, weight, len(frontier))
        flow = weight * (damping * mass / np.where(totals > 0, totals, 1))[source]
        np.add.at(residual, target, flow)
        residual[seeds] += damping * mass[totals == 0].sum() * restart
        first = np.flatnonzero((parent[target] == UNREACHED) & (flow > 0))
        first = first[np.argsort(flow[first], kind="stable")]
        parent[target[first]] = frontier[source[first]]  # of several writes to a node the last, the largest, stays
        touched = np.concatenate([seeds, target])
        frontier = distinct(touched[residual[touched] > thresholds[touched]])
        reached.append(target)
    # What still waits at a node will leave at least this much there.
    nodes = distinct(np.concatenate(reached))
    waiting = residual[nodes]
    scores[nodes] += (1 - damping) * waiting
    return Ranks(scores, damping * float(waiting.sum()), parent)
