"""The walk: PageRank over passages and entities, seeded from the question and steered by what it still asks.

Nodes are the passages' rows, followed by the entities' rows.
"""

from collections.abc import Sequence

import numpy as np

from graphsvc.search.graph.linking import Link
from graphsvc.search.graph.pagerank import Edges, Ranks, personalized_pagerank
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, greatest, locate, numbered
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.segment import ABOUT, CUE_VALUES, cues
from graphsvc_core.text.tokens import terms, words


class Walk:
    def __init__(self, graph: Graph, question: Question, links: Sequence[Link]) -> None:
        self.graph = graph
        self.question = question
        self.entities = np.array([link.entity for link in links], np.intp)
        self.confidences = np.array([link.confidence for link in links])
        snapshot, tuning = graph.snapshot, graph.tuning
        self._first_entity = snapshot.passage_count
        order = np.argsort(self.entities)
        self._asked = Scored(self.entities[order], np.append(self.confidences[order], 0).astype(np.float32))
        # The relation asked for is in the words that are not part of a name.
        named = {term for link in links if link.confidence > 0.5 for term in terms(words(snapshot.name(link.entity)))}
        self.in_name = np.array([term in named for term in question.terms], bool)
        self._cues = np.zeros(CUE_VALUES, bool)
        self._cues[cues(term for term in question.terms if term not in named)] = True

        self._linked = self._best_links()
        self.matching = self.best_openings(max(tuning.seed_passages, tuning.matching))
        self.seeds, scores = (column[: tuning.seed_passages] for column in self.matching)
        shares = np.exp((scores - scores[0]) / tuning.seed_temperature)
        self._shares = shares / shares.sum()
        self._uncovered = question.bm25.weighted(1 - self._shares @ question.bm25.held(self.seeds))

    def asked(self, entities: Array) -> Array:
        """How surely the question names each."""
        return np.asarray(self._asked.scores[locate(self._asked.rows, entities)])

    def opening(self, passages: Array) -> Array:
        """How good a seed each of the sorted `passages` would be."""
        tuning, at = self.graph.tuning, locate(passages, self._linked.rows)
        scores = self.question.matching(passages, tuning.seed_cosine)
        scores[at[at >= 0]] += tuning.seed_link * self._linked.scores[at >= 0]
        return scores

    def best_openings(self, k: int) -> Scored:
        passages = self.question.pool(k, self._linked.rows)
        return Scored(passages, self.opening(passages)).best(k)

    def run(self) -> Ranks:
        graph, tuning = self.graph, self.graph.tuning
        specificity = self.confidences / np.sqrt(graph.snapshot.written[self.entities])
        share = tuning.entity_restart if len(self.entities) else 0
        seeds = np.concatenate([self.seeds, self._first_entity + self.entities])
        restart = np.concatenate([(1 - share) * self._shares, share * specificity / max(specificity.sum(), 1e-9)])
        return personalized_pagerank(self._edges, seeds, restart, tuning.damping**0.5, graph.thresholds, tuning.rounds)

    def cued(self, facts: Array) -> Array:
        """Whether the predicate of each fact shares a word with the question, as "directed by" with "director"."""
        return np.asarray(np.logical_or.reduce(self._cues.take(facts["cues"].T)))

    def cued_links(self, passages: Array, which: Array, links: Array) -> Array:
        """For each link of `passages`, 1 if a fact of its passage joins its entity by a predicate that is asked for."""
        snapshot = self.graph.snapshot
        owner, positions = snapshot.facts.spread(passages)
        facts = snapshot.facts.values.take(positions)
        cued = self.cued(facts)
        count = snapshot.entity_count
        ends = np.sort(np.concatenate([owner[cued] * count + facts[end][cued] for end in ("subject", "object")]))
        return self.graph.tuning.fact * (locate(ends, which * count + self.graph.link_entity[links]) >= 0)

    def _best_links(self) -> Scored:
        graph = self.graph
        reach = graph.with_synonyms(self.entities)
        which, links = graph.links_to(reach.entity, graph.hub_edges)
        strength = self.confidences[reach.origin[which]] * np.sqrt(reach.weight[which] * graph.link_strength[links])
        passages, which = numbered(graph.link_passage[links])
        return Scored(passages, greatest(which, strength, len(passages)))

    def _edges(self, nodes: Array) -> Edges:
        passages, entities = np.flatnonzero(nodes < self._first_entity), np.flatnonzero(nodes >= self._first_entity)
        rows = nodes[entities] - self._first_entity
        parts = [
            (passages, self._mention_edges(nodes[passages])),
            (entities, self._passage_edges(rows)),
            (entities, self._synonym_edges(rows)),
            (entities, self._fact_edges(rows)),
        ]
        return Edges(
            np.concatenate([among[edges.source] for among, edges in parts]),
            np.concatenate([edges.target for _, edges in parts]),
            np.concatenate([edges.weight for _, edges in parts]),
        )

    def _mention_edges(self, passages: Array) -> Edges:
        graph, tuning = self.graph, self.graph.tuning
        which, links = graph.snapshot.links.spread(passages)
        entities = graph.link_entity[links]
        backwards = (graph.link_kind[links] == ABOUT) | (self.asked(entities) > 0.5)
        weight = graph.link_exit[links] * np.where(backwards, tuning.backtrack, 1)
        return Edges(
            which,
            self._first_entity + entities,
            weight * (1 + tuning.fact_cue * self.cued_links(passages, which, links)),
        )

    def _passage_edges(self, entities: Array) -> Edges:
        """An entity's passages weigh 1 in all."""
        graph, question, tuning = self.graph, self.question, self.graph.tuning
        which, links = graph.links_to(entities, graph.hub_edges)
        passages = graph.link_passage[links]
        appeal = self._uncovered(passages) / question.bm25.best + tuning.seed_cosine * question.cosines.closeness(
            passages
        )
        weight = graph.link_strength[links] * np.exp(tuning.steering * appeal)
        return Edges(which, passages, weight / np.maximum(np.bincount(which, weight), 1e-12)[which])

    def _synonym_edges(self, entities: Array) -> Edges:
        synonyms = self.graph.snapshot.synonyms
        which, positions = synonyms.spread(entities)
        return Edges(
            which, self._first_entity + synonyms.values["entity"][positions], self.graph.synonym_weight[positions]
        )

    def _fact_edges(self, entities: Array) -> Edges:
        """Either way along a fact, to an entity that is a name somewhere."""
        snapshot, tuning = self.graph.snapshot, self.graph.tuning
        which, positions = snapshot.entity_facts.spread(entities, self.graph.hub_edges)
        facts = snapshot.facts.values.take(snapshot.entity_facts.values[positions])
        others = np.where(facts["subject"] == entities[which], facts["object"], facts["subject"])
        weight = (snapshot.nameness[others] > 0) * (1 + tuning.fact_cue * self.cued(facts)) / np.bincount(which)[which]
        return Edges(which, self._first_entity + others, tuning.fact * tuning.fact_share * weight)
