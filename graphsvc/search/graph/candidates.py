"""The candidates: about 70 passages that the ranker chooses among, and the links that join them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.search.graph.dated import best_by_date
from graphsvc.search.graph.meetings import Meetings, find_meetings
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.graph.seeds import Openings, Seeds, choose_seeds
from graphsvc.search.graph.surroundings import best_neighbours
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.graph.walk import walk
from graphsvc.search.query.linking import Linked
from graphsvc.search.query.reading import Query
from graphsvc.search.query.scope import best_in_scope
from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import Array, Scored, Sparse, as_rows, best_of
from graphsvc.snapshot.graph import Graph


class Joins(NamedTuple):
    """How the candidates are joined. kernels/layouts.py has the fields of a CANDIDATE_LINK and of a HOP."""

    links: Array  # those of all candidates
    entries: Array  # the hops from the question's entities
    hops: Array  # those, and then the hops from each candidate to the others
    hop_starts: Array  # by the candidate that they leave


@dataclass(frozen=True, slots=True)
class Candidates:
    """A candidate is known by its position in `passages`."""

    passages: Array  # their rows in the snapshot, sorted
    masses: Array  # by candidate: its PageRank, as a share of the best passage's
    openings: Openings  # how good a seed any passage is
    opening_scores: Array  # that, by candidate
    joins: Joins
    ranks: Ranks  # all that the walk reached

    def __len__(self) -> int:
        return len(self.passages)


def find_candidates(graph: Graph, query: Query, tuning: Tuning) -> Candidates:
    """Seed a walk from the question, and gather its best passages and those that match the question directly."""
    matcher = query.mended
    linked = query.linked
    with stage("seed"):
        seeds = choose_seeds(graph, matcher, linked, tuning)
    with stage("walk"):
        ranks = walk(graph, matcher, linked, seeds, tuning)
        walked = _best_passages(graph, ranks, tuning.candidates)
        meetings = find_meetings(graph, matcher, linked, tuning)
        passages = _gathered(graph, query, seeds, walked, meetings, tuning)
        joins = _joined(graph, linked, passages, meetings, tuning)
    masses = ranks.reached.of(passages) / best_of(walked.scores)
    return Candidates(passages, masses, seeds.openings, seeds.openings.of(passages), joins, ranks)


def _best_passages(graph: Graph, ranks: Ranks, k: int) -> Scored:
    """Return the `k` passages at which the walk has left the most. If it reached fewer, the rest score 0."""
    nodes, scores, slots = ranks.reached
    are_passages = nodes < graph.net.passages
    return Sparse(nodes, scores * are_passages, slots).best(k)


def _gathered(graph: Graph, query: Query, seeds: Seeds, walked: Scored, meetings: Meetings, tuning: Tuning) -> Array:
    """Return the sorted passages from all the sources of candidates."""
    matcher = query.mended
    best_meetings = Scored(meetings.links, meetings.strengths * (1 + meetings.are_apart)).best(tuning.meeting)
    sources = [
        walked.rows[walked.scores > 0],
        seeds.matching,
        best_neighbours(graph.snapshot, matcher, seeds.matching, tuning.neighbours),
        matcher.cosines.shortlist.best(tuning.nearest).rows,
        graph.net.links["passage"][best_meetings.rows],
        best_by_date(graph.snapshot, query, seeds.openings),
    ]
    if query.scope and query.subject:
        sources.append(best_in_scope(graph.snapshot, query.scope, query.subject, tuning.in_scope))
    return as_rows(sorted(set(np.concatenate(sources).tolist())))


def _joined(graph: Graph, linked: Linked, passages: Array, meetings: Meetings, tuning: Tuning) -> Joins:
    searched = len(graph.snapshot.searched)
    joins = kernels.joining.join(
        graph.net, passages, searched, linked.entities, linked.confidences, linked.cues, tuning.fact, *meetings
    )
    return Joins(*joins)
