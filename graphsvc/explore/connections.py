"""What joins two entities: passages that hold both, and the entities at which the ways from each of them meet."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphsvc.explore.entities import resolve_entity
from graphsvc.options.declaring import check_number
from graphsvc.options.search import MAX_RESULTS
from graphsvc.results import Connection, Join
from graphsvc.snapshot.arrays import Array, top
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.paths import Node, Paths
from graphsvc.snapshot.view import View
from graphsvc_core.errors import UsageError

_DEPTHS = ((1, 1), (2, 1), (1, 2), (2, 2))  # passages on each side of the meeting, the shortest first
_CANDIDATES = 20  # tried for each result, because the two ways to many of them overlap


class Way(NamedTuple):
    """`meeting` is `None` where one passage holds both entities."""

    meeting: int | None
    score: float
    nodes: list[Node]


class _Spread:
    """The strength of the best way from one entity to each passage and entity, after one passage and after two."""

    def __init__(self, graph: Graph, start: int, other: int) -> None:
        self._graph = graph
        self._start = start
        snapshot = graph.snapshot
        reach = graph.with_synonyms(np.array([start]))
        self.entities = [np.zeros(snapshot.entity_count)]
        self.entities[0][reach.entity] = reach.weight
        self.entities[0][other] = 0
        self.passages: list[Array] = []
        self._entered: list[Array] = []  # by passage: the places of the entities that led into it
        for depth in (1, 2):
            which, links = graph.links_to(rows := np.flatnonzero(self.entities[-1]))
            passages, entities = np.zeros(snapshot.passage_count), np.zeros(snapshot.entity_count)
            np.maximum.at(passages, graph.link_passage[links], self.entities[-1][rows[which]] * self._inward(links))
            self.passages.append(passages)
            self._entered.append(np.zeros(snapshot.passage_count, np.uint16))
            np.bitwise_or.at(self._entered[-1], graph.link_passage[links], graph.places_of(links))
            links = snapshot.links.spread(np.flatnonzero(passages))[1]
            np.maximum.at(entities, graph.link_entity[links], self._outward(links, depth))
            entities[[other, *reach.entity]] = 0
            self.entities.append(entities)

    def to_passage(self, passage: int, depth: int) -> list[Node]:
        graph = self._graph
        links = graph.snapshot.links.spread(np.array([passage]))[1]
        entity = int(
            graph.link_entity[
                links[(self.entities[depth - 1][graph.link_entity[links]] * self._inward(links)).argmax()]
            ]
        )
        return [*self.to_entity(entity, depth - 1), Node("passage", passage)]

    def to_entity(self, entity: int, depth: int) -> list[Node]:
        if not depth:
            return [Node("entity", row) for row in dict.fromkeys((self._start, entity))]
        graph = self._graph
        links = graph.links_to(np.array([entity]))[1]
        best = links[self._outward(links, depth).argmax()]
        return [*self.to_passage(int(graph.link_passage[best]), depth), Node("entity", entity)]

    def _outward(self, links: Array, depth: int) -> Array:
        rows = self._graph.link_passage[links]
        return np.asarray(
            self.passages[depth - 1][rows] * self._graph.exits_after(self._entered[depth - 1][rows], links)
        )

    def _inward(self, links: Array) -> Array:
        """Never 0, so that a way can start from a date too. A passage about the entity counts as any other."""
        graph = self._graph
        return np.asarray(
            np.sqrt(np.maximum(graph.link_trust[links], 1e-2) / graph.holder_counts[graph.link_entity[links]])
        )


def connect(view: View, revision: str, a: str, b: str, k: int) -> Connection:
    check_number("k", k, 1, MAX_RESULTS)
    snapshot, paths, (first, second) = view.snapshot, Paths(view.graph), (resolve_entity(view, name) for name in (a, b))
    if first == second:
        raise UsageError("Those are one entity. Name two different ones.")
    joins = [
        Join(
            entity=None if meeting is None else snapshot.name(meeting),
            entity_id=None if meeting is None else snapshot.entity_id(meeting),
            score=float(f"{score:.6g}"),
            path=paths.along(nodes),
            evidence=[snapshot.hit(row, score) for kind, row in nodes if kind == "passage"],
        )
        for meeting, score, nodes in _find_ways(view.graph, first, second, k)
    ]
    return Connection(a=snapshot.name(first), b=snapshot.name(second), revision=revision, results=joins)


def _find_ways(graph: Graph, first: int, second: int, k: int) -> list[Way]:
    """Up to `k` ways through one or two passages; only if there is none, through three or four."""
    ways: list[Way] = []
    spreads = _Spread(graph, first, second), _Spread(graph, second, first)
    for depths in ((0, 0), *_DEPTHS):
        if not ways or depths == _DEPTHS[0]:
            for way in _meetings(*spreads, *depths, k):
                if len(ways) < k and len(set(way.nodes)) == len(way.nodes):
                    ways.append(way)
    return ways


def _meetings(first: _Spread, second: _Spread, before: int, after: int, k: int) -> Iterator[Way]:
    """At an entity; for a depth of 0, in a passage."""
    scores = first.entities[before] * second.entities[after] if before else first.passages[0] * second.passages[0]
    for row in top(scores, min(_CANDIDATES * k, int(np.count_nonzero(scores)))).tolist():
        if before:
            nodes = first.to_entity(row, before) + second.to_entity(row, after)[-2::-1]
        else:
            nodes = first.to_passage(row, 1) + second.to_passage(row, 1)[-2::-1]
        yield Way(row if before else None, float(scores[row] ** 0.5), nodes)
