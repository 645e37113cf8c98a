"""The passages that a summary is drawn from, in parts that each get their share of its words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphsvc.explore.topics.tree import Node
from graphsvc.kernels.layouts import ABOUT
from graphsvc.snapshot.arrays import Array, Scored, distinct, numbered, shares, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.cells import units

PASSAGES = 160  # that are read for one summary
_SECTION = 12  # the least passages of a part of a document
_SECTIONS = 6  # the most parts
_OPENING = 1.5  # the weight of a document's first passage, which often says what it is


class Part(NamedTuple):
    """`weights` say how much each of `passages` matters to it, up to 1."""

    passages: Array
    weights: Array
    share: float = 1.0
    topic: str | None = None


def of_document(snapshot: Snapshot, opening: int) -> list[Part]:
    """Its stretches, in order. Of a long one, the passages that are nearest to the whole."""
    rows = snapshot.siblings[opening]
    vectors = units(snapshot.segment.passages.vector[rows])
    weights = (vectors @ vectors.sum(axis=0)).clip(1e-6) ** 2
    weights[0] *= _OPENING
    stretches = np.array_split(np.arange(len(rows)), int(np.clip(len(rows) // _SECTION, 1, _SECTIONS)))
    kept = [own[np.sort(top(weights[own], PASSAGES // len(stretches)))] for own in stretches]
    return [Part(rows[own], shares(weights)[own], float(weights[own].mean())) for own in kept]


def of_topics(snapshot: Snapshot, nodes: Sequence[Node]) -> list[Part]:
    """A part for each, from the more typical half of its passages, less those that are superseded."""
    parts = []
    for node in nodes:
        half = max(len(node.passages) // 2, min(len(node.passages), 8))
        most = PASSAGES // len(nodes)
        places = (
            distinct((np.linspace(0, 1, most) ** 2 * (half - 1)).astype(np.intp)) if half > most else np.arange(half)
        )
        places = places[snapshot.current(node.passages[places])]
        label = node.label if len(nodes) > 1 else None
        parts.append(Part(node.passages[places], 1 - 0.5 * places / half, len(node.passages) ** 0.7, label))
    return parts


def of_matches(snapshot: Snapshot, found: Scored) -> Part:
    """A document with many of them must not drown the others."""
    passages, weights = found.best(PASSAGES // 3)
    which = numbered(snapshot.openings[passages])[1]
    return Part(passages, shares(weights / np.sqrt(np.bincount(which)[which])))


def of_entity(snapshot: Snapshot, entity: int) -> Part:
    """Those that are about it, then those with the most facts about it, then those that name it most often."""
    links = snapshot.holders[entity]
    rows = snapshot.links.offsets.searchsorted(links, "right") - 1
    own = snapshot.links.values[links]
    stating = snapshot.facts.offsets.searchsorted(snapshot.entity_facts[entity], "right") - 1
    facts = np.bincount(stating, minlength=snapshot.passage_count)[rows]
    weights = 1 + 2 * (own["kind"] == ABOUT) + np.sqrt(facts) + 0.5 * np.sqrt(np.bitwise_count(own["places"]) + 0.0)
    best = top(weights, PASSAGES)
    return Part(rows[best], shares(weights)[best])
