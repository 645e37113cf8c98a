"""Why a candidate was found: the links that join it to the question within its best chain."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from graphsvc.search.graph.candidates import Candidates, Links
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.paths import Node

_ENTRY = 0.66  # the weight of a link from the question, beside one from an earlier passage


class _Step(NamedTuple):
    """How a passage joins a chain: by `entities`, from the candidate `after` or else from the question."""

    strength: float
    after: int | None
    entities: tuple[int, ...]


_NO_STEP = _Step(0, None, ())


def explainer(linked: Linked, candidates: Candidates, links: Links) -> Callable[[int, Sequence[int]], list[Node]]:
    """Gives the nodes that lead to a candidate within a chain. The hits of one search share most of their steps."""
    opening, passages = candidates.opening.tolist(), candidates.passages.tolist()
    entries, bridge = cache(partial(_entries, linked, links)), cache(partial(_bridge, links, len(candidates)))

    def step_to(member: int, before: list[int]) -> _Step:
        """An entity of the question counts as far as it leads more strongly to `member` than to those before."""
        used, offers = [entry for earlier in before for entry in entries(earlier)], [_NO_STEP]
        for entry in entries(member):
            spent = max((other.strength for other in used if other.entities[0] == entry.entities[0]), default=0)
            offers.append(entry._replace(strength=max(entry.strength - spent, 1e-3 * entry.strength)))
        return max([*offers, *(bridge(earlier, member) for earlier in before)], key=lambda step: step.strength)

    def nodes_to(candidate: int, chain: Sequence[int]) -> list[Node]:
        """From the member that matches the question best, each time along the strongest link."""
        left, steps = sorted(chain, key=lambda member: -opening[member]), dict[int, _Step]()
        while candidate not in steps:
            offers = {member: step_to(member, list(steps)) for member in (left if steps else left[:1])}
            left.remove(member := max(offers, key=lambda member: offers[member].strength))
            steps[member] = offers[member]
        nodes = []
        at: int | None = candidate
        while at is not None:
            nodes.append(Node("passage", passages[at]))
            nodes += [Node("entity", row) for row in dict.fromkeys(reversed(steps[at].entities))]
            at = steps[at].after
        return nodes[::-1]

    return nodes_to


def along_walk(snapshot: Snapshot, ranks: Ranks, node: int) -> list[Node]:
    nodes, count = [], snapshot.passage_count
    while node >= 0:
        nodes.append(Node("passage", node) if node < count else Node("entity", node - count))
        node = ranks.parent(node)
    return nodes[::-1]


def remark(question: Question, linked: Linked) -> str | None:
    """What the user should know of how the question was understood."""
    if mended := [f"{a!r} as {b!r}" for a, b in zip(question.typed, question.words, strict=True) if a != b]:
        return f"The search read {' and '.join(mended)}, because no passage has the spelling in the question."
    if not len(linked.entities):
        return "The question names no known entity, so the walk began at the passages that match it best."
    return None


def _entries(linked: Linked, links: Links, member: int) -> list[_Step]:
    own = np.flatnonzero(links.owner[links.entries.enters] == member)
    ends = _pairs(linked.entities[links.entries.leaves[own]], links.entity[links.entries.enters[own]])
    strengths = (_ENTRY * links.entries.strength[own]).tolist()
    return [_Step(strength, None, pair) for strength, pair in zip(strengths, ends, strict=True)]


def _bridge(links: Links, count: int, earlier: int, member: int) -> _Step:
    if not len(own := np.flatnonzero(links.hop_pairs == earlier * count + member)):
        return _NO_STEP
    leaves, enters = links.hops.leaves[own], links.hops.enters[own]
    strengths = links.hops.strength[own] * (1 + 0.2 * links.cued[leaves]) + links.meeting[leaves] / 2
    at = int(strengths.argmax())
    return _Step(float(strengths[at]), earlier, _pairs(links.entity[leaves], links.entity[enters])[at])


def _pairs(first: Array, second: Array) -> list[tuple[int, int]]:
    return list(zip(first.tolist(), second.tolist(), strict=True))
