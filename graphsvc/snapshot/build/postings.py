"""The passages that hold each term."""

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import POSTING
from graphsvc.snapshot.arrays import Array, Ragged, distinct, records
from graphsvc.snapshot.indexes import Postings

_BLOCK = 1 << 18  # postings that are worked on at once, which bounds the temporary arrays


def inverted(terms: Ragged, passages: Array) -> Postings:
    """Turn the terms of each passage into the passages of each term.

    `passages` has that of each of the table's values.
    """
    values = terms.values
    blocks = [values["term"][start : start + _BLOCK] for start in range(0, len(values) or 1, _BLOCK)]
    known = distinct(np.concatenate([distinct(block) for block in blocks]))
    rows = [kernels.lexical.positions(known, np.ascontiguousarray(block)).astype(np.int32) for block in blocks]
    postings = records(POSTING, passage=passages, count=values["count"], places=values["places"])
    return Postings(known, Ragged.grouped(np.concatenate(rows), postings, len(known)))
