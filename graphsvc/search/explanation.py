"""The last step of a graph search: giving each ranked passage the path by which it was found."""

from graphsvc import kernels
from graphsvc.results import NO_ENTITY, Hit
from graphsvc.search.graph.candidates import Candidates
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.ranking import Ranking
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.paths import Paths


def explain(graph: Graph, query: Query, candidates: Candidates, ranking: Ranking) -> list[Hit]:
    """Return the hits. A path follows a reference; or else the passage's best chain; or else the walk."""
    paths = Paths(graph, query.linked.cues)
    positions = {passage: position for position, passage in enumerate(candidates.passages.tolist())}
    hits = []
    for passage, score in zip(ranking.passages.tolist(), ranking.scores.tolist(), strict=True):
        nodes = []
        if passage in ranking.referrers:
            nodes = [ranking.referrers[passage], passage]
        elif passage in positions:
            candidate = positions[passage]
            nodes = _along_chain(graph, query, candidates, candidate, ranking.chains[candidate])
        if len(nodes) < 2:
            nodes = _along_walk(candidates.ranks, passage)
        hits.append(graph.snapshot.hit(passage, score, paths.along(nodes)))
    return hits


def remark_on(query: Query) -> str | None:
    """Return what the user should know of how the question was understood."""
    if corrections := [f"{typed!r} as {mended!r}" for typed, mended in query.corrections]:
        return f"The search read {' and '.join(corrections)}, because no passage has the spelling in the question."
    if not len(query.linked.entities):
        return NO_ENTITY
    return None


def _along_chain(graph: Graph, query: Query, candidates: Candidates, candidate: int, chain: Array) -> list[int]:
    """Return the nodes that join a candidate to the question, through the other members of its chain."""
    nodes = kernels.paths.nodes_to(
        candidate,
        chain,
        candidates.passages,
        candidates.opening_scores,
        query.linked.entities,
        *candidates.joins,
        graph.net.passages,
    )
    return list(nodes.tolist())


def _along_walk(ranks: Ranks, node: int) -> list[int]:
    """Return the nodes by which the walk came from a seed to this one."""
    nodes = []
    while node >= 0:
        nodes.append(node)
        node = ranks.parent(node)
    return nodes[::-1]
