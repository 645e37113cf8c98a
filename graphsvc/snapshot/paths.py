"""Paths: the stored edges by which a search came to a passage."""

from itertools import pairwise

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import ABOUT, BY_REFERENCE, BY_SYNONYM, CITED, DERIVED
from graphsvc.results import Edge, PathFact, PathStep
from graphsvc.snapshot.arrays import Array, as_rows
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.rows import CUE_VALUES
from graphsvc_core.references import RELATIONS

_OPENING = 40  # characters that name a passage without a title
_PASSIVE = ("is cited by", "is required by", "is amended by", "is replaced by")
_NO_CUES = np.zeros(CUE_VALUES, bool)
_EDGES: dict[int, tuple[Edge, str]] = {
    ABOUT: ("about", "about"),
    CITED: ("reference", "refers to"),
    BY_SYNONYM: ("synonym", "synonym"),
    BY_REFERENCE: ("reference", _PASSIVE[-1]),  # by way of others, where there is no edge
}
_START = -1


class Paths:
    """Puts names and edges to nodes, which are the passages' rows followed by the entities' rows.

    One search's paths share most of their steps, which are made once. `cues` flags what its question asks for.
    """

    def __init__(self, graph: Graph, cues: Array = _NO_CUES) -> None:
        self._graph = graph
        self._cues = cues
        self._first_entity = graph.snapshot.passage_count
        self._steps: dict[tuple[int, int, int], PathStep] = {}
        self._names: dict[int, tuple[str, str]] = {}

    def along(self, nodes: list[int]) -> list[PathStep]:
        """Return the steps of the path through these nodes."""
        edges = kernels.paths.edges(self._graph.net, as_rows(nodes), self._cues).tolist() if len(nodes) > 1 else []
        steps = [self._step(node, *edge) for node, edge in zip(nodes, [(_START, -1), *edges], strict=True)]
        related = self._graph.snapshot.related
        passage_steps = [at for at, node in enumerate(nodes) if node < self._first_entity]
        for before, at in pairwise(passage_steps):
            if related[nodes[at]] and (via := self._reference(nodes[before], nodes[at], nodes, at == before + 1)):
                steps[at] = PathStep(kind="passage", id=steps[at].id, name=steps[at].name, edge="reference", via=via)
        return steps

    def _reference(self, before: int, after: int, nodes: list[int], is_next: bool) -> str | None:
        """Return the words for what one passage's document does to the other's, such as "is replaced by".

        A reference counts if the second passage `is_next` on the path, or if the path has the name that it is made by.
        """
        snapshot = self._graph.snapshot
        ways = []
        for source, target, wordings in ((before, after, RELATIONS), (after, before, _PASSIVE)):
            edges = snapshot.references[snapshot.openings[target]]
            edges = edges[edges["source"] == snapshot.openings[source]]
            for relation, entity in edges[["relation", "entity"]].tolist():
                if is_next or (entity >= 0 and self._first_entity + entity in nodes):
                    ways.append((relation, wordings[relation]))
        if not ways:
            return None
        _, strongest = max(ways)
        return strongest

    def _step(self, node: int, kind: int, fact_position: int) -> PathStep:
        """Return the step to a node by an edge of some kind.

        A fact, unless its position is -1, is shown for the edge.
        """
        if step := self._steps.get((node, kind, fact_position)):
            return step
        if node not in self._names:
            self._names[node] = self._id_and_name(node)
        id, name = self._names[node]
        edge, via = (None, None) if kind == _START else _EDGES.get(kind, ("mention", "mentions"))
        fact = None
        if fact_position >= 0:
            subject, via, object, passage_id = self._graph.snapshot.fact(fact_position)
            edge = "fact"
            fact = PathFact(subject=subject, predicate=via, object=object, passage_id=passage_id)
        step = PathStep(
            kind="passage" if node < self._first_entity else "entity",
            id=id,
            name=name,
            edge=edge,
            via=via,
            derived=kind in (DERIVED, CITED) and not fact,
            fact=fact,
        )
        self._steps[node, kind, fact_position] = step
        return step

    def _id_and_name(self, node: int) -> tuple[str, str]:
        snapshot = self._graph.snapshot
        if node >= self._first_entity:
            entity = node - self._first_entity
            return snapshot.entity_id(entity), snapshot.name(entity)
        name = snapshot.document(node)["title"] or f"{' '.join(snapshot.passage(node)['text'][:_OPENING].split())}..."
        return snapshot.segment.passages.id[node].decode(), name
