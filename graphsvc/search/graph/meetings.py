"""Path-finding: the entities at which walks from two things that the question names meet.

PageRank adds its seeds' walks, so a thousand passages that name one seed drown the two that join it to another. Here
the walks are multiplied.
"""

from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.linking import Linked
from graphsvc.snapshot.arrays import NO_ROWS, Array, as_rows
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.tokens import terms, words

_MOST_STARTS = 3
_MOST_HOLDERS = 5000  # a name that more passages write starts no walk, which bounds the cost
_TOPIC = 0.3  # the confidence of a common noun, which is a start where the question names only one thing


class Meetings(NamedTuple):
    """Links, each from a passage that names one start to an entity that another start reaches by another passage."""

    links: Array  # positions in the graph's links
    strengths: Array
    are_apart: Array  # whether no passage names both starts


def find_meetings(graph: Graph, matcher: Matcher, linked: Linked, tuning: Tuning) -> Meetings:
    snapshot = graph.snapshot
    starts = starts_of(snapshot, matcher, linked)
    if len(starts) < 2 or not tuning.meeting:
        return Meetings(NO_ROWS, np.zeros(0), np.zeros(0, bool))
    by_start = []
    for entity, confidence in starts.items():
        # A passage also counts by the name's words, which an extractor may have made part of a longer name.
        written, places = matcher.bm25.written_together(terms(words(snapshot.name(entity))), _MOST_HOLDERS)
        by_start.append(
            kernels.meetings.passages_of_start(graph.net, entity, confidence, written, places, _MOST_HOLDERS)
        )
    start_of = np.arange(len(starts)).repeat([len(passages) for passages, _, _ in by_start])
    passages, weights, places = map(np.concatenate, zip(*by_start, strict=True))
    entities = as_rows(list(starts))
    return Meetings(
        *kernels.meetings.find_meetings(graph.net, entities, linked.entities, passages, weights, places, start_of)
    )


def starts_of(snapshot: Snapshot, matcher: Matcher, linked: Linked) -> dict[int, float]:
    """Return the entities to walk from, with their confidences: the surest, and of those the rarest."""
    confidences = dict(zip(linked.entities.tolist(), linked.confidences.tolist(), strict=True))
    if len(confidences) == 1:
        confidences |= {topic: _TOPIC for topic in _topics(matcher, linked) if topic not in confidences}
    holders = {entity: int(snapshot.written[entity]) for entity in confidences}
    usable = [entity for entity in confidences if holders[entity] <= _MOST_HOLDERS]
    usable.sort(key=lambda entity: -confidences[entity] - 1e-3 / holders[entity])
    return {entity: confidences[entity] for entity in usable[:_MOST_STARTS]}


def _topics(matcher: Matcher, linked: Linked) -> list[int]:
    """Return the sorted entities that the question spells with words outside its names."""
    plain_terms = {term for term, in_name in zip(matcher.terms, linked.in_name.tolist(), strict=True) if not in_name}
    topics = []
    for span, entity in zip(matcher.names.spans(matcher.words), matcher.names.entities.tolist(), strict=True):
        stems = terms(span)
        if stems and plain_terms.issuperset(stems):
            topics.append(entity)
    return sorted(topics)
