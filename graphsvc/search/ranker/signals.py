"""All that the ranker sees of a candidate: on its own, and as the next passage of a chain.

Nearly every signal is a share of some best, so that it means the same in any corpus and with any encoder.

To add one, compute it here or in the file for its kind; list its name in signal_names.py; and run
bench/train_ranker.py. Until then the stored ranker is refused. After a change of how one is computed, train again too.
"""

from dataclasses import dataclass

import numpy as np

from graphsvc.search.flat.cosines import Cosines
from graphsvc.search.graph.candidates import Candidates, Links
from graphsvc.search.graph.linking import Linked
from graphsvc.search.question import Question
from graphsvc.search.ranker.bridge_signals import entity_bridges, subject_signals
from graphsvc.search.ranker.context_signals import context_signals
from graphsvc.search.ranker.order_signals import order_signals
from graphsvc.search.ranker.signal_names import AFTER, ALONE, BRIDGES
from graphsvc.search.ranker.term_signals import TermTables, term_tables
from graphsvc.snapshot.arrays import Array, greatest, most, shares
from graphsvc.snapshot.graph import Graph

_LEAST_SPREAD = 0.35  # of the way from the mean cosine to 1


@dataclass(frozen=True, slots=True)
class Signals:
    alone: Array  # by [candidate, signal]
    _bridges: Array  # by [from, signal, to]
    _entries: Array
    terms: TermTables

    def after(self, held: Array) -> Array:
        """By [chain, candidate, signal], for the chains whose members are the rows of `held`."""
        strength, about, named = (self._entries - most(self._entries, held)[:, None]).max(axis=3).transpose(2, 0, 1)
        second, third, fourth = held.shape[1] > np.arange(3)
        columns = self.terms.after(held) | {
            "link from an unused entity": strength,
            "about an unused entity": about,
            "names an unused entity": named,
            "second or later": second,
            "third or later": third,
            "fourth or later": fourth,
        }
        table = np.empty((len(held), len(AFTER) + len(BRIDGES), len(self.alone)), np.float32)
        _fill(table, AFTER, columns)
        table[:, len(AFTER) :] = most(self._bridges, held)
        return table.transpose(0, 2, 1)


def measure_signals(graph: Graph, question: Question, linked: Linked, candidates: Candidates, links: Links) -> Signals:
    snapshot, passages, count = graph.snapshot, candidates.passages, len(candidates)
    terms, entries = term_tables(snapshot, question, linked.in_name, passages), _entries(linked, links, count)
    subjects, subject_bridges = subject_signals(snapshot, question, passages)
    opening, bm25 = shares(candidates.opening), question.bm25
    context, places = context_signals(snapshot, question, passages, opening)
    bridges = np.empty((count, len(BRIDGES), count), np.float32)
    _fill(bridges, BRIDGES, entity_bridges(graph, links, terms, count) | subject_bridges | places)
    bridges[:, [name not in places for name in BRIDGES]] *= ~places["same document"][:, None]

    strength, about, named = entries.max(axis=2).T
    meeting, apart = (greatest(links.owner, own, count) for own in (links.meeting, links.meeting_apart))
    columns = {
        **terms.alone(),
        **order_signals(snapshot, question.terms, bm25.idf * (bm25.document_frequency > 0), passages),
        **context,
        **subjects,
        **_closeness(question.cosines, passages),
        "opening": opening,
        "opening near the best": opening**4,
        "walk": np.sqrt(candidates.mass),
        "walk's order of magnitude": np.log(candidates.mass + 1e-4) / 5 + 1,
        "link from the question": strength,
        "about an entity of the question": about,
        "share of the question's entities": entries[:, 2].sum(axis=1) / max(linked.confidences.sum(), 1),
        "any is about one": about.max(),
        "all are hubs": (1 - strength.max()) * named.max(),
        "meeting": meeting,
        "near the best meeting": shares(meeting) ** 2,
        "meeting of what no passage joins": apart,
        "near the best such meeting": shares(apart) ** 2,
        "such a meeting from a hub": shares(apart) ** 2 * (1 - strength) ** 4 * named,
        "leads on": (bridges[:, BRIDGES.index("bridge")] * terms.fresh_after_each()).max(axis=1),
        "length": np.log1p(np.clip(snapshot.lengths[passages], 8, 300)) / 2 - 2,
    }
    _fill(alone := np.empty((count, len(ALONE)), np.float32), ALONE, columns)
    return Signals(alone, bridges, entries, terms)


def _fill(table: Array, names: tuple[str, ...], columns: dict[str, Array]) -> None:
    assert tuple(columns) == names, "signal_names.py must list the signals in the order in which they are computed"
    for at, column in enumerate(columns.values()):
        table[:, at] = column


def _entries(linked: Linked, links: Links, count: int) -> Array:
    """By [candidate, kind, 1 + entity of the question]: its link's strength, whether it is about it, and names it."""
    (leaves, enters, weight, strength), width = links.entries, len(linked.entities) + 1
    cells, sure = links.owner[enters] * width + leaves + 1, linked.confidences[leaves] * weight
    kinds = strength, sure * links.about[enters], sure
    tables = [greatest(cells, kind, count * width).reshape(-1, width) for kind in kinds]
    return np.stack(tables, axis=1, dtype=np.float32)


def _closeness(cosines: Cosines, passages: Array) -> dict[str, Array]:
    """Cosines are taken from their mean, which is near 0 with one encoder and 0.75 with another.

    Where all passages are about as near, as in a few alike notes, their small differences are not blown up.
    """
    best = max(cosines.best - cosines.mean, 1e-9)
    spread = max(best, _LEAST_SPREAD * (1 - cosines.mean))
    close = np.clip(1 - (cosines.best - cosines.of(passages)) / spread, -0.5, 1)
    return {
        "cosine": close,
        "cosine near the best": np.maximum(close, 0) ** 4,
        "best cosine": np.asarray(best / max(1 - cosines.mean, 1e-6)),
    }
