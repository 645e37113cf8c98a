"""The order of a graph search's results. Every score is decided here, in the steps of `rank`."""

from dataclasses import dataclass

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.search.graph.candidates import Candidates
from graphsvc.search.graph.seeds import Openings
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.chains import Chains
from graphsvc.search.ranker.copies import with_copies_last
from graphsvc.search.ranker.lineage import by_lineage
from graphsvc.search.ranker.short_names import named_documents
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, Scored
from graphsvc.snapshot.graph import Graph

_DISPLACED = 0.9  # what is left of the best score when a more exact passage takes the first place


@dataclass(frozen=True, slots=True)
class Ranking:
    passages: Array  # the best first
    scores: Array
    chains: Array  # by [candidate, step]: the members of its heaviest chain, padded with -1
    referrers: dict[int, int]  # for a passage that a reference led to, the one that it led from


def rank(
    graph: Graph, query: Query, candidates: Candidates, signals: Signals, chains: Chains, tuning: Tuning, k: int
) -> Ranking:
    """Return the best `k` passages.

    The trained network has scored the candidates in `chains`, and five fixed steps adjust that.
    """
    snapshot = graph.snapshot
    named = named_documents(graph, query.linked)

    scores = _with_walk_and_meetings(chains.scores, signals, tuning)
    scores = _with_more_exact_first(scores, signals)
    are_asked_for = (signals.alone[:, names.IN_SCOPE] == 1) | (signals.alone[:, names.FIELDS] > 0)
    scores = with_copies_last(snapshot, candidates.passages, scores, are_asked_for)
    scores = _with_named_first(scores, snapshot.openings[candidates.passages], named)
    ordered = Scored(candidates.passages, scores).best(len(scores))
    ordered, referrers = by_lineage(snapshot, query, ordered, named, candidates.openings)

    passages, scores = _exactly(k, ordered, candidates.openings)
    return Ranking(passages, scores, chains.heaviest, referrers)


def _with_walk_and_meetings(scores: Array, signals: Signals, tuning: Tuning) -> Array:
    """Add a little of the walk's mass; and much where two hubs meet that the question names and no passage joins."""
    walk = signals.alone[:, names.WALK]
    meeting = signals.alone[:, names.MEETING_APART]
    nearness = signals.alone[:, names.NEAR_BEST_MEETING_APART]
    all_are_hubs = signals.alone[0, names.ALL_ARE_HUBS]
    meeting_bonus = tuning.hub_meeting * meeting**2 * nearness * all_are_hubs**4
    scores = (1 - tuning.walk_share) * scores + tuning.walk_share * walk**2
    return np.asarray((scores + meeting_bonus) / (1 + meeting_bonus.max()))


def _with_more_exact_first(scores: Array, signals: Signals) -> Array:
    """Give the first place to a candidate that has all the best one's terms, and also a value or a field asked for."""
    best = int(scores.argmax())
    rivals = signals.more_exact_than(best)
    if not len(rivals):
        return scores
    openings = signals.alone[:, names.OPENING]
    rival = rivals[(openings[rivals] + 1e-3 * scores[rivals]).argmax()]
    if openings[rival] <= openings[best]:
        return scores
    swapped = scores.copy()
    swapped[rival] = scores[best]
    swapped[best] = max(scores[rival], _DISPLACED * scores[best])
    return swapped


def _with_named_first(scores: Array, documents: Array, named: set[int]) -> Array:
    """Raise the best candidate of each `named` document above all others. `documents` has that of each candidate."""
    raised = scores.copy()
    for document in named:
        in_document = np.flatnonzero(documents == document)
        if len(in_document):
            best = in_document[scores[in_document].argmax()]
            raised[best] = max(scores[best], scores.max() + 1e-3 * scores[best])
    return raised


def _exactly(k: int, ordered: Scored, openings: Openings) -> Scored:
    """Cut the ordered candidates to `k`; or fill them up with the other passages that match the question best."""
    if len(ordered.rows) >= k:
        return Scored(ordered.rows[:k], ordered.scores[:k])
    matching = openings.best(k).rows
    others = matching[~np.isin(matching, ordered.rows)][: k - len(ordered.rows)]
    falling_scores = ordered.scores[-1] / np.arange(2, len(others) + 2)
    return Scored(np.append(ordered.rows, others), np.append(ordered.scores, falling_scores))
