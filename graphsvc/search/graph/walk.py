"""The walk: PageRank over passages and entities, seeded from the question and steered by what it still asks.

Nodes are the passages' rows, followed by the entities' rows. kernels/walking.py has the edges' weights.
"""

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.graph.pagerank import Edges, Ranks, personalized_pagerank
from graphsvc.search.graph.seeds import Seeds
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.linking import Linked
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph


def walk(graph: Graph, matcher: Matcher, linked: Linked, seeds: Seeds, tuning: Tuning) -> Ranks:
    net = graph.net
    bm25 = matcher.bm25
    cosines = matcher.cosines
    # The walk prefers passages that match the terms which the seeds leave open.
    open_shares = 1 - seeds.shares @ bm25.held(seeds.passages)
    open_bm25 = bm25.weighted(open_shares)
    bm25_weight = tuning.steering / bm25.best
    cosine_weight = tuning.steering * tuning.seed_cosine / cosines.best

    def edges_from(nodes: Array) -> Edges:
        passages, strengths, starts = kernels.walking.ways_in(net, nodes)
        steering = kernels.scans.mixed(open_bm25(passages), bm25_weight, cosines.of(passages), cosine_weight)
        edges = kernels.walking.edges(
            net,
            nodes,
            passages,
            strengths,
            starts,
            steering,
            linked.entities,
            linked.confidences,
            linked.cues,
            tuning.backtrack,
            tuning.fact * tuning.fact_cue,
            tuning.fact * tuning.fact_share,
            tuning.fact_cue,
        )
        return Edges(*edges)

    # The restarts are shared between the seed passages and the question's entities, of which rare ones get more.
    entity_share = tuning.entity_restart if len(linked.entities) else 0
    specificity = linked.confidences / np.sqrt(graph.snapshot.written[linked.entities])
    entity_restarts = specificity * (entity_share / max(sum(specificity.tolist()), 1e-9))
    return personalized_pagerank(
        edges_from,
        seeds=np.concatenate([seeds.passages, net.passages + linked.entities]),
        restart=np.concatenate([(1 - entity_share) * seeds.shares, entity_restarts]),
        damping=tuning.damping**0.5,
        costs=graph.push_costs,
        threshold=tuning.threshold,
        rounds=tuning.rounds,
    )
