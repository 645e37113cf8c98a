"""Path-finding: the entities at which walks from two things that the question names meet.

PageRank adds its seeds' walks, so a thousand passages that name one seed drown the two that join it to another. Here
the walks are multiplied.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, as_rows
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.tokens import terms, words

_STARTS = 3
_MAX_HOLDERS = 5000  # a name that more passages write starts no walk, which bounds the cost
_TOPIC = 0.3  # the confidence of a common noun, which is a start where the question names only one thing


class Meetings(NamedTuple):
    """Links, each from a passage that names one start to an entity that another reaches by another passage.

    `apart` says of each whether no passage names both of its starts.
    """

    links: Array
    strengths: Array
    apart: Array


def find_meetings(graph: Graph, question: Question, linked: Linked, tuning: Tuning) -> Meetings:
    snapshot = graph.snapshot
    entities, confidences = _chosen(snapshot, question, linked)
    if len(entities) < 2 or not tuning.meeting:
        return Meetings(np.zeros(0, np.intp), np.zeros(0), np.zeros(0, bool))
    starts = []
    for entity, confidence in zip(entities, confidences, strict=True):
        # By its words too, which an extractor may have made part of a longer name.
        written = question.bm25.written_together(terms(words(snapshot.name(entity))), _MAX_HOLDERS)
        starts.append(kernels.joining.start_of(graph.net, entity, confidence, *written, _MAX_HOLDERS))
    owners = np.arange(len(starts)).repeat([len(passages) for passages, _, _ in starts])
    passages, weights, places = map(np.concatenate, zip(*starts, strict=True))
    return Meetings(
        *kernels.joining.meetings(graph.net, as_rows(entities), linked.entities, passages, weights, places, owners)
    )


def _chosen(snapshot: Snapshot, question: Question, linked: Linked) -> tuple[list[int], list[float]]:
    """The surest of the question's entities, and of those the rarest."""
    sure = dict(zip(linked.entities.tolist(), linked.confidences.tolist(), strict=True))
    if len(sure) == 1:
        spans, _, matched = question.phrases
        plain = {term for term, named in zip(question.terms, linked.in_name.tolist(), strict=True) if not named}
        topics = compress(matched.tolist(), ((stems := terms(span)) and plain.issuperset(stems) for span in spans))
        sure |= {topic: _TOPIC for topic in sorted(topics) if topic not in sure}
    written = {entity: count for entity in sure if (count := int(snapshot.written[entity])) <= _MAX_HOLDERS}
    chosen = sorted(written, key=lambda entity: -sure[entity] - 1e-3 / written[entity])[:_STARTS]
    return chosen, [sure[entity] for entity in chosen]
