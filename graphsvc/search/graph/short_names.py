"""A question that names a document by its short name, such as "ADR 3", gets that document first."""

import numpy as np

from graphsvc.kernels.layouts import ABOUT
from graphsvc.search.graph.linking import Linked
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.rows import type_code

_SURE = 0.35  # a confidence that a short name has even in lower case


def named_documents(graph: Graph, linked: Linked) -> set[int]:
    """By their first passages."""
    snapshot, named = graph.snapshot, set[int]()
    for entity, confidence in zip(linked.entities.tolist(), linked.confidences.tolist(), strict=True):
        if confidence < _SURE or not _is_short(snapshot.name(entity)):
            continue
        links = graph.links_to(np.array([entity]))[1]
        if len(homes := links["passage"][links["kind"] == ABOUT]):
            mentions = snapshot.segment.passages.mentions[homes[-1]]
            if type_code("document") in mentions["type"][mentions["entity"] == snapshot.segment.entities.key[entity]]:
                named.update(snapshot.openings[homes].tolist())
    return named


def with_named_first(documents: Array, named: set[int], scores: Array) -> Array:
    """`documents` has that of each score. The best score of each one that is `named` is raised above the rest."""
    raised = scores.copy()
    for document in named:
        if len(own := np.flatnonzero(documents == document)):
            best = own[scores[own].argmax()]
            raised[best] = max(scores[best], scores.max() + 1e-3 * scores[best])
    return raised


def _is_short(name: str) -> bool:
    parts = name.replace("-", " ").split()
    return len(parts) == 2 and parts[1][0].isdigit()
