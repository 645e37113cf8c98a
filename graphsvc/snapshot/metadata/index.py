"""Finding the documents that pass a filter, and counting documents by a key."""

import json
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from graphsvc.options.filters import Condition, Scalar
from graphsvc.snapshot.arrays import Array, distinct
from graphsvc.snapshot.dates import written_by
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.cells import (
    COMMAS,
    DAYS_FIRST,
    DERIVED_KEYS,
    DOTTED,
    MONTHS_FIRST,
    PLAIN,
    POINTS,
    PRICE,
    fields_of,
    text_of,
)
from graphsvc.snapshot.metadata.comparing import ColumnValues
from graphsvc.snapshot.phrases import word_hash
from graphsvc_core.metadata import folded
from graphsvc_core.text.tokens import storable

_OWN_KEYS = ("id", "source")
_KEPT = 16  # conditions whose outcome is kept
_SHOWN = DAYS_FIRST | MONTHS_FIRST | POINTS | COMMAS


class _Part(NamedTuple):
    """A key's distinct values in the base or in the delta, and the cells of its documents that are still there."""

    values: Array
    cells: Array


class MetadataIndex:
    """Answers filters from a snapshot's columns. It keeps the outcome of the latest conditions."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._judged = cached(LRUCache(_KEPT), lambda _, condition: repr(condition), threading.Lock())(
            MetadataIndex._judge
        )

    def remark(self, conditions: Iterable[Condition]) -> str | None:
        """Return what the user should know of how the filter was understood."""
        return next(filter(None, (self._judged(self, condition)[1] for condition in conditions)), None)

    def passages(self, conditions: Iterable[Condition]) -> Array:
        """Flag each passage whose document meets every condition."""
        allowed = self._snapshot.allowed.copy()
        for condition in conditions:
            allowed &= self._judged(self, condition)[0]
        return allowed

    def counts(self, documents: Array, key: str, most: int | None = None) -> tuple[dict[str, int], int]:
        """Count `documents` by their values for a key. Return the `most` frequent, and the number of all the values.

        Values that differ only in case are one, spelt as in the first of `documents` that has it.
        """
        parts = self._parts_for(key)
        if not parts:
            return {}, 0
        # Number the values of both parts by their folded texts.
        texts, numbers = np.unique(np.concatenate([part.values["text"] for part in parts]), return_inverse=True)
        part_starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
        cells = np.concatenate([part.cells for part in parts])
        values = numbers[
            np.concatenate([start + part.cells["value"] for start, part in zip(part_starts, parts, strict=True)])
        ]

        ranks = np.full(self._snapshot.passage_count, len(documents))
        ranks[documents] = np.arange(len(documents))
        are_wanted = ranks[cells["row"]] < len(documents)
        cells = cells[are_wanted]
        values = values[are_wanted]
        pairs = distinct(cells["row"] * np.int64(len(texts)) + values)  # a document counts once for a value
        counts = np.bincount(pairs % len(texts), minlength=len(texts))

        # Each value's earliest cell, as its document's rank in the high bits and its position in the low ones.
        earliest = np.full(len(texts), np.iinfo(np.int64).max)
        np.minimum.at(earliest, values, ranks[cells["row"]] << 32 | cells["position"])
        value_count = int(np.count_nonzero(counts))
        found = []
        for value in np.lexsort((earliest, -counts))[:value_count][:most].tolist():
            rank, position = divmod(int(earliest[value]), 1 << 32)
            _, spelt = self._field(documents[rank], position)
            found.append((spelt if isinstance(spelt, str) else json.dumps(spelt), int(counts[value])))
        return dict(sorted(found, key=lambda pair: (-pair[1], pair[0]))), value_count

    def ranks(self, key: str) -> Array:
        """Return, by a document's first passage, the rank of its least value for a key, or NaN if it has none.

        Dates come before numbers, and those before other texts.
        """
        found = []
        for reading, cells in self._readings(self._parts_for(key), folded(key) == "id"):
            sortable = {value: reading.sort_key(value) for value in distinct(cells["value"]).tolist()}
            found += [(sortable[value], row) for row, value in cells[["row", "value"]].tolist()]
        ranks = np.full(self._snapshot.passage_count, np.nan)
        rank_of = {value: rank for rank, value in enumerate(sorted({value for value, _ in found if value}))}
        for value, row in found:
            if value:
                ranks[row] = np.fmin(ranks[row], rank_of[value])
        return ranks

    def keys(self, most: int | None = None) -> list[str]:
        """Return the keys as a filter names them: all, or the `most` that have the most cells."""
        stored_keys = np.unique(self._snapshot.columns.keys).tolist()
        columns = [parts for parts in map(self._parts_of, stored_keys) if parts]
        columns.sort(key=lambda parts: -sum(len(part.cells) for part in parts))
        keys = []
        for parts in columns[:most]:
            cell = parts[0].cells[0]
            key, _ = self._field(cell["row"], cell["position"])
            short = key.removeprefix("metadata.")
            keys.append(key if short in _OWN_KEYS else short)
        return sorted(set(keys))

    def _judge(self, condition: Condition) -> tuple[Array, str | None]:
        """Flag each passage whose document meets the condition, and return a remark for the user too, if one is due."""
        if condition.as_of:
            return self._written_by(condition.as_of)
        snapshot = self._snapshot
        parts = self._parts_for(condition.key, only_stated=condition.is_exact)
        doubts = list[str]()
        is_barring = condition.values is None and not condition.bounds
        passing = np.full(snapshot.passage_count, is_barring)
        barred = np.zeros(snapshot.passage_count, bool)
        for reading, cells in self._readings(parts, folded(condition.key) == "id"):
            rows = cells["row"]
            codes = np.ascontiguousarray(cells["value"])
            if condition.barred:
                fits = reading.equal(condition.barred)
                barred[rows[fits.any(axis=0).take(codes)]] = True
            if not is_barring:
                fits = _fitting(reading, condition)
                passing[rows[fits.all(axis=0).take(codes)]] = True
            if condition.barred or not is_barring:
                unsure = fits[0] != fits[1]
                if unsure.any():
                    doubts += map(reading.text, distinct(codes[unsure.take(codes)])[:_KEPT].tolist())
        remark = None if parts else self._unknown_key(condition.key)
        if doubts:
            remark = (
                f"{min(doubts)!r} in {condition.key!r} could be day-first or month-first, and its file does not say "
                "which. Documents that pass in only one reading were left out. Save the dates as YYYY-MM-DD."
            )
        return (passing & ~barred).take(snapshot.openings), remark

    def _written_by(self, day: int) -> tuple[Array, str | None]:
        snapshot = self._snapshot
        is_dated = snapshot.dates["passage"][snapshot.searched].any() or not len(snapshot.searched)
        return written_by(snapshot.dates, day), None if is_dated else "No document has a date, so none was left out."

    def _readings(self, parts: list[_Part], are_ids: bool) -> Iterator[tuple[ColumnValues, Array]]:
        """Yield a key's values as each convention of writing them reads them, with the cells that follow that one."""
        are_prices = not are_ids and _are_prices(parts)
        for part, shown in zip(parts, self._conventions(parts, are_ids), strict=True):

            def text(value: int, cells: Array = part.cells) -> str:
                row, _, position = cells[min(bisect_left(cells["value"], value), len(cells) - 1)].tolist()
                return text_of(self._field(row, position)[1], are_ids)

            for convention in (0,) if shown is None else np.unique(shown).tolist():
                cells = part.cells if shown is None else part.cells[shown == convention]
                yield ColumnValues(part.values, convention, are_ids, are_prices, text), cells

    def _conventions(self, parts: list[_Part], are_ids: bool) -> list[Array] | list[None]:
        """Return, by part and cell, the flags of how its file writes dates and numbers; or `None` where that cannot
        matter.
        """
        if are_ids or not any(map(_may_differ, parts)):
            return [None] * len(parts)
        positions = np.concatenate([part.cells["position"] for part in parts])
        files, which = np.unique(self._snapshot.segment.passages.cells.values["file"][positions], return_inverse=True)
        shown = np.zeros(len(files), np.uint16)
        np.bitwise_or.at(shown, which, np.concatenate([p.values["flags"][p.cells["value"]] & _SHOWN for p in parts]))
        return np.split(shown[which], np.cumsum([len(part.cells) for part in parts])[:-1])

    def _unknown_key(self, given: str) -> str:
        known = self.keys()
        near = (
            get_close_matches(folded(given)[:100], known, 3, 0.6) or [key for key in known if folded(given) in key][:3]
        )
        hint = f"Try {' or '.join(map(repr, near))}." if near else f"The keys are: {', '.join(known[:12])}."
        return f"No document has the metadata {given!r}. {hint}"

    def _field(self, row: int, position: int) -> tuple[str, Scalar]:
        """Return the key and the value, as stored, of the cell at `position` in the document that opens at `row`."""
        return fields_of(self._snapshot.document(row))[
            int(position - self._snapshot.segment.passages.cells.offsets[row])
        ]

    def _parts_for(self, given: str, *, only_stated: bool = False) -> list[_Part]:
        """Return the parts of the key that a filter means. No API key opens a document by one that was derived."""
        parts = self._parts(self._key(given))
        return parts + self._parts(folded(given)) if folded(given) in DERIVED_KEYS and not only_stated else parts

    def _parts(self, key: str) -> list[_Part]:
        return self._parts_of(word_hash(storable(key)))

    def _parts_of(self, key: int) -> list[_Part]:
        """Return the column of the key with this hash in the base, and in the delta, where they have one."""
        snapshot = self._snapshot
        columns = self._snapshot.columns
        parts = [
            _Part(columns.values[at], columns.cells[at])
            for at in np.flatnonzero(columns.keys == np.uint64(key)).tolist()
        ]
        if len(snapshot.searched) < snapshot.passage_count:
            parts = [_Part(values, cells.compress(snapshot.allowed.take(cells["row"]))) for values, cells in parts]
        return [part for part in parts if len(part.cells)]

    def _key(self, given: str) -> str:
        """Return the stored key that a filter means. A field named `id` or `source` needs the prefix `metadata.`."""
        key = folded(given)
        return key if key in _OWN_KEYS or (key.startswith("metadata.") and self._parts(key)) else f"metadata.{key}"


def _fitting(reading: ColumnValues, condition: Condition) -> Array:
    """Flag the values that meet the condition's bounds, or equal one of its values."""
    if condition.bounds:
        return reading.within(condition.bounds)
    compare = reading.identical if condition.is_exact else reading.equal
    return compare(condition.values or ())


def _are_prices(parts: list[_Part]) -> bool:
    """Whether the texts of digits are several, and all have two decimals."""
    if not any((part.values["flags"] & PRICE).any() for part in parts):
        return False
    used = np.concatenate([part.values[distinct(part.cells["value"])] for part in parts])
    plain = used[used["flags"] & PLAIN > 0]
    return len(np.unique(plain["text"])) > 1 and bool((plain["flags"] & PRICE).all())


def _may_differ(part: _Part) -> bool:
    """Whether any value reads differently with another convention for dates or decimals."""
    values = part.values
    numbers = (values["number"] != values["comma_number"]) & ~np.isnan(values["number"])
    return bool((numbers | (values["start"] != values["month_first_start"]) | (values["flags"] & DOTTED > 0)).any())
