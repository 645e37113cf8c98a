"""Paths: the stored edges by which a search came to a passage."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from graphsvc.results import PathFact, PathStep
from graphsvc.search.arrays import Array
from graphsvc.search.chains import Chains
from graphsvc.search.graph import Graph
from graphsvc.search.pagerank import Ranks
from graphsvc.search.snapshot.indexes import Snapshot
from graphsvc.search.snapshot.segment import ABOUT, DERIVED
from graphsvc.search.walk import Walk

Cued: TypeAlias = Callable[[Array], Array]  # which of some facts are asked for

_OPENING = 40  # characters that name a passage without a title


class Node(NamedTuple):
    kind: Literal["entity", "passage"]
    row: int


def path_to(candidate: int, chains: Chains, walk: Walk, ranks: Ranks) -> list[PathStep]:
    """The links of the candidate's best chain or, where it has none, the way that the walk took."""
    nodes = _along_chain(chains, candidate)
    if len(nodes) == 1:
        nodes = _along_walk(ranks, nodes[0].row, walk.graph.snapshot.passage_count)
    return steps_along(walk.graph, nodes, walk.cued)


def steps_along(
    graph: Graph, nodes: list[Node], cued: Cued = lambda facts: np.zeros(len(facts), bool)
) -> list[PathStep]:
    entities = {node.row for node in nodes if node.kind == "entity"}
    return [_step(graph, cued, before, node, entities) for before, node in pairwise([None, *nodes]) if node]


def _along_chain(chains: Chains, candidate: int) -> list[Node]:
    members = chains.explain(candidate)
    nodes: list[Node] = []
    at: int | None = len(members) - 1
    while at is not None:
        passage, step = members[at]
        nodes.append(Node("passage", passage))
        if step:
            nodes += [Node("entity", row) for row in dict.fromkeys((step.enters, step.leaves))]
        at = step.after if step else None
    return nodes[::-1]


def _along_walk(ranks: Ranks, node: int, passage_count: int) -> list[Node]:
    nodes = []
    while node >= 0:
        nodes.append(Node("passage", node) if node < passage_count else Node("entity", node - passage_count))
        node = int(ranks.parent[node])
    return nodes[::-1]


def _step(graph: Graph, cued: Cued, before: Node | None, node: Node, on_path: set[int]) -> PathStep:
    snapshot = graph.snapshot
    if node.kind == "entity":
        id, name = snapshot.entity_id(node.row), snapshot.name(node.row)
    else:
        record = snapshot.passage(node.row)
        id, name = record["passage_id"], record["title"] or f"{' '.join(record['text'][:_OPENING].split())}..."
    if before is None:
        return PathStep(kind=node.kind, id=id, name=name)

    if before.kind == node.kind:
        if graph.tuning.synonym and node.row in snapshot.synonyms[before.row]["entity"]:
            return PathStep(kind=node.kind, id=id, name=name, edge="synonym", via="synonym")
        positions = np.intersect1d(snapshot.entity_facts[before.row], snapshot.entity_facts[node.row])
    else:
        passage, entity = (node.row, before.row) if node.kind == "passage" else (before.row, node.row)
        links = snapshot.links[passage]
        kind = links["kind"][np.searchsorted(links["entity"], entity)]
        facts = snapshot.facts[passage]
        stating = np.flatnonzero((facts["subject"] == entity) | (facts["object"] == entity))
        positions = snapshot.facts.offsets[passage] + stating
        if kind == ABOUT:
            return PathStep(kind=node.kind, id=id, name=name, edge="about", via="about")
        if not len(positions):
            return PathStep(
                kind=node.kind, id=id, name=name, edge="mention", via="mentions", derived=bool(kind == DERIVED)
            )
    fact = _most_telling(snapshot, cued, positions, on_path)
    return PathStep(kind=node.kind, id=id, name=name, edge="fact", via=fact.predicate, fact=fact)


def _most_telling(snapshot: Snapshot, cued: Cued, positions: Array, on_path: set[int]) -> PathFact:
    """Of several facts, one that joins two entities of the path; else one that is asked for; else one between names."""
    facts = snapshot.facts.values.take(positions)
    merits = [
        (
            subject in on_path and object in on_path,
            asked,
            bool(snapshot.nameness[subject] and snapshot.nameness[object]),
        )
        for subject, object, asked in zip(
            facts["subject"].tolist(), facts["object"].tolist(), cued(facts).tolist(), strict=True
        )
    ]
    subject, predicate, object, passage_id = snapshot.fact(positions[merits.index(max(merits))])
    return PathFact(subject=subject, predicate=predicate, object=object, passage_id=passage_id)
