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


class _Offer(NamedTuple):
    """Ways on: each from an entity, to itself or to a synonym."""

    leaves: Array
    enters: Array
    weight: Array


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
        self._offers: dict[int, _Offer] = {}
        self._asked_offers = [
            self._offer(*pair) for pair in zip(walk.entities[:, None], walk.confidences[:, None], strict=True)
        ]
        asked = map(self._strongest, self._asked_offers)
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
            table = np.array([[chain.score] for chain in beam]) + self._gains(
                np.array([c.members for c in beam], np.intp)
            )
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

    def _gains(self, held: Array) -> Array:
        """What each candidate would add to each of some chains, whose members are the rows of `held`."""
        tuning = self._walk.graph.tuning
        if not held.size:
            match = self._terms.sum(axis=1) + tuning.first_cosine * self._closeness
            return np.asarray(match + tuning.first_link * self._asked.max(axis=1))[None]
        covered = tuning.covered * self._terms[held].max(axis=1)
        uncovered = np.maximum(self._terms - covered[:, None], 0).sum(axis=2)
        bridge = np.array([[self._bridge(member) for member in members] for members in held.tolist()]).max(axis=1)
        # How much more strongly an entity of the question leads to each candidate than to the chain.
        unused = (self._asked - self._asked[held].max(axis=1)[:, None]).max(axis=2)
        link = np.maximum(tuning.step_bridge * bridge, tuning.step_link * unused)
        gains: Array = tuning.step_terms * uncovered + link + self._step_base
        gains -= tuning.step_same_document * (self._documents == self._documents[held][..., None]).any(axis=1)
        gains[np.arange(len(held))[:, None], held] = -np.inf
        return gains

    def _bridge(self, member: int) -> Array:
        if member not in self._bridges:
            self._bridges[member] = self._strongest(self._ways_on(member))
        return self._bridges[member]

    def _ways_on(self, member: int) -> _Offer:
        if member not in self._offers:
            own = self._links_of(member)
            self._offers[member] = self._offer(self._entity[own], self._exit[own])
        return self._offers[member]

    def _links_of(self, candidate: int) -> slice:
        return slice(self._bounds[candidate], self._bounds[candidate + 1])

    def _offer(self, entities: Array, weights: Array) -> _Offer:
        reach = self._walk.graph.with_synonyms(entities)
        return _Offer(entities[reach.origin], reach.entity, weights[reach.origin] * np.sqrt(reach.weight))

    def _strongest(self, offer: _Offer) -> Array:
        """The strongest link from any entity of `offer` to each candidate."""
        np.maximum.at(self._scratch, offer.enters, offer.weight.astype(np.float32))
        best = np.zeros(len(self.passages), np.float32)
        np.maximum.at(best, self._owner, self._scratch[self._entity] * self._strength)
        self._scratch[offer.enters] = 0
        return best

    def _step(self, before: tuple[int, ...], member: int) -> Step | None:
        tuning, asked = self._walk.graph.tuning, self._asked[member].tolist()
        used = [max(column) for column in zip(*(self._asked[earlier].tolist() for earlier in before), strict=True)]
        unused = [max(own - held, 0) for own, held in zip(asked, used or [0] * len(asked), strict=True)]
        bridges = [tuning.step_bridge * self._bridge(earlier)[member] for earlier in before]
        after: int | None
        if max(bridges, default=0) > tuning.step_link * max(unused):
            after = bridges.index(max(bridges))
            offer = self._ways_on(before[after])
        elif any(asked):
            strengths = unused if any(unused) else asked
            after, offer = None, self._asked_offers[strengths.index(max(strengths)) - 1]
        else:
            return None
        own = self._links_of(member)
        offered = offer.weight[:, None] * self._strength[own] * (offer.enters[:, None] == self._entity[own])
        at = offered.argmax() // offered.shape[1]
        return Step(after, int(offer.leaves[at]), int(offer.enters[at]))
