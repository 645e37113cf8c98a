"""Filters on documents' ids, sources and metadata: reading one, and finding the documents that pass it."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from graphsvc.snapshot.arrays import Array, distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.errors import UsageError

Filter: TypeAlias = Mapping[str, Any]
Scalar: TypeAlias = str | int | float | bool | None

MAX_VALUES = 1000

_EXPRESSION = re.compile(r"([^=<>!]+)(>=|<=|=)(.*)", re.S)
_BOUNDS = {">=": "gte", "<=": "lte"}
_NUMBER = re.compile(r"[+-]?(?:\d{1,100}\.?\d{0,100}|\.\d{1,100})(?:[eE][+-]?\d{1,3})?")
_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # 007, +44 and 1e5 are codes
_OWN_KEYS = ("id", "source")
_DATE = re.compile(r"\d{4}-\d\d")


class Condition(NamedTuple):
    """A value passes if it equals one of `values` or, where that is `None`, lies within the bounds."""

    key: str
    values: tuple[Scalar, ...] | None
    least: Scalar = None
    most: Scalar = None


def parse_expressions(expressions: Iterable[str]) -> Filter:
    """The command line's form."""
    parsed: dict[str, Any] = {}
    for expression in expressions:
        if not (match := _EXPRESSION.fullmatch(expression)) or not match[1].strip() or match[3].startswith("="):
            raise UsageError(f"--filter takes KEY=VALUE, KEY>=VALUE or KEY<=VALUE, in quotes; not {expression!r}.")
        key, bound, value = match[1].strip(), _BOUNDS.get(match[2]), match[3].strip()
        known = parsed.setdefault(key, {} if bound else [])
        if isinstance(known, dict) != bool(bound) or bound in known:
            raise UsageError(f"--filter on {key!r} takes either some values, or a bound on each side.")
        known.update({bound: value}) if bound else known.append(value)
    return parsed


def conditions_of(filter: object) -> list[Condition]:
    if not isinstance(filter, Mapping):
        raise UsageError('A filter is a mapping, such as {"team": ["a", "b"], "year": {"gte": 2020}}.')
    conditions = [_condition(str(key), wanted) for key, wanted in filter.items()]
    if sum(len(condition.values or "-") for condition in conditions) > MAX_VALUES:
        raise UsageError(f"A filter may have {MAX_VALUES:,} values. Use a range, or a field that they share.")
    return conditions


class MetadataIndex:
    """Built for a snapshot when it is first filtered."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._openings = snapshot.openings
        self._documents: dict[str, dict[tuple[type, Scalar], list[int]]] = defaultdict(lambda: defaultdict(list))
        for row in distinct(snapshot.openings).tolist():
            document = snapshot.document(row)
            self._documents["id"][str, document["document_id"]].append(row)
            for key, value in [("source", document["source"]), *_flattened("metadata", document["metadata"])]:
                form = _folded(value) if isinstance(value, str) else value
                self._documents[_folded(key)][type(value), form].append(row)  # with the type, as True == 1

    def unknown_keys(self, conditions: Iterable[Condition]) -> list[str]:
        return [condition.key for condition in conditions if self._key(condition) not in self._documents]

    def passages(self, conditions: Iterable[Condition]) -> Array:
        """For each passage, whether its document meets every condition."""
        allowed = np.ones(len(self._openings), bool)
        for condition in conditions:
            name, passing = self._key(condition), np.zeros(len(allowed), bool)
            by_value = self._documents.get(name, {})
            if condition.values is None:
                keys = [key for key in by_value if _within(key[1], condition)]
            else:
                forms = _id_forms if name == "id" else _forms
                keys = [(type(form), form) for value in condition.values for form in forms(value)]
            passing[[row for key in keys for row in by_value.get(key, ())]] = True
            allowed &= passing[self._openings]
        return allowed

    def _key(self, condition: Condition) -> str:
        """A record's own field named `id` or `source` is reached only as `metadata.id` or `metadata.source`."""
        key = _folded(condition.key)
        is_full = key in _OWN_KEYS or (key.startswith("metadata.") and key in self._documents)
        return key if is_full else f"metadata.{key}"


def _condition(key: str, wanted: object) -> Condition:
    if isinstance(wanted, Mapping):
        if not wanted or wanted.keys() - _BOUNDS.values() or any(isinstance(b, bool | None) for b in wanted.values()):
            raise UsageError(f'The range on {key!r} takes "gte", "lte" or both, each a number or a string.')
        return Condition(key, None, _scalar(key, wanted.get("gte")), _scalar(key, wanted.get("lte")))
    values = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
    return Condition(key, tuple(_scalar(key, value) for value in values))


def _scalar(key: str, value: object) -> Scalar:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, str | int | float | None):
        raise UsageError(f"The filter on {key!r} holds a {type(value).__name__}. Use strings, numbers or booleans.")
    return value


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
