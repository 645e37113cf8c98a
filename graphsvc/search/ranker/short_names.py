"""The documents that a question names by their short names, such as "ADR 3"."""

import numpy as np

from graphsvc.kernels.layouts import ABOUT
from graphsvc.search.query.linking import Linked
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.rows import type_code

_LEAST_CONFIDENCE = 0.35  # which a short name has even in lower case


def named_documents(graph: Graph, linked: Linked) -> set[int]:
    """Return the first passage of each."""
    snapshot = graph.snapshot
    named = set[int]()
    for entity, confidence in zip(linked.entities.tolist(), linked.confidences.tolist(), strict=True):
        if confidence < _LEAST_CONFIDENCE or not _is_word_and_number(snapshot.name(entity)):
            continue
        _, links = graph.links_to(np.array([entity]))
        about_it = links["passage"][links["kind"] == ABOUT]
        if len(about_it):
            mentions = snapshot.segment.passages.mentions[about_it[-1]]
            types = mentions["type"][mentions["entity"] == snapshot.segment.entities.key[entity]]
            if type_code("document") in types:
                named.update(snapshot.openings[about_it].tolist())
    return named


def _is_word_and_number(name: str) -> bool:
    parts = name.replace("-", " ").split()
    return len(parts) == 2 and parts[1][0].isdigit()
