"""The walk: PageRank over passages and entities, seeded from the question and steered by what it still asks.

Nodes are the passages' rows, followed by the entities' rows. kernels/walking.py has the edges' weights.
"""

import numpy as np

from graphsvc import kernels
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.pagerank import Edges, Ranks, personalized_pagerank
from graphsvc.search.graph.seeds import Seeds
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph


def walk(graph: Graph, question: Question, linked: Linked, seeds: Seeds, tuning: Tuning) -> Ranks:
    net, bm25, cosines = graph.net, question.bm25, question.cosines
    uncovered = bm25.weighted(1 - seeds.shares @ bm25.held(seeds.passages))
    by_words, by_cosine = tuning.steering / bm25.best, tuning.steering * tuning.seed_cosine / cosines.best
    asked = linked.entities, linked.confidences, linked.cues
    weights = tuning.backtrack, tuning.fact * tuning.fact_cue, tuning.fact * tuning.fact_share, tuning.fact_cue

    def edges_from(nodes: Array) -> Edges:
        passages, strengths, starts = kernels.walking.ways_in(net, nodes)
        # A passage appeals as far as it matches what the seeds leave open.
        steering = kernels.scans.mixed(uncovered(passages), by_words, cosines.of(passages), by_cosine)
        return Edges(*kernels.walking.edges(net, nodes, passages, strengths, starts, steering, *asked, *weights))

    specificity = linked.confidences / np.sqrt(graph.snapshot.written[linked.entities])
    share = tuning.entity_restart if len(linked.entities) else 0
    return personalized_pagerank(
        edges_from,
        np.concatenate([seeds.passages, net.passages + linked.entities]),
        np.concatenate([(1 - share) * seeds.shares, specificity * (share / max(sum(specificity.tolist()), 1e-9))]),
        tuning.damping**0.5,
        graph.push_costs,
        tuning.threshold,
        tuning.rounds,
    )
