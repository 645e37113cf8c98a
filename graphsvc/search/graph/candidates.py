"""The passages that chains are made of, and the links that join them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.meetings import Meetings
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.graph.seeds import Seeds
from graphsvc.search.graph.surroundings import best_neighbours
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, best_of, distinct, greatest, locate, matching, top
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.rows import ABOUT

_MAX_WAYS = 4000  # links that hops may leave by. Only passages that are whole documents have so many


class Hops(NamedTuple):
    """Ways into the candidates. `leaves` and `enters` are the same entity or, at a `weight` below 1, synonyms.

    `enters` is a position among the candidates' links. So is `leaves`, or else among the question's entities.
    """

    leaves: Array
    enters: Array
    weight: Array
    strength: Array


@dataclass(frozen=True, slots=True)
class Candidates:
    """A candidate is known by its position in `passages`."""

    passages: Array
    mass: Array  # the walk's, as a share of the best passage's
    opening: Array  # how good a seed it would be

    def __len__(self) -> int:
        return len(self.passages)


@dataclass(frozen=True, slots=True)
class Links:
    """The candidates' links to their entities. All arrays run parallel."""

    positions: Array  # among the snapshot's links
    owner: Array  # the candidate
    entity: Array
    about: Array
    cued: Array  # by a fact whose predicate is asked for
    meeting: Array  # the strength of the best meeting at this link
    meeting_apart: Array  # the same, of two starts that no passage names together
    exit: Array  # what it offers as a way on
    entries: Hops  # from the question
    hops: Hops  # from another candidate
    hop_pairs: Array  # by hop: its cell in a table by [from, to]


def choose_candidates(
    graph: Graph, question: Question, seeds: Seeds, ranks: Ranks, meetings: Meetings, tuning: Tuning
) -> Candidates:
    among = (ranks.nodes < graph.snapshot.passage_count) & (ranks.scores > 0)
    reached = Scored(ranks.nodes[among], ranks.scores[among])
    sources = [
        reached.best(tuning.candidates).rows,
        seeds.matching,
        best_neighbours(graph.snapshot, question, seeds.matching, tuning.neighbours),
        question.cosines.shortlist.best(tuning.nearest).rows,
        graph.link_passage[meetings.links[top(meetings.strengths * (1 + meetings.apart), tuning.meeting)]],
    ]
    passages = distinct(np.concatenate(sources))
    return Candidates(passages, ranks.of(passages) / best_of(reached.scores), seeds.openings.of(passages))


def join_candidates(graph: Graph, linked: Linked, passages: Array, meetings: Meetings, tuning: Tuning) -> Links:
    owner, positions = graph.snapshot.links.spread(passages)
    entity, strength = graph.link_entity[positions], np.sqrt(graph.link_strength[positions])
    usable = np.flatnonzero(strength)

    def hops_from(entities: Array, offers: Array) -> Hops:
        reach = graph.with_synonyms(entities)
        offer, link = matching(reach.entity, entity[usable])
        leaves, enters, weight = reach.origin[offer], usable[link], np.sqrt(reach.weight[offer]).astype(np.float32)
        return Hops(leaves, enters, weight, offers[leaves] * weight * strength[enters])

    # The question's own entities are no way on: they are counted as entries.
    exit = np.sqrt(graph.link_trust[positions]) * (1 - linked.confidence_of(entity))
    ways = np.flatnonzero(promise := exit * graph.link_exit[positions])
    if len(ways) > _MAX_WAYS:
        ways = ways[top(promise[ways], _MAX_WAYS)]
    leaves, enters, *rest = hops_from(entity[ways], exit[ways])
    elsewhere = np.flatnonzero(owner[ways[leaves]] != owner[enters])
    hops = Hops(*(column[elsewhere] for column in (ways[leaves], enters, *rest)))

    at = locate(positions, meetings.links)
    return Links(
        positions,
        owner,
        entity,
        about=graph.link_kind[positions] == ABOUT,
        cued=tuning.fact * linked.cued_links(graph, passages, owner, positions),
        meeting=greatest(at[at >= 0], meetings.strengths[at >= 0], len(positions)),
        meeting_apart=greatest(at[at >= 0], (meetings.strengths * meetings.apart)[at >= 0], len(positions)),
        exit=exit,
        entries=hops_from(linked.entities, linked.confidences),
        hops=hops,
        hop_pairs=owner[hops.leaves] * len(passages) + owner[hops.enters],
    )
