"""Where the walk starts: the passages that match the question best, by their words, vectors and links."""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, Sparse
from graphsvc.snapshot.graph import Graph


@dataclass(frozen=True, slots=True)
class Openings:
    """How good a start a passage would be."""

    _question: Question
    _linked: Sparse  # the passages that an entity of the question leads to, and how strongly
    _tuning: Tuning

    def of(self, passages: Array) -> Array:
        scores = self._question.matching(passages, self._tuning.seed_cosine)
        scores += self._tuning.seed_link * self._linked.of(passages)
        return scores

    def best(self, k: int) -> Scored:
        passages = self._question.pool(k, self._linked.rows)
        return Scored(passages, self.of(passages)).best(k)


@dataclass(frozen=True, slots=True)
class Seeds:
    passages: Array
    shares: Array  # of the restarts at passages
    matching: Array  # the best openings, which are candidates whatever the walk finds
    openings: Openings


def choose_seeds(graph: Graph, question: Question, linked: Linked, tuning: Tuning) -> Seeds:
    led_to = Sparse(*kernels.walking.linked_passages(graph.net, linked.entities, linked.confidences))
    openings = Openings(question, led_to, tuning)
    best, scores = openings.best(max(tuning.seed_passages, tuning.matching))
    shares = np.exp((scores[: tuning.seed_passages] - scores[0]) / tuning.seed_temperature)
    return Seeds(best[: tuning.seed_passages], shares / shares.sum(), best[: tuning.matching], openings)
