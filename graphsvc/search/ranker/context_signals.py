"""Signals from where a candidate stands in its document. A long text names its topic once, and goes on about it."""

import numpy as np

from graphsvc.search.graph.surroundings import STEPS, support
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array, shares
from graphsvc.snapshot.indexes import Snapshot

_NEAR = np.abs(STEPS) <= 2
_LENT = 0.5 * 0.75 ** (np.abs(STEPS[_NEAR]) - 1)  # what a neighbour's word counts, beside one of the passage's own


def context_signals(
    snapshot: Snapshot, question: Question, passages: Array, opening: Array
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Those of a candidate alone, and bridges. `opening` is how well each matches."""
    around, documents = snapshot.around(passages, STEPS), snapshot.openings[passages]
    together, offsets = documents[:, None] == documents, snapshot.siblings.offsets
    place, size = snapshot.positions[passages] - offsets[documents], offsets[documents + 1] - offsets[documents]
    bm25, is_alone = question.bm25, size.max() == 1
    alone = {
        "bm25 with its neighbours": shares(
            bm25.of(passages) if is_alone else bm25.with_neighbours(passages, around[:, _NEAR], _LENT)
        ),
        "matches around it": shares(support(question, around)),
        "best of its document": (together * opening).max(axis=1),
        "early in its document": (size > 1) / (1 + place),
        "documents are long": np.minimum(opening**2 @ np.log(size) / (3 * opening @ opening + 1e-9), 1),
    }
    return alone, {"same document": together, "next to it": together & (np.abs(place[:, None] - place) == 1)}
