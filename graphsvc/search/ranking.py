"""The `graph` mode, from a question to its passages and the way to each."""

import numpy as np

from graphsvc.search.graph.candidates import Candidates
from graphsvc.search.graph.explanation import Explanation
from graphsvc.search.graph.linking import link_entities
from graphsvc.search.graph.spelling import respelt
from graphsvc.search.graph.walk import Walk
from graphsvc.search.question import Question
from graphsvc.search.ranker.chains import Chains
from graphsvc.search.ranker.networks import Ranker
from graphsvc.search.ranker.signals import Signals
from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import locate, top
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.paths import Node
from graphsvc_core.lazy import lazy


def find_candidates(graph: Graph, question: Question) -> Candidates:
    with stage("link"):
        question = respelt(question)
        links = link_entities(question)
    with stage("seed"):
        walk = Walk(graph, question, links)
    with stage("walk"):
        return Candidates(walk, walk.run())


class Ranking:
    def __init__(self, graph: Graph, question: Question, ranker: Ranker) -> None:
        self.candidates = find_candidates(graph, question)
        with stage("chain"):
            self._chains = Chains(Signals(self.candidates), ranker.network(question.text), graph.tuning)
        share = graph.tuning.walk_share
        self._scores = (1 - share) * self._chains.scores + share * self.candidates.mass

    def best(self, k: int) -> list[tuple[int, float]]:
        """Passages and their scores. After the candidates come those that match the question best."""
        passages, scores, walk = self.candidates.passages, self._scores, self.candidates.walk
        order = top(scores, k)
        rows, found = passages[order], scores[order]
        if k > len(passages):
            others = walk.best_openings(k).rows
            others = others[locate(passages, others) < 0][: k - len(passages)]
            rows, found = np.append(rows, others), np.append(found, found[-1] / np.arange(2, len(others) + 2))
        return list(zip(rows.tolist(), found.tolist(), strict=True))

    def remark(self) -> str | None:
        """What the user should know of how the question was understood."""
        question = self.candidates.walk.question
        if mended := [f"{a!r} as {b!r}" for a, b in zip(question.typed, question.words, strict=True) if a != b]:
            return f"The search read {' and '.join(mended)}, because no passage has the spelling in the question."
        if not len(self.candidates.walk.entities):
            return "The question names no known entity, so the walk began at the passages that match it best."
        return None

    def nodes_to(self, passage: int) -> list[Node]:
        [candidate] = locate(self.candidates.passages, np.array([passage])).tolist()
        if candidate < 0:
            return self._explanation.along_walk(passage)
        return self._explanation.nodes_to(candidate, self._chains.best_with(candidate))

    @lazy
    def _explanation(self) -> Explanation:
        return Explanation(self.candidates)
