"""Finding the documents that pass a filter, and counting documents by a key."""

import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from graphsvc.options.filters import Condition, Scalar
from graphsvc.snapshot.arrays import Array, distinct
from graphsvc.snapshot.indexes import Snapshot

_NUMBER = re.compile(r"[+-]?(?:\d{1,100}\.?\d{0,100}|\.\d{1,100})(?:[eE][+-]?\d{1,3})?")
_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # 007, +44 and 1e5 are codes
_OWN_KEYS = ("id", "source")
_DATE = re.compile(r"\d{4}-\d\d")


class MetadataIndex:
    """Built for a snapshot when it is first filtered."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._openings = snapshot.openings
        self._documents: dict[str, dict[tuple[type, Scalar], list[int]]] = defaultdict(lambda: defaultdict(list))
        for row in distinct(snapshot.openings).tolist():
            document = snapshot.document(row)
            self._documents["id"][str, document["document_id"]].append(row)
            for key, value in _fields(document):
                form = _folded(value) if isinstance(value, str) else value
                self._documents[_folded(key)][type(value), form].append(row)  # with the type, as True == 1

    def unknown_keys(self, conditions: Iterable[Condition]) -> list[str]:
        return [condition.key for condition in conditions if self._key(condition.key) not in self._documents]

    def passages(self, conditions: Iterable[Condition]) -> Array:
        """For each passage, whether its document meets every condition."""
        allowed = np.ones(len(self._openings), bool)
        for condition in conditions:
            name, passing = self._key(condition.key), np.zeros(len(allowed), bool)
            by_value = self._documents.get(name, {})
            if condition.values is None:
                keys = [key for key in by_value if _within(key[1], condition)]
            else:
                forms = _id_forms if name == "id" else _forms
                keys = [(type(form), form) for value in condition.values for form in forms(value)]
            passing[[row for key in keys for row in by_value.get(key, ())]] = True
            allowed &= passing[self._openings]
        return allowed

    def counts(self, documents: Iterable[Mapping[str, Any]], key: str) -> dict[str, int]:
        """The most frequent first. Values that differ only in case are one, as in a filter."""
        wanted, spellings, counts = self._key(key), dict[str, str](), Counter[str]()
        for document in documents:
            fields = [("id", document["document_id"]), *_fields(document)]
            texts = [v if isinstance(v, str) else json.dumps(v) for name, v in fields if _folded(name) == wanted]
            counts.update({spellings.setdefault(text if wanted == "id" else _folded(text), text) for text in texts})
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def _key(self, given: str) -> str:
        """A record's own field named `id` or `source` is reached only as `metadata.id` or `metadata.source`."""
        key = _folded(given)
        is_full = key in _OWN_KEYS or (key.startswith("metadata.") and key in self._documents)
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


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


def _forms(value: Scalar) -> Iterator[Scalar]:
    """What equals `value`. A table or the command line gives "2020" and "true" where JSON gives 2020 and true.

    Two texts are never compared as numbers: the releases "2.1" and "2.10" differ.
    """
    text = _folded(str(value))
    yield text if isinstance(value, str | bool) else value
    if text in ("true", "false"):
        yield text == "true"
    elif (number := _number(text)) is not None and (_NUMERAL.fullmatch(text) or not isinstance(value, str)):
        whole = [int(number)] if number % 1 == 0 else []
        yield from (*whole, *([float(number)] if abs(number) < 2**53 else []))
        yield from () if isinstance(value, str) else (json.dumps(form) for form in [value, *whole])


def _id_forms(value: Scalar) -> Iterator[Scalar]:
    """Ids are exact, and 7 is "7"."""
    yield str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _within(value: Scalar, condition: Condition) -> bool:
    return all(
        bound is None or _order(value, bound) in allowed
        for bound, allowed in ((condition.least, (0, 1)), (condition.most, (0, -1)))
    )


def _order(value: Scalar, bound: Scalar) -> int | None:
    """Numbers compare as numbers, and other strings as text. A date is cut to the precision of its bound."""
    first, second = _number(value), _number(bound)
    if first is not None and second is not None:
        return (first > second) - (first < second)
    if not isinstance(value, str):
        return None
    value, text = _folded(value), _folded(str(bound)).replace(" ", "t", bool(_DATE.match(str(bound))))
    if _DATE.match(value):
        value = value.replace(" ", "t", 1)[: len(text)]
    elif second is not None:
        return None
    return (value > text) - (value < text)


def _number(value: Scalar) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if isinstance(value, int) or math.isfinite(value) else None
