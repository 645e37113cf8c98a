"""What joins two entities: passages that hold both, and the entities at which the ways from each of them meet."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.explore.entities import resolve_entity
from graphsvc.kernels.layouts import ABOUT, DERIVED, HEAD
from graphsvc.results import Connection, Join
from graphsvc.snapshot.arrays import Array, Scored, as_rows, greatest, locate, numbered
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.paths import Paths
from graphsvc.snapshot.view import View
from graphsvc_core.errors import UsageError

_DEPTHS = ((1, 1), (2, 1), (1, 2), (2, 2))  # passages on each side of the meeting, the shortest first
_CANDIDATES = 20  # tried for each result, because the two ways to many of them overlap


class Way(NamedTuple):
    """`meeting` is `None` where one passage holds both entities."""

    meeting: int | None
    score: float
    nodes: list[int]


class _Spread:
    """The strength of the best way from one entity to each passage and entity that it reaches, by sorted rows.

    `entities` are by the number of passages on the way, and `passages` by the number before.
    """

    def __init__(self, graph: Graph, start: int, other: int) -> None:
        self._graph = graph
        self._start = start
        first, last = graph.net.synonym_starts[start : start + 2]
        rows = np.append(start, graph.net.synonyms["entity"][first:last])
        self._barred = np.append(other, rows)
        self.entities = [_strongest(rows, np.append(1, graph.net.synonym_weights[first:last]) * (rows != other))]
        self.passages: list[Scored] = []
        self._entered: list[Array] = []  # parallel to those: the places of the entities that led into each

    def deepen(self, depth: int) -> None:
        """In a large snapshot, a second step leaves by the strongest entities only, and by some links of each."""
        graph = self._graph
        snapshot = self._graph.snapshot
        while len(self.passages) < depth:
            most = snapshot.limits.hub_edges if self.passages else None
            rows, strengths = self.entities[-1].best(most) if most else self.entities[-1]
            which, links = graph.links_to(rows, most)
            self.passages.append(passages := _strongest(links["passage"], strengths[which] * self._inward(links)))
            self._entered.append(entered := np.zeros(len(passages.rows) + 1, np.int64))
            np.bitwise_or.at(
                entered, locate(passages.rows, links["passage"]), links["places"] | HEAD * (links["kind"] == ABOUT)
            )
            which, positions = snapshot.links.spread(passages.rows)
            entities = snapshot.links.values["entity"][positions]
            outward = passages.scores[which] * kernels.meetings.exits_after(graph.net, entered[which], positions)
            self.entities.append(_strongest(entities, outward * ~np.isin(entities, self._barred)))

    def to_passage(self, passage: int, depth: int) -> list[int]:
        links = self._graph.snapshot.links[passage]
        strengths = _at(self.entities[depth - 1], links["entity"]) * self._inward(links)
        return [*self.to_entity(int(links["entity"][strengths.argmax()]), depth - 1), passage]

    def to_entity(self, entity: int, depth: int) -> list[int]:
        net = self._graph.net
        if not depth:
            return [net.passages + row for row in dict.fromkeys((self._start, entity))]
        positions = as_rows(self._graph.snapshot.holders[entity])
        passages = net.links["passage"][positions]
        reached = self.passages[depth - 1]
        exits = kernels.meetings.exits_after(net, self._entered[depth - 1][locate(reached.rows, passages)], positions)
        return [
            *self.to_passage(int(passages[(_at(reached, passages) * exits).argmax()]), depth),
            net.passages + entity,
        ]

    def _inward(self, links: Array) -> Array:
        """Never 0, so that a way can start from a date too. A passage about the entity counts as any other."""
        net = self._graph.net
        entities = links["entity"]
        trust = np.where(links["kind"] == DERIVED, net.standing["derived"][entities], net.trusts[links["kind"]])
        holders = net.holder_starts[entities + 1] - net.holder_starts[entities]
        return np.asarray(np.sqrt(np.maximum(trust, 1e-2) / np.maximum(holders, 1)))


def _strongest(rows: Array, strengths: Array) -> Scored:
    kept, which = numbered(rows[strengths > 0])
    return Scored(kept, greatest(which, strengths[strengths > 0], len(kept)))


def _at(scored: Scored, rows: Array) -> Array:
    return np.asarray(np.append(scored.scores, 0)[locate(scored.rows, rows)])


def connect(view: View, revision: str, a: str, b: str, k: int) -> Connection:
    view = view.with_bearers()
    snapshot = view.snapshot
    paths = Paths(view.graph)
    (first, second) = (resolve_entity(view, name) for name in (a, b))
    if first == second:
        raise UsageError("Those are one entity. Name two different ones.")
    joins = [
        Join(
            entity=None if meeting is None else snapshot.name(meeting),
            entity_id=None if meeting is None else snapshot.entity_id(meeting),
            score=float(f"{score:.6g}"),
            path=paths.along(nodes),
            evidence=[snapshot.hit(row, score) for row in nodes if row < snapshot.passage_count],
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
    first.deepen(max(before, 1))
    second.deepen(max(after, 1))
    one, other = (first.entities[before], second.entities[after]) if before else (first.passages[0], second.passages[0])
    both = Scored(one.rows, scores := one.scores * _at(other, one.rows))
    rows, scores = both.best(min(_CANDIDATES * k, int(np.count_nonzero(scores))))
    for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
        if before:
            nodes = first.to_entity(row, before) + second.to_entity(row, after)[-2::-1]
        else:
            nodes = first.to_passage(row, 1) + second.to_passage(row, 1)[-2::-1]
        yield Way(row if before else None, score**0.5, nodes)
