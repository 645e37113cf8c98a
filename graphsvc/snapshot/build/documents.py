"""The tables of a segment's documents, each for its passages from the row `first` on."""

import numpy as np

from graphsvc.snapshot.arrays import Array, Ragged, locate, records
from graphsvc.snapshot.indexes import Columns
from graphsvc.snapshot.segment import Passages

_CELL = np.dtype([("row", "i4"), ("value", "i4"), ("position", "i4")])


def first_passages(passages: Passages, first: int) -> Array:
    return first + np.flatnonzero(np.diff(passages.shared.offsets[first:])).astype(np.int32)


def openings_of(passages: Passages, first: int) -> Array:
    documents, firsts = passages.document, first_passages(passages, first)
    firsts = firsts[np.argsort(documents[firsts])]
    return np.asarray(firsts[locate(documents[firsts], documents[first:])], np.int32)


def siblings_of(passages: Passages, openings: Array, first: int) -> Ragged:
    order = np.argsort(passages.start[first:], kind="stable").astype(np.int32)
    return Ragged.grouped(openings[order] - first, first + order, len(openings))


def in_id_order(passages: Passages, first: int) -> Array:
    """The documents' first passages. UTF-8 sorts as its text does."""
    rows, bounds = first_passages(passages, first), passages.name.offsets
    data, starts, ends = passages.name.values.data, bounds[rows].tolist(), bounds[rows + 1].tolist()
    ids = [data[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]
    return rows[sorted(range(len(ids)), key=ids.__getitem__)]


def columns_of(passages: Passages, first: int) -> Columns:
    which, positions = passages.cells.spread(np.arange(first, len(passages.id)))
    cells = passages.cells.values
    keys, spelt = cells["key"][positions], cells["value"]["spelt"][positions]
    order = np.lexsort((spelt, keys))
    keys, spelt, positions = keys[order], spelt[order], positions[order]
    is_new_key, is_new = np.ones((2, len(keys)), bool)
    is_new_key[1:] = keys[1:] != keys[:-1]
    is_new[1:] = is_new_key[1:] | (spelt[1:] != spelt[:-1])
    key, value = is_new_key.cumsum() - 1, is_new.cumsum() - 1
    table = records(_CELL, row=first + which[order], value=value - value[is_new_key][key], position=positions)
    values = Ragged.sized(np.bincount(key[is_new]), cells["value"][positions[is_new]])
    return Columns(keys[is_new_key], values, Ragged.sized(np.bincount(key), table))
