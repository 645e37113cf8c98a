"""Why a candidate was found: the links that join it to the question within its best chain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphsvc.search.graph.candidates import Candidates
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.paths import Node

_ENTRY = 0.66  # the weight of a link from the question, beside one from an earlier passage


class _Step(NamedTuple):
    """How a passage joins a chain: by `entities`, from the candidate `after` or else from the question."""

    strength: float
    after: int | None
    entities: tuple[int, ...]


class Explanation:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._opening = candidates.opening.tolist()
        self._entries: dict[int, list[_Step]] = {}
        self._bridges: dict[tuple[int, int], _Step] = {}

    def nodes_to(self, candidate: int, chain: Sequence[int]) -> list[Node]:
        """By the links of the chain or, where it has none, by the way that the walk took."""
        steps, nodes = self._steps(candidate, chain), []
        at: int | None = candidate
        while at is not None:
            nodes.append(Node("passage", int(self._candidates.passages[at])))
            nodes += [Node("entity", row) for row in dict.fromkeys(reversed(steps[at].entities))]
            at = steps[at].after
        return nodes[::-1] if len(nodes) > 1 else self.along_walk(nodes[0].row)

    def along_walk(self, node: int) -> list[Node]:
        nodes, count = [], self._candidates.walk.graph.snapshot.passage_count
        while node >= 0:
            nodes.append(Node("passage", node) if node < count else Node("entity", node - count))
            node = self._candidates.ranks.parent(node)
        return nodes[::-1]

    def _steps(self, candidate: int, chain: Sequence[int]) -> dict[int, _Step]:
        """From the member that matches the question best, each time along the strongest link, up to `candidate`."""
        left, steps = sorted(chain, key=lambda member: -self._opening[member]), dict[int, _Step]()
        while candidate not in steps:
            offers = {member: self._step(member, list(steps)) for member in (left if steps else left[:1])}
            left.remove(member := max(offers, key=lambda member: offers[member].strength))
            steps[member] = offers[member]
        return steps

    def _step(self, member: int, before: list[int]) -> _Step:
        """An entity of the question counts as far as it leads more strongly to `member` than to those before."""
        used = [entry for earlier in before for entry in self._entries_of(earlier)]
        offers = [_Step(0, None, ())]
        for entry in self._entries_of(member):
            spent = max((other.strength for other in used if other.entities[0] == entry.entities[0]), default=0)
            offers.append(entry._replace(strength=max(entry.strength - spent, 1e-3 * entry.strength)))
        return max([*offers, *(self._bridge(earlier, member) for earlier in before)], key=lambda step: step.strength)

    def _entries_of(self, member: int) -> list[_Step]:
        if member not in self._entries:
            found, entries = self._candidates, self._candidates.entries
            own = np.flatnonzero(found.owner[entries.enters] == member)
            ends = _pairs(found.walk.entities[entries.leaves[own]], found.entity[entries.enters[own]])
            strengths = (_ENTRY * found.entry_strength[own]).tolist()
            self._entries[member] = [_Step(*step) for step in zip(strengths, [None] * len(own), ends, strict=True)]
        return self._entries[member]

    def _bridge(self, earlier: int, member: int) -> _Step:
        if (earlier, member) not in self._bridges:
            found, step = self._candidates, _Step(0, None, ())
            if len(own := np.flatnonzero(found.hop_pairs == earlier * len(found) + member)):
                leaves, enters = found.hops.leaves[own], found.hops.enters[own]
                strengths = found.hop_strength[own] * (1 + 0.2 * found.cued[leaves]) + found.meeting[leaves] / 2
                at = int(strengths.argmax())
                step = _Step(float(strengths[at]), earlier, _pairs(found.entity[leaves], found.entity[enters])[at])
            self._bridges[earlier, member] = step
        return self._bridges[earlier, member]


def _pairs(first: Array, second: Array) -> list[tuple[int, int]]:
    return list(zip(first.tolist(), second.tolist(), strict=True))
