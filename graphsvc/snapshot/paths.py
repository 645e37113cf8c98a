"""Paths: the stored edges by which a search came to a passage."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from graphsvc.results import PathFact, PathStep
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.rows import ABOUT, CITED, DERIVED
from graphsvc_core.references import RELATIONS

_OPENING = 40  # characters that name a passage without a title
_PASSIVE = ("is cited by", "is required by", "is replaced by")


class Node(NamedTuple):
    kind: Literal["entity", "passage"]
    row: int


class _Choice(NamedTuple):
    """A fact that could be shown for an edge."""

    subject: int
    object: int
    merit: tuple[bool, bool]
    position: int


class Paths:
    """Puts names and edges to nodes. One search's paths share most of their steps, which are looked up once.

    `cued` says which of some facts are asked for.
    """

    def __init__(self, graph: Graph, cued: Callable[[Array], Array] = lambda facts: np.zeros(len(facts), bool)) -> None:
        self._graph = graph
        self._cued = cued
        self._edges: dict[tuple[Node | None, Node], tuple[PathStep, list[_Choice]]] = {}
        self._facts: dict[int, PathFact] = {}

    def along(self, nodes: list[Node]) -> list[PathStep]:
        on_path = {node.row for node in nodes if node.kind == "entity"}
        steps = [self._step(before, node, on_path) for before, node in pairwise([None, *nodes]) if node]
        passages = [at for at, node in enumerate(nodes) if node.kind == "passage"]
        for before, at in pairwise(passages if len(self._graph.snapshot.references.values) else ()):
            if via := self._reference(nodes[before].row, nodes[at].row, on_path):
                steps[at] = PathStep(kind="passage", id=steps[at].id, name=steps[at].name, edge="reference", via=via)
        return steps

    def _reference(self, before: int, after: int, on_path: set[int] | None = None) -> str | None:
        """What one passage's document does to the next one's, if a path by `on_path` has the name of either."""
        snapshot, ways = self._graph.snapshot, []
        for source, target, wording in ((before, after, RELATIONS), (after, before, _PASSIVE)):
            if len(edges := snapshot.references[snapshot.openings[target]]):
                own = edges[edges["source"] == snapshot.openings[source]][["relation", "entity"]].tolist()
                ways += [(kind, wording[kind]) for kind, entity in own if on_path is None or entity in on_path]
        return max(ways)[1] if ways else None

    def _step(self, before: Node | None, node: Node, on_path: set[int]) -> PathStep:
        """Of several facts, one between two entities of the path; else one that is asked for; else one of names."""
        if (before, node) not in self._edges:
            self._edges[before, node] = self._edge(before, node)
        step, choices = self._edges[before, node]
        if not choices:
            return step
        position = max(
            choices, key=lambda fact: (fact.subject in on_path and fact.object in on_path, fact.merit)
        ).position
        if position not in self._facts:
            subject, predicate, object, passage_id = self._graph.snapshot.fact(position)
            self._facts[position] = PathFact(subject=subject, predicate=predicate, object=object, passage_id=passage_id)
        fact = self._facts[position]
        return PathStep(kind=step.kind, id=step.id, name=step.name, edge="fact", via=fact.predicate, fact=fact)

    def _edge(self, before: Node | None, node: Node) -> tuple[PathStep, list[_Choice]]:
        """The step, unless there are facts to show in its place."""
        snapshot, (id, name) = self._graph.snapshot, self._named(node)
        if before is None:
            return PathStep(kind=node.kind, id=id, name=name), []
        if before.kind == node.kind == "passage":
            via = self._reference(before.row, node.row) or _PASSIVE[-1]  # by way of others, where there is no edge
            return PathStep(kind=node.kind, id=id, name=name, edge="reference", via=via), []
        if before.kind == node.kind:
            step = PathStep(kind=node.kind, id=id, name=name, edge="synonym", via="synonym")
            if self._graph.weights.synonym and node.row in snapshot.synonyms[before.row]["entity"]:
                return step, []
            own, other = sorted((before.row, node.row), key=lambda row: len(snapshot.entity_facts[row]))
            facts = snapshot.facts.values.take(positions := snapshot.entity_facts[own])
            return step, self._choices(np.sort(positions[(facts["subject"] == other) | (facts["object"] == other)]))
        passage, entity = (node.row, before.row) if node.kind == "passage" else (before.row, node.row)
        links = snapshot.links[passage]
        kind = links["kind"][links["entity"].searchsorted(entity)]
        if kind == ABOUT:
            return PathStep(kind=node.kind, id=id, name=name, edge="about", via="about"), []
        if kind == CITED:
            return PathStep(kind=node.kind, id=id, name=name, edge="reference", via="refers to", derived=True), []
        facts = snapshot.facts[passage]
        stating = ((facts["subject"] == entity) | (facts["object"] == entity)).nonzero()[0]
        step = PathStep(kind=node.kind, id=id, name=name, edge="mention", via="mentions", derived=bool(kind == DERIVED))
        return step, self._choices(snapshot.facts.offsets[passage] + stating) if len(stating) else []

    def _choices(self, positions: Array) -> list[_Choice]:
        nameness, facts = self._graph.snapshot.nameness, self._graph.snapshot.facts.values.take(positions)
        columns = facts["subject"], facts["object"], self._cued(facts), positions
        return [
            _Choice(subject, object, (asked, bool(nameness[subject] and nameness[object])), position)
            for subject, object, asked, position in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _named(self, node: Node) -> tuple[str, str]:
        snapshot = self._graph.snapshot
        if node.kind == "entity":
            return snapshot.entity_id(node.row), snapshot.name(node.row)
        title = snapshot.document(node.row)["title"]
        name = title or f"{' '.join(snapshot.passage(node.row)['text'][:_OPENING].split())}..."
        return snapshot.segment.passages.id[node.row].decode(), name
