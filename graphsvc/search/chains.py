"""Chains: short sequences of the walk's best passages that cover the question together, found by beam search."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc.search.arrays import Array, distinct, top
from graphsvc.search.pagerank import Ranks
from graphsvc.search.question import best_of
from graphsvc.search.snapshot.segment import ABOUT
from graphsvc.search.walk import Walk


class Step(NamedTuple):
    """How a passage joins a chain: from the entity `leaves` to `enters`, which is the same or a synonym.

    `after` is the place in the chain of the passage that holds `leaves`, or `None` if the question names it.
    """

    after: int | None
    leaves: int
    enters: int


@dataclass(frozen=True, slots=True)
class _Chain:
    members: tuple[int, ...]  # positions among the candidates
    score: float


class Chains:
    """Ranks the candidates. `scores` blend each one's share of all chains' weight with its PageRank: at most 1."""

    def __init__(self, walk: Walk, ranks: Ranks, at_least: int) -> None:
        graph, tuning = walk.graph, walk.graph.tuning
        self._walk = walk
        mass = ranks.scores[: graph.snapshot.passage_count]
        reached = np.flatnonzero(mass)
        reached = reached[top(mass[reached], tuning.candidates)]
        self.passages = distinct(
            np.concatenate(
                [reached, walk.seeds if at_least <= len(walk.seeds) else graph.snapshot.best(walk.opening, at_least)]
            )
        )
        self._owner, links = graph.snapshot.links.spread(self.passages)
        self._bounds = self._owner.searchsorted(np.arange(len(self.passages) + 1)).tolist()
        self._entity, self._strength = graph.link_entity[links], np.sqrt(graph.link_strength[links])
        self._terms = walk.question.term_scores(self.passages)
        if walk.in_name.any():
            self._terms *= np.where(walk.in_name, 1, tuning.plain_terms)
        self._documents = graph.snapshot.segment.passages.document[self.passages]
        self._closeness = walk.question.closeness[self.passages]
        visited = np.sqrt(mass[self.passages] / best_of(mass))
        self._step_base = tuning.step_cosine * self._closeness + tuning.step_walk * visited - tuning.step_cost
        self._scratch = np.zeros(graph.snapshot.entity_count, np.float32)
        # What each candidate offers as a way on. The question's own entities are counted in `_asked` instead.
        self._exit = np.sqrt(graph.link_trust[links]) * (1 - walk.asked[self._entity])
        self._exit *= np.where(
            graph.link_kind[links] == ABOUT,
            tuning.step_subject,
            1 + tuning.step_cue * walk.cued_links(self.passages, self._owner, links),
        )
        self._bridges: dict[int, Array] = {}
        self._steps: dict[tuple[int, ...], Step | None] = {}
        asked = [
            self._reach(walk.entities[at : at + 1], walk.confidences[at : at + 1]) for at in range(len(walk.entities))
        ]
        self._asked = np.array([np.zeros(len(self.passages)), *asked]).T  # [candidate, 1 + entity of the question]
        chained, self._best = self._search()
        self.scores = (1 - tuning.walk_share) * chained + tuning.walk_share * visited**2

    def explain(self, candidate: int) -> list[tuple[int, Step | None]]:
        """The passages of the candidate's best chain, up to itself, each with the link that brought it in."""
        members = self._best[candidate]
        for at, member in enumerate(members):
            if members[: at + 1] not in self._steps:
                self._steps[members[: at + 1]] = self._step(members[:at], member)
        return [(int(self.passages[member]), self._steps[members[: at + 1]]) for at, member in enumerate(members)]

    def _search(self) -> tuple[Array, list[tuple[int, ...]]]:
        tuning, count = self._walk.graph.tuning, len(self.passages)
        beam, prefixes, tables = [_Chain((), 0.0)], [], []
        for _ in range(min(tuning.length, count)):
            table = np.array([chain.score + self._gains(chain.members) for chain in beam])
            prefixes += [chain.members for chain in beam]
            tables.append(table)
            longer: dict[frozenset[int], _Chain] = {}
            for flat in top(table.ravel(), tuning.beam * tuning.length).tolist():
                members = (*beam[flat // count].members, flat % count)
                if np.isfinite(table.flat[flat]):
                    longer.setdefault(frozenset(members), _Chain(members, float(table.flat[flat])))
            beam = list(longer.values())[: tuning.beam]

        table = np.concatenate(tables)  # [prefix, the candidate that ends the chain]
        weights = np.exp((table - table.max()) / tuning.temperature)
        ending = weights * np.array([tuning.decay ** len(prefix) for prefix in prefixes])[:, None]
        scores, strongest = ending.sum(axis=0), ending.max(axis=0)
        best = [(*prefixes[row], candidate) for candidate, row in enumerate(ending.argmax(axis=0).tolist())]
        for prefix, total, peak in zip(prefixes, weights.sum(axis=1), weights.max(axis=1), strict=True):
            for at, member in enumerate(prefix):
                scores[member] += total * tuning.decay**at
                if peak * tuning.decay**at > strongest[member]:
                    strongest[member], best[member] = peak * tuning.decay**at, prefix[: at + 1]
        return scores / weights.sum(), best

    def _gains(self, members: tuple[int, ...]) -> Array:
        """What each candidate would add to a chain."""
        tuning = self._walk.graph.tuning
        if not members:
            match = self._terms.sum(axis=1) + tuning.first_cosine * self._closeness
            return np.asarray(match + tuning.first_link * self._asked.max(axis=1))
        held = list(members)
        uncovered = np.maximum(self._terms - tuning.covered * self._terms[held].max(axis=0), 0).sum(axis=1)
        bridge = np.max([self._bridge(member) for member in members], axis=0)
        link = np.maximum(tuning.step_bridge * bridge, tuning.step_link * self._unused(held).max(axis=1))
        gains: Array = tuning.step_terms * uncovered + link + self._step_base
        gains -= tuning.step_same_document * (self._documents == self._documents[held, None]).any(axis=0)
        gains[held] = -np.inf
        return gains

    def _unused(self, held: list[int]) -> Array:
        """How much more strongly each entity of the question leads to each candidate than to the chain."""
        unused: Array = np.maximum(self._asked - self._asked[held].max(axis=0, initial=0), 0)
        return unused

    def _bridge(self, member: int) -> Array:
        if member not in self._bridges:
            own = self._links_of(member)
            self._bridges[member] = self._reach(self._entity[own], self._exit[own])
        return self._bridges[member]

    def _links_of(self, candidate: int) -> slice:
        return slice(self._bounds[candidate], self._bounds[candidate + 1])

    def _reach(self, entities: Array, weights: Array) -> Array:
        """The strongest link from any of `entities`, or a synonym, to each candidate."""
        reach = self._walk.graph.with_synonyms(entities)
        np.maximum.at(self._scratch, reach.entity, (weights[reach.origin] * np.sqrt(reach.weight)).astype(np.float32))
        best = np.zeros(len(self.passages), np.float32)
        np.maximum.at(best, self._owner, self._scratch[self._entity] * self._strength)
        self._scratch[reach.entity] = 0
        return best

    def _step(self, before: tuple[int, ...], member: int) -> Step | None:
        walk, tuning = self._walk, self._walk.graph.tuning
        unused = self._unused(list(before))[member]
        bridges = [tuning.step_bridge * self._bridge(earlier)[member] for earlier in before]
        after: int | None
        if max(bridges, default=0) > tuning.step_link * unused.max():
            after = int(np.argmax(bridges))
            own = self._links_of(before[after])
            entities, weights = self._entity[own], self._exit[own]
        elif self._asked[member].any():
            at = int((unused if unused.any() else self._asked[member]).argmax()) - 1
            after, entities, weights = None, walk.entities[at : at + 1], np.ones(1, np.float32)
        else:
            return None
        reach = walk.graph.with_synonyms(entities)
        own = self._links_of(member)
        offered = (weights[reach.origin] * np.sqrt(reach.weight))[:, None] * self._strength[own]
        at = int((offered * (reach.entity[:, None] == self._entity[own])).max(axis=1).argmax())
        return Step(after, int(entities[reach.origin[at]]), int(reach.entity[at]))
