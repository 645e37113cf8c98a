"""Splitting passages into nested groups, by Leiden over their vectors and their order in a document.

Entities play no part, so that a correction of the graph leaves the groups as they are.
"""

import math
import random
import threading
from typing import Any, NamedTuple

import numpy as np

from graphsvc.explore.templates import Templates
from graphsvc.snapshot.arrays import Array, evenly, locate, numbered
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.cells import units

SAMPLE = 15_000  # passages that are clustered. Each of the others joins the nearest group
_NEAREST = 10
_NEXT = 0.5  # the weight of the edge to the next passage, beside a cosine
_LEVELS = ((0.4, 12), (0.8, 8), (1.0, 8))  # by depth: the resolution of modularity, and the most groups
_LEAST_SPLIT = 30  # passages of a group that has groups of its own
_LEAST_SHARE = 0.01  # of its parent's passages, for a group to stand
_SMALL = 100  # passages, of which a low resolution would make one group
_BLOCK = 1024

_seeding = threading.Lock()  # igraph has one generator of random numbers


class Group(NamedTuple):
    """`passages` have the most typical first, and `centre` is their mean direction."""

    passages: Array
    centre: Array
    children: list["Group"]


def cluster(snapshot: Snapshot, templates: Templates) -> list[Group]:
    """Return the groups of the passages that may be searched, the largest first."""
    passages = snapshot.searched
    chosen = _without_templates(snapshot, evenly(passages, SAMPLE), templates)
    stored = snapshot.segment.passages.vector
    origin = units(stored[chosen]).mean(axis=0)
    vectors = units(units(stored[chosen]) - origin)
    network = _network(snapshot, chosen, vectors)

    def closeness(rows: Array, centres: Array) -> Array:
        blocks = (stored[rows[start : start + _BLOCK]] for start in range(0, len(rows), _BLOCK))
        return np.concatenate([units(units(block) - origin) @ centres.T for block in blocks])

    def split(members: Array, rows: Array, depth: int) -> list[Group]:
        """`members` are positions in `chosen`, and `rows` all the passages that they stand for."""
        if depth and (len(members) < _LEAST_SPLIT or depth == len(_LEVELS)):
            return []
        numbers = _communities(network, members, vectors[members], *_LEVELS[depth])
        parts = [members[numbers == number] for number in range(numbers.max() + 1)]
        if depth and len(parts) == 1:
            return []
        centres = units(np.array([vectors[part].sum(axis=0) for part in parts]))
        scores = closeness(rows, centres)
        homes = scores.argmax(axis=1)
        homes[rows.searchsorted(chosen[members])] = numbers
        groups = []
        for number, part in enumerate(parts):
            own = rows[homes == number]
            order = np.argsort(-scores[homes == number, number], kind="stable")
            groups.append(Group(own[order], centres[number], split(part, own, depth + 1)))
        return sorted(groups, key=lambda group: -len(group.passages))

    return split(np.arange(len(chosen)), passages, 0)


def _without_templates(snapshot: Snapshot, passages: Array, templates: Templates) -> Array:
    """Leave out the passages of template text, which would form groups of their own; unless there are no others."""
    if not templates:
        return passages
    are_own = np.array([not templates.fills(snapshot.passage(row)["text"]) for row in passages.tolist()])
    return passages[are_own] if are_own.any() else passages


def _network(snapshot: Snapshot, passages: Array, vectors: Array) -> Any:
    """Return the igraph network that joins each passage to its nearest, and to the next in its document."""
    import igraph

    count = len(passages)
    edges = []
    for start in range(0, count * (count > 1), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ vectors.T
        k = min(_NEAREST, math.isqrt(count - 1))
        np.fill_diagonal(cosines[:, start:], -1)
        near = np.argpartition(cosines, -k, axis=1)[:, -k:]
        weights = np.take_along_axis(cosines, near, axis=1).clip(0)
        edges.append((np.arange(start, start + len(near)).repeat(k), near.ravel(), weights.ravel()))
    following = locate(passages, snapshot.around(passages, np.array([1]))[:, 0])
    edges.append(((has := np.flatnonzero(following >= 0)), following[has], np.full(len(has), _NEXT)))

    first, second, weight = map(np.concatenate, zip(*edges, strict=True))
    network = igraph.Graph(count, np.stack([first, second], axis=1))
    network.es["weight"] = (weight + 1e-6).tolist()
    return network


def _communities(network: Any, members: Array, vectors: Array, resolution: float, most: int) -> Array:
    """A number for each member. Communities that are small, or too many, join the nearest."""
    import igraph

    own = network.induced_subgraph(members.tolist(), "create_from_scratch")
    weights = "weight" if own.ecount() else None
    resolution = resolution if len(members) > _SMALL else 1
    with _seeding:
        igraph.set_random_number_generator(random.Random(0))
        found = own.community_leiden("modularity", weights, resolution, n_iterations=2).membership
        igraph.set_random_number_generator(random)
    numbers = numbered(np.array(found))[1]
    sizes = np.bincount(numbers).astype(float)
    sums = np.zeros((numbers.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, numbers, vectors)
    while (left := np.isfinite(sizes)).sum() > 1 and (left.sum() > most or sizes.min() < _LEAST_SHARE * len(members)):
        smallest = int(sizes.argmin())
        left[smallest] = False
        nearest = int(np.where(left, units(sums) @ sums[smallest], -np.inf).argmax())
        numbers[numbers == smallest] = nearest
        sums[nearest] = sums[nearest] + sums[smallest]
        sizes[nearest] = sizes[nearest] + sizes[smallest]
        sizes[smallest] = np.inf
    return numbered(numbers)[1]
