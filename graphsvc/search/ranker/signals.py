"""All that the ranker sees of a candidate: on its own, and as the next passage of a chain.

Nearly every signal is a share of some best, so that it means the same in any corpus and with any encoder. The ranker
knows them by their order: after any change here, in wording.py or in bridges.py, run bench/train_ranker.py.
"""

import numpy as np

from graphsvc.search.graph.candidates import Candidates
from graphsvc.search.ranker.bridge_signals import Subjects, entity_bridges
from graphsvc.search.ranker.term_signals import Wording
from graphsvc.snapshot.arrays import Array, greatest, most, shares


class Signals:
    """`alone` is by [candidate, signal]."""

    def __init__(self, candidates: Candidates) -> None:
        walk, count = candidates.walk, len(candidates)
        self._wording, subjects = Wording(candidates), Subjects(candidates)
        self._entries = _entries(candidates)
        documents = walk.graph.snapshot.openings[candidates.passages]
        together = documents[:, None] == documents
        bridges = entity_bridges(candidates, self._wording) | subjects.bridges()
        self._bridge_names = [*bridges, "same document"]
        self._bridges = np.stack([*bridges.values(), together], axis=1, dtype=np.float32)  # [from, signal, to]
        self._bridges[:, :-1] *= ~together[:, None]

        strength, about, named = self._entries.max(axis=2).T
        meeting, apart = (
            greatest(candidates.owner, own, count) for own in (candidates.meeting, candidates.meeting_apart)
        )
        opening = shares(candidates.opening)
        alone = {
            **self._wording.alone(),
            **subjects.alone(),
            **_closeness(candidates),
            "opening": opening,
            "opening near the best": opening**4,
            "walk": np.sqrt(candidates.mass),
            "walk's order of magnitude": np.log(candidates.mass + 1e-4) / 5 + 1,
            "link from the question": strength,
            "about an entity of the question": about,
            "share of the question's entities": self._entries[:, 2].sum(axis=1) / max(walk.confidences.sum(), 1),
            "any is about one": about.max(),
            "all are hubs": (1 - strength.max()) * named.max(),
            "meeting": meeting,
            "near the best meeting": shares(meeting) ** 2,
            "meeting of what no passage joins": apart,
            "near the best such meeting": shares(apart) ** 2,
            "such a meeting from a hub": shares(apart) ** 2 * (1 - strength) ** 4 * named,
            "leads on": (self._bridges[:, 0] * self._wording.fresh_after_each()).max(axis=1),
            "length": np.log1p(np.clip(walk.graph.snapshot.lengths[candidates.passages], 8, 300)) / 2 - 2,
        }
        self.alone = np.empty((count, len(alone)), np.float32)
        for at, column in enumerate(alone.values()):
            self.alone[:, at] = column
        self.alone_names = list(alone)

    @property
    def after_names(self) -> list[str]:
        return [*self._after(np.zeros((1, 0), np.intp)), *self._bridge_names]

    def after(self, held: Array) -> Array:
        """By [chain, candidate, signal], for the chains whose members are the rows of `held`."""
        columns = self._after(held)
        table = np.empty((len(held), len(columns) + len(self._bridge_names), len(self.alone)), np.float32)
        for at, column in enumerate(columns.values()):
            table[:, at] = column
        table[:, len(columns) :] = most(self._bridges, held)
        return table.transpose(0, 2, 1)

    def _after(self, held: Array) -> dict[str, Array]:
        strength, about, named = (self._entries - most(self._entries, held)[:, None]).max(axis=3).transpose(2, 0, 1)
        second, third, fourth = held.shape[1] > np.arange(3)
        return self._wording.after(held) | {
            "link from an unused entity": strength,
            "about an unused entity": about,
            "names an unused entity": named,
            "second or later": second,
            "third or later": third,
            "fourth or later": fourth,
        }


def _entries(candidates: Candidates) -> Array:
    """By [candidate, kind, 1 + entity of the question]: its link's strength, whether it is about it, and names it."""
    (leaves, enters, weight), width = candidates.entries, len(candidates.walk.entities) + 1
    cells, sure = candidates.owner[enters] * width + leaves + 1, candidates.walk.confidences[leaves] * weight
    kinds = candidates.entry_strength, sure * candidates.about[enters], sure
    tables = [greatest(cells, kind, len(candidates) * width).reshape(-1, width) for kind in kinds]
    return np.stack(tables, axis=1, dtype=np.float32)


def _closeness(candidates: Candidates) -> dict[str, Array]:
    """Cosines are taken from their mean, which is near 0 with one encoder and 0.75 with another."""
    cosines = candidates.walk.question.cosines
    mean = cosines.mean
    best = max(cosines.best - mean, 1e-9)
    close = np.clip((cosines.of(candidates.passages) - mean) / best, -0.5, 1)
    return {
        "cosine": close,
        "cosine near the best": np.maximum(close, 0) ** 4,
        "best cosine": np.asarray(best / max(1 - mean, 1e-6)),
    }
