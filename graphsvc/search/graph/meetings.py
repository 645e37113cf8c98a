"""Path-finding: the entities at which walks from two things that the question names meet.

PageRank adds its seeds' walks, so a thousand passages that name one seed drown the two that join it to another. Here
the walks are multiplied.
"""

from typing import NamedTuple

import numpy as np

from graphsvc.search.flat.bm25 import Bm25
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, distinct, greatest, locate, top
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import HEAD
from graphsvc_core.text.tokens import terms, words

_STARTS = 3
_MAX_HOLDERS = 5000  # a name that more passages write starts no walk, which bounds the cost
_TOPIC = 0.3  # the confidence of a common noun, which is a start where the question names only one thing
_UNLINKED = 0.8  # for a passage that has the words of a start, and no link to it


class Meetings(NamedTuple):
    """Links, each from a passage that names one start to an entity that another reaches by another passage.

    `apart` says of each whether no passage names both of its starts.
    """

    links: Array
    strengths: Array
    apart: Array


class _Start(NamedTuple):
    """The passages that name it, how surely, and where."""

    passages: Array
    weights: Array
    places: Array


def find_meetings(graph: Graph, question: Question, linked: Linked, tuning: Tuning) -> Meetings:
    snapshot = graph.snapshot
    entities, confidences = _chosen(snapshot, question, linked)
    if len(entities) < 2 or not tuning.meeting:
        return Meetings(np.zeros(0, np.intp), np.zeros(0), np.zeros(0, bool))
    starts = [_start(graph, question.bm25, *pair) for pair in zip(entities.tolist(), confidences.tolist(), strict=True)]
    passages, entering, places = map(np.concatenate, zip(*starts, strict=True))
    start = np.arange(len(starts), dtype=np.uint8).repeat([len(own.passages) for own in starts])
    bits, named = np.uint8(1) << start, np.zeros(snapshot.passage_count, np.uint8)
    np.bitwise_or.at(named, passages, bits)

    which, links = snapshot.links.spread(passages)
    met, reached = graph.link_entity[links], np.zeros(snapshot.entity_count, np.uint8)
    np.bitwise_or.at(reached, met, bits[which])
    reached[graph.with_synonyms(entities).entity] = reached[linked.entities] = 0
    others = reached[met] & ~named[passages][which]
    kept = np.flatnonzero(others)
    which, links, met, others = which[kept], links[kept], met[kept], others[kept]

    weight = entering[which] * graph.exits_after(places[which], links)
    at = locate(rows := distinct(met), met)
    best = greatest(at * _STARTS + start[which], weight, len(rows) * _STARTS).reshape(-1, _STARTS)
    partners = best[at] * (others[:, None] >> np.arange(_STARTS, dtype=np.uint8) & 1)
    beside = np.array([np.bitwise_or.reduce(named[own.passages]) for own in starts])
    apart = (beside[start[which]] >> partners.argmax(axis=1) & 1) == 0
    return Meetings(links, np.sqrt(weight * partners.max(axis=1)), apart)


def _chosen(snapshot: Snapshot, question: Question, linked: Linked) -> tuple[Array, Array]:
    """The surest of the question's entities, and of those the rarest."""
    entities, confidences = linked.entities, linked.confidences
    if len(entities) == 1:
        spans, _, matched = question.phrases
        plain = {term for term, named in zip(question.terms, linked.in_name, strict=True) if not named}
        topics = distinct(matched[[bool(stems := terms(span)) and plain.issuperset(stems) for span in spans]])
        topics = topics[topics != entities[0]]
        entities, confidences = np.append(entities, topics), np.append(confidences, np.full(len(topics), _TOPIC))
    usable = np.flatnonzero(snapshot.written[entities] <= _MAX_HOLDERS)
    usable = usable[top(confidences[usable] + 1e-3 / snapshot.written[entities[usable]], _STARTS)]
    return entities[usable], confidences[usable]


def _start(graph: Graph, bm25: Bm25, entity: int, confidence: float) -> _Start:
    """By its links and its synonyms', and by its words, which an extractor may have made part of a longer name."""
    reach = graph.with_synonyms(np.array([entity]))
    which, links = graph.links_to(reach.entity, _MAX_HOLDERS)
    linked = graph.places_of(links)
    written, places = bm25.written_together(terms(words(graph.snapshot.name(entity))), _MAX_HOLDERS)
    extra = locate(np.sort(graph.link_passage[links[(which == 0) & (linked > 0)]]), written) < 0
    return _Start(
        np.concatenate([graph.link_passage[links], written[extra]]),
        confidence * np.concatenate([reach.weight[which], np.full(extra.sum(), _UNLINKED)]),
        np.concatenate([linked, places[extra] & ~np.uint16(HEAD)]),
    )
