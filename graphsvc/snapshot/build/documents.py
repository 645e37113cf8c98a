"""The tables of a segment's documents, each for its passages from the row `first` on."""

import numpy as np

from graphsvc.snapshot.arrays import Array, Ragged, locate, records
from graphsvc.snapshot.indexes import Columns
from graphsvc.snapshot.segment import Passages

_CELL = np.dtype([("row", "i4"), ("value", "i4"), ("position", "i4")])


def first_passages(passages: Passages, first: int) -> Array:
    """Return the rows that open a document. Only those hold the document's fields."""
    return first + np.flatnonzero(np.diff(passages.shared.offsets[first:])).astype(np.int32)


def openings_of(passages: Passages, first: int) -> Array:
    """Return, for each passage, the row that opens its document."""
    documents = passages.document
    firsts = first_passages(passages, first)
    firsts = firsts[np.argsort(documents[firsts])]
    return np.asarray(firsts[locate(documents[firsts], documents[first:])], np.int32)


def siblings_of(passages: Passages, openings: Array, first: int) -> Ragged:
    """Return, in the row of each document's first passage, all its passages in the order of the text."""
    order = np.argsort(passages.start[first:], kind="stable").astype(np.int32)
    return Ragged.grouped(openings[order] - first, first + order, len(openings))


def in_id_order(passages: Passages, first: int) -> Array:
    """Return the documents' first passages in the order of their ids. UTF-8 sorts as its text does."""
    rows = first_passages(passages, first)
    bounds = passages.name.offsets
    data = passages.name.values.data
    starts = bounds[rows].tolist()
    ends = bounds[rows + 1].tolist()
    ids = [data[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]
    return rows[sorted(range(len(ids)), key=ids.__getitem__)]


def columns_of(passages: Passages, first: int) -> Columns:
    """Turn the documents' cells of metadata into a column for each key, with its distinct values."""
    which, positions = passages.cells.spread(np.arange(first, len(passages.id)))
    cells = passages.cells.values
    order = np.lexsort((cells["value"]["spelt"][positions], cells["key"][positions]))
    positions = positions[order]
    keys = cells["key"][positions]
    spellings = cells["value"]["spelt"][positions]

    is_new_key = np.ones(len(keys), bool)
    is_new_key[1:] = keys[1:] != keys[:-1]
    is_new_value = is_new_key.copy()
    is_new_value[1:] |= spellings[1:] != spellings[:-1]
    key_numbers = is_new_key.cumsum() - 1
    value_numbers = is_new_value.cumsum() - 1
    values_within_key = value_numbers - value_numbers[is_new_key][key_numbers]

    values = Ragged.sized(np.bincount(key_numbers[is_new_value]), cells["value"][positions[is_new_value]])
    table = records(_CELL, row=first + which[order], value=values_within_key, position=positions)
    return Columns(keys[is_new_key], values, Ragged.sized(np.bincount(key_numbers), table))
