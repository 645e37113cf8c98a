"""The passages that chains are made of, and the links that join them."""

from dataclasses import dataclass
from typing import NamedTuple

from graphsvc import kernels
from graphsvc.search.graph.linking import Linked
from graphsvc.search.graph.meetings import Meetings
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.graph.seeds import Seeds
from graphsvc.search.graph.surroundings import best_neighbours
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, Scored, Sparse, as_rows, best_of
from graphsvc.snapshot.graph import Graph


@dataclass(frozen=True, slots=True)
class Candidates:
    """A candidate is known by its position in `passages`."""

    passages: Array
    mass: Array  # the walk's, as a share of the best passage's
    opening: Array  # how good a seed it would be

    def __len__(self) -> int:
        return len(self.passages)


class Joined(NamedTuple):
    """kernels/layouts.py has the fields of a link and of a hop."""

    links: Array  # the candidates' own
    entries: Array  # the hops from the question
    hops: Array  # from another candidate
    hop_starts: Array  # by that candidate


def choose_candidates(
    graph: Graph, question: Question, seeds: Seeds, ranks: Ranks, meetings: Meetings, tuning: Tuning
) -> Candidates:
    nodes, scores, slots = ranks.reached
    walked = Sparse(nodes, scores * (nodes < graph.net.passages), slots).best(tuning.candidates)
    met = Scored(meetings.links, meetings.strengths * (1 + meetings.apart)).best(tuning.meeting)
    sources = [
        walked.rows[walked.scores > 0],
        seeds.matching,
        best_neighbours(graph.snapshot, question, seeds.matching, tuning.neighbours),
        question.cosines.shortlist.best(tuning.nearest).rows,
        graph.net.links["passage"][met.rows],
    ]
    passages = as_rows(sorted({row for own in sources for row in own.tolist()}))
    return Candidates(passages, ranks.reached.of(passages) / best_of(walked.scores), seeds.openings.of(passages))


def join_candidates(graph: Graph, linked: Linked, passages: Array, meetings: Meetings, tuning: Tuning) -> Joined:
    asked, searched = (linked.entities, linked.confidences, linked.cues), len(graph.snapshot.searched)
    return Joined(*kernels.joining.join(graph.net, passages, searched, *asked, tuning.fact, *meetings))
