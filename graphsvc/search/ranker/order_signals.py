"""Signals from the order of a candidate's words: the question's phrases, and how soon it comes to the point."""

import numpy as np

from graphsvc.snapshot.arrays import Array, greatest, shares
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import word_hashes

_SOON = 30  # terms into a passage, where one counts for a third


def order_signals(snapshot: Snapshot, terms: list[str], idf: Array, passages: Array) -> dict[str, Array]:
    """A pair is two terms that follow each other, whatever stop words stand between them."""
    stems, count, width = snapshot.segment.passages.stems, len(passages), len(terms) or 1
    numbers = np.full(1 << 16, -1, np.int16)
    numbers[word_hashes(terms).astype(np.uint16)] = np.arange(len(terms))
    owner, positions = stems.spread(passages)
    held = np.flatnonzero((term := numbers.take(stems.values.take(positions))) >= 0)
    owner, positions, term = owner[held], positions[held], term[held]

    pairs = np.zeros((count, width), bool)
    opens = np.flatnonzero((np.diff(positions) == 1) & (np.diff(term) == 1) & (np.diff(owner) == 0))
    pairs[owner[opens], term[opens]] = True
    weights = np.resize(idf, width) / max(float(idf.sum()), 1e-9)
    rarity = np.log(max(count, 30) / np.maximum(pairs.sum(axis=0), 1))
    soon = greatest(owner * width + term, np.exp((stems.offsets[passages][owner] - positions) / _SOON), count * width)
    return {
        "pairs": pairs @ np.minimum(weights, np.roll(weights, -1)),
        "rare pairs": pairs @ rarity / (4 * np.count_nonzero(idf) + 1),
        "early terms": shares(soon.reshape(count, width) @ weights),
    }
