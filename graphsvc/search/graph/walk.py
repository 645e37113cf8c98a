"""The walk: PageRank over passages and entities, seeded from the question and steered by what it still asks.

Nodes are the passages' rows, followed by the entities' rows.
"""

from collections.abc import Callable

import numpy as np

from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.pagerank import Edges, Ranks, personalized_pagerank
from graphsvc.search.graph.seeds import Seeds
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.rows import ABOUT


def walk(graph: Graph, question: Question, linked: Linked, seeds: Seeds, tuning: Tuning) -> Ranks:
    first_entity, bm25 = graph.snapshot.passage_count, question.bm25
    uncovered = bm25.weighted(1 - seeds.shares @ bm25.held(seeds.passages))

    def appeal(passages: Array) -> Array:
        """How well they match what the seeds leave open."""
        return uncovered(passages) / bm25.best + tuning.seed_cosine * question.cosines.closeness(passages)

    def edges_from(nodes: Array) -> Edges:
        passages, entities = np.flatnonzero(nodes < first_entity), np.flatnonzero(nodes >= first_entity)
        rows = nodes[entities] - first_entity
        parts = [
            (passages, _mention_edges(graph, linked, nodes[passages], tuning), first_entity),
            (entities, _passage_edges(graph, appeal, rows, tuning), 0),
            (entities, _synonym_edges(graph, rows), first_entity),
            (entities, _fact_edges(graph, linked, rows, tuning), first_entity),
        ]
        return Edges(
            np.concatenate([among[edges.source] for among, edges, _ in parts]),
            np.concatenate([first + edges.target for _, edges, first in parts]),
            np.concatenate([edges.weight for _, edges, _ in parts]),
        )

    specificity = linked.confidences / np.sqrt(graph.snapshot.written[linked.entities])
    share = tuning.entity_restart if len(linked.entities) else 0
    return personalized_pagerank(
        edges_from,
        np.concatenate([seeds.passages, first_entity + linked.entities]),
        np.concatenate([(1 - share) * seeds.shares, share * specificity / max(specificity.sum(), 1e-9)]),
        tuning.damping**0.5,
        lambda nodes: tuning.threshold * graph.push_costs[nodes],
        tuning.rounds,
    )


def _mention_edges(graph: Graph, linked: Linked, passages: Array, tuning: Tuning) -> Edges:
    which, links = graph.snapshot.links.spread(passages)
    entities = graph.link_entity[links]
    backwards = (graph.link_kind[links] == ABOUT) | (linked.confidence_of(entities) > 0.5)
    weight = graph.link_exit[links] * np.where(backwards, tuning.backtrack, 1)
    cued = tuning.fact * linked.cued_links(graph, passages, which, links)
    return Edges(which, entities, weight * (1 + tuning.fact_cue * cued))


def _passage_edges(graph: Graph, appeal: Callable[[Array], Array], entities: Array, tuning: Tuning) -> Edges:
    """An entity's passages weigh 1 in all."""
    which, links = graph.links_to(entities, graph.hub_edges)
    passages = graph.link_passage[links]
    weight = graph.link_strength[links] * np.exp(tuning.steering * appeal(passages))
    return Edges(which, passages, weight / np.maximum(np.bincount(which, weight), 1e-12)[which])


def _synonym_edges(graph: Graph, entities: Array) -> Edges:
    which, positions = graph.snapshot.synonyms.spread(entities)
    return Edges(which, graph.snapshot.synonyms.values["entity"][positions], graph.synonym_weight[positions])


def _fact_edges(graph: Graph, linked: Linked, entities: Array, tuning: Tuning) -> Edges:
    """Either way along a fact, to an entity that is a name somewhere."""
    snapshot = graph.snapshot
    which, positions = snapshot.entity_facts.spread(entities, graph.hub_edges)
    facts = snapshot.facts.values.take(snapshot.entity_facts.values[positions])
    others = np.where(facts["subject"] == entities[which], facts["object"], facts["subject"])
    weight = (snapshot.nameness[others] > 0) * (1 + tuning.fact_cue * linked.cued(facts)) / np.bincount(which)[which]
    return Edges(which, others, tuning.fact * tuning.fact_share * weight)
