"""The passages that chains are made of, and the links that join them."""

from typing import NamedTuple

import numpy as np

from graphsvc.search.graph.meetings import find_meetings
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.graph.walk import Walk
from graphsvc.snapshot.arrays import Array, Scored, best_of, distinct, greatest, locate, matching, top
from graphsvc.snapshot.segment import ABOUT

_MAX_WAYS = 4000  # links that hops may leave by. Only passages that are whole documents have so many


class Hops(NamedTuple):
    """Ways into the candidates. `leaves` and `enters` are the same entity or, at a `weight` below 1, synonyms.

    `enters` is a position among the candidates' links. So is `leaves`, or else among the question's entities.
    """

    leaves: Array
    enters: Array
    weight: Array


class Candidates:
    """A candidate is known by its position in `passages`. `owner`, `entity` and the like run parallel to `links`."""

    def __init__(self, walk: Walk, ranks: Ranks) -> None:
        graph, question, tuning = walk.graph, walk.question, walk.graph.tuning
        self.walk, self.ranks = walk, ranks
        among = (ranks.nodes < graph.snapshot.passage_count) & (ranks.scores > 0)
        reached = Scored(ranks.nodes[among], ranks.scores[among])
        meetings = find_meetings(walk)
        sources = [
            reached.best(tuning.candidates).rows,
            walk.matching.rows[: tuning.matching],
            question.cosines.leaders.best(tuning.nearest).rows,
            graph.link_passage[meetings.links[top(meetings.strengths * (1 + meetings.apart), tuning.meeting)]],
        ]
        self.passages = distinct(np.concatenate(sources))
        self.mass = ranks.of(self.passages) / best_of(reached.scores)
        self.opening = walk.opening(self.passages)
        self.owner, self.links = graph.snapshot.links.spread(self.passages)
        self.entity = graph.link_entity[self.links]
        self.about = graph.link_kind[self.links] == ABOUT
        self.strength = np.sqrt(graph.link_strength[self.links])
        self.cued = walk.cued_links(self.passages, self.owner, self.links)
        at = locate(self.links, meetings.links)
        self.meeting, self.meeting_apart = (
            greatest(at[at >= 0], strengths[at >= 0], len(self.links))
            for strengths in (meetings.strengths, meetings.strengths * meetings.apart)
        )

        self.entries = leaves, enters, weight = self._hops(walk.entities)
        self.entry_strength = walk.confidences[leaves] * weight * self.strength[enters]
        # What each link offers as a way on. The question's own entities are counted in `entries` instead.
        self.exit = np.sqrt(graph.link_trust[self.links]) * (1 - walk.asked(self.entity))
        ways = np.flatnonzero(promise := self.exit * graph.link_exit[self.links])
        if len(ways) > _MAX_WAYS:
            ways = ways[top(promise[ways], _MAX_WAYS)]
        leaves, enters, weight = self._hops(self.entity[ways])
        elsewhere = np.flatnonzero(self.owner[ways[leaves]] != self.owner[enters])
        self.hops = leaves, enters, weight = Hops(ways[leaves[elsewhere]], enters[elsewhere], weight[elsewhere])
        self.hop_strength = self.exit[leaves] * weight * self.strength[enters]
        self.hop_pairs = self.owner[leaves] * len(self) + self.owner[enters]  # cells of a table by [from, to]

    def __len__(self) -> int:
        return len(self.passages)

    def _hops(self, entities: Array) -> Hops:
        reach = self.walk.graph.with_synonyms(entities)
        usable = np.flatnonzero(self.strength)
        offer, link = matching(reach.entity, self.entity[usable])
        return Hops(reach.origin[offer], usable[link], np.sqrt(reach.weight[offer]).astype(np.float32))
