"""Where the walk starts: the passages that match the question best, by their words, vectors and links."""

from dataclasses import dataclass

import numpy as np

from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, greatest, locate, numbered
from graphsvc.snapshot.graph import Graph


@dataclass(frozen=True, slots=True)
class Openings:
    """How good a start a passage would be."""

    _question: Question
    _linked: Scored  # the passages that an entity of the question leads to, and how strongly
    _tuning: Tuning

    def of(self, passages: Array) -> Array:
        """`passages` are sorted."""
        at, scores = locate(passages, self._linked.rows), self._question.matching(passages, self._tuning.seed_cosine)
        scores[at[at >= 0]] += self._tuning.seed_link * self._linked.scores[at >= 0]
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
    reach = graph.with_synonyms(linked.entities)
    which, links = graph.links_to(reach.entity, graph.hub_edges)
    strength = linked.confidences[reach.origin[which]] * np.sqrt(reach.weight[which] * graph.link_strength[links])
    passages, which = numbered(graph.link_passage[links])
    openings = Openings(question, Scored(passages, greatest(which, strength, len(passages))), tuning)

    best, scores = openings.best(max(tuning.seed_passages, tuning.matching))
    shares = np.exp((scores[: tuning.seed_passages] - scores[0]) / tuning.seed_temperature)
    return Seeds(best[: tuning.seed_passages], shares / shares.sum(), best[: tuning.matching], openings)
