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
_PASSIVE = ("is cited by", "is required by", "is replaced by")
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
        self._graph, self._cues = graph, cues
        self._first_entity = graph.snapshot.passage_count
        self._steps: dict[tuple[int, int, int], PathStep] = {}
        self._names: dict[int, tuple[str, str]] = {}

    def along(self, nodes: list[int]) -> list[PathStep]:
        edges = kernels.paths.edges(self._graph.net, as_rows(nodes), self._cues).tolist() if len(nodes) > 1 else []
        steps = [self._step(node, *edge) for node, edge in zip(nodes, [(_START, -1), *edges], strict=True)]
        related = self._graph.snapshot.related
        passages = [at for at, node in enumerate(nodes) if node < self._first_entity]
        for before, at in pairwise(passages):
            if related[nodes[at]] and (via := self._reference(nodes[before], nodes[at], nodes, at == before + 1)):
                steps[at] = PathStep(kind="passage", id=steps[at].id, name=steps[at].name, edge="reference", via=via)
        return steps

    def _reference(self, before: int, after: int, nodes: list[int], is_next: bool) -> str | None:
        """What one passage's document does to the other's, if that `is_next` or the path has the name of either."""
        snapshot, ways = self._graph.snapshot, []
        for source, target, wording in ((before, after, RELATIONS), (after, before, _PASSIVE)):
            edges = snapshot.references[snapshot.openings[target]]
            own = edges[edges["source"] == snapshot.openings[source]][["relation", "entity"]].tolist()
            named = ((kind, entity >= 0 and self._first_entity + entity in nodes) for kind, entity in own)
            ways += [(kind, wording[kind]) for kind, is_named in named if is_next or is_named]
        return max(ways)[1] if ways else None

    def _step(self, node: int, link: int, position: int) -> PathStep:
        if step := self._steps.get((node, link, position)):
            return step
        (id, name), fact = self._names.get(node) or self._named(node), None
        edge, via = (None, None) if link == _START else _EDGES.get(link, ("mention", "mentions"))
        if position >= 0:
            subject, via, object, passage_id = self._graph.snapshot.fact(position)
            edge, fact = "fact", PathFact(subject=subject, predicate=via, object=object, passage_id=passage_id)
        self._names[node] = id, name
        self._steps[node, link, position] = step = PathStep(
            kind="passage" if node < self._first_entity else "entity",
            id=id,
            name=name,
            edge=edge,
            via=via,
            derived=link in (DERIVED, CITED) and not fact,
            fact=fact,
        )
        return step

    def _named(self, node: int) -> tuple[str, str]:
        snapshot = self._graph.snapshot
        if (entity := node - self._first_entity) >= 0:
            return snapshot.entity_id(entity), snapshot.name(entity)
        name = snapshot.document(node)["title"] or f"{' '.join(snapshot.passage(node)['text'][:_OPENING].split())}..."
        return snapshot.segment.passages.id[node].decode(), name
