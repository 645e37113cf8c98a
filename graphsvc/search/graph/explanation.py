"""Why a candidate was found: the links that join it to the question within its best chain."""

from graphsvc import kernels
from graphsvc.search.graph.candidates import Candidates, Joined
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.graph import Graph


def nodes_to(
    candidate: int, chain: Array, graph: Graph, linked: Linked, candidates: Candidates, joined: Joined
) -> list[int]:
    """As `Paths` takes them. `chain` has the members of the candidate's best one."""
    among = candidates.passages, candidates.opening, linked.entities
    return list(kernels.paths.nodes_to(candidate, chain, *among, *joined, graph.net.passages).tolist())


def along_walk(ranks: Ranks, node: int) -> list[int]:
    nodes = []
    while node >= 0:
        nodes.append(node)
        node = ranks.parent(node)
    return nodes[::-1]


def remark(question: Question, linked: Linked) -> str | None:
    """What the user should know of how the question was understood."""
    if mended := [f"{a!r} as {b!r}" for a, b in zip(question.typed, question.words, strict=True) if a != b]:
        return f"The search read {' and '.join(mended)}, because no passage has the spelling in the question."
    if not len(linked.entities):
        return "The question names no known entity, so the walk began at the passages that match it best."
    return None
