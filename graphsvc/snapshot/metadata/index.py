"""Finding the documents that pass a filter, and counting documents by a key."""

import json
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from graphsvc.options.filters import Condition, Scalar
from graphsvc.snapshot.arrays import Array, distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.column import Cell, Column, folded

_OWN_KEYS = ("id", "source")
_KEPT = 16  # conditions whose outcome is kept


class MetadataIndex:
    """Built for a snapshot when it is first filtered. A key's values are read when that key is first asked for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._openings = snapshot.openings
        self._cells: dict[str, list[Cell]] = defaultdict(list)
        self._columns: dict[str, Column] = {}
        self._judged = cached(LRUCache(_KEPT), lambda _, condition: repr(condition), threading.Lock())(
            MetadataIndex._judge
        )
        for row in distinct(snapshot.openings).tolist():
            document = snapshot.document(row)
            file = sys.intern(f"{document['source']}/{document['file']}") if document["file"] else row
            self._cells["id"].append(Cell(document["document_id"], row, row))
            for key, value in _fields(document):
                self._cells[folded(key)].append(Cell(value, row, file))

    def remark(self, conditions: Iterable[Condition]) -> str | None:
        """What the user should know of how the filter was understood."""
        for condition in conditions:
            if self._key(condition.key) not in self._cells:
                return self.unknown_key(condition.key)
            if doubt := self._judged(self, condition)[1]:
                return (
                    f"{doubt!r} in {condition.key!r} could be day-first or month-first, and its file does not say "
                    "which. Documents that pass in only one reading were left out. Save the dates as YYYY-MM-DD."
                )
        return None

    def unknown_key(self, given: str) -> str:
        known = sorted(key if key in _OWN_KEYS else key.removeprefix("metadata.") for key in self._cells)
        near = (
            get_close_matches(folded(given)[:100], known, 3, 0.6) or [key for key in known if folded(given) in key][:3]
        )
        hint = f"Try {' or '.join(map(repr, near))}." if near else f"The keys are: {', '.join(known[:12])}."
        return f"No document has the metadata {given!r}. {hint}"

    def passages(self, conditions: Iterable[Condition]) -> Array:
        """For each passage, whether its document meets every condition."""
        allowed = np.ones(len(self._openings), bool)
        for condition in conditions:
            allowed &= self._judged(self, condition)[0]
        return allowed

    def counts(self, documents: Iterable[Mapping[str, Any]], key: str) -> dict[str, int]:
        """The most frequent first. Values that differ only in case are one, as in a filter."""
        wanted, spellings, counts = self._key(key), dict[str, str](), Counter[str]()
        for document in documents:
            fields = [("id", document["document_id"]), *_fields(document)]
            texts = [v if isinstance(v, str) else json.dumps(v) for name, v in fields if folded(name) == wanted]
            counts.update({spellings.setdefault(text if wanted == "id" else folded(text), text) for text in texts})
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def _judge(self, condition: Condition) -> tuple[Array, str | None]:
        """A flag for each passage, and a date that passes in only one of its readings."""
        column, passing = self._column(condition.key), np.zeros(len(self._openings), bool)
        rows, doubts = column.matching(condition)
        passing[rows if condition.values is not None or condition.bounds else ...] = True
        passing[column.barred(condition)] = False
        return passing[self._openings], min(doubts, default=None)

    def _column(self, given: str) -> Column:
        if (key := self._key(given)) not in self._cells:
            return Column([], is_exact=False)
        if key not in self._columns:
            self._columns[key] = Column(self._cells[key], is_exact=key == "id")
        return self._columns[key]

    def _key(self, given: str) -> str:
        """A record's own field named `id` or `source` is reached only as `metadata.id` or `metadata.source`."""
        key = folded(given)
        is_full = key in _OWN_KEYS or (key.startswith("metadata.") and key in self._cells)
        return key if is_full else f"metadata.{key}"


def _fields(document: Mapping[str, Any]) -> list[tuple[str, Scalar]]:
    return [("source", document["source"]), *_flattened("metadata", document["metadata"])]


def _flattened(key: str, value: Any) -> Iterator[tuple[str, Scalar]]:
    """Each item of a list counts as a value, and nested keys are joined by dots."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(f"{key}.{name}", inner)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(key, item)
    else:
        yield key, value
