"""Where the walk starts: the passages that match the question best, by their words, vectors and links."""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.linking import Linked
from graphsvc.snapshot.arrays import Array, Scored, Sparse
from graphsvc.snapshot.graph import Graph


@dataclass(frozen=True, slots=True)
class Openings:
    """A passage's *opening* is how good a start for the walk it would be."""

    _matcher: Matcher
    _linked: Sparse  # the passages that an entity of the question leads to, and how strongly
    _tuning: Tuning

    def of(self, passages: Array) -> Array:
        """Return the openings of these passages: their match with the question, and a little for a link from it."""
        scores = self._matcher.scores(passages, self._tuning.seed_cosine)
        scores += self._tuning.seed_link * self._linked.of(passages)
        return scores

    def best(self, k: int) -> Scored:
        """Return the `k` passages with the best openings."""
        passages = self._matcher.pool(k, self._linked.rows)
        return Scored(passages, self.of(passages)).best(k)


@dataclass(frozen=True, slots=True)
class Seeds:
    passages: Array  # at which the walk restarts
    shares: Array  # of those restarts
    matching: Array  # the passages with the best openings, which are candidates whatever the walk finds
    openings: Openings


def choose_seeds(graph: Graph, matcher: Matcher, linked: Linked, tuning: Tuning) -> Seeds:
    led_to = Sparse(*kernels.walking.linked_passages(graph.net, linked.entities, linked.confidences))
    openings = Openings(matcher, led_to, tuning)
    passages, scores = openings.best(max(tuning.seed_passages, tuning.matching))
    weights = np.exp((scores[: tuning.seed_passages] - scores[0]) / tuning.seed_temperature)
    return Seeds(passages[: tuning.seed_passages], weights / weights.sum(), passages[: tuning.matching], openings)
