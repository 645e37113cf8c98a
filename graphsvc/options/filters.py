"""Reading a filter on documents' ids, sources and metadata. snapshot/metadata.py finds the documents that pass."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple, TypeAlias

from graphsvc_core.errors import UsageError

Filter: TypeAlias = Mapping[str, Any]
Scalar: TypeAlias = str | int | float | bool | None

MAX_VALUES = 1000

_EXPRESSION = re.compile(r"([^=<>!]+)(>=|<=|=)(.*)", re.S)
_BOUNDS = {">=": "gte", "<=": "lte"}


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
    if filter is None:
        return []
    if not isinstance(filter, Mapping):
        raise UsageError('A filter is a mapping, such as {"team": ["a", "b"], "year": {"gte": 2020}}.')
    conditions = [_condition(str(key), wanted) for key, wanted in filter.items()]
    if sum(len(condition.values or "-") for condition in conditions) > MAX_VALUES:
        raise UsageError(f"A filter may have {MAX_VALUES:,} values. Use a range, or a field that they share.")
    return conditions


def _condition(key: str, wanted: object) -> Condition:
    if isinstance(wanted, Mapping):
        if not wanted or wanted.keys() - _BOUNDS.values() or any(isinstance(b, bool | None) for b in wanted.values()):
            raise UsageError(f'The range on {key!r} takes "gte", "lte" or both, each a number or a string.')
        return Condition(key, None, _scalar(key, wanted.get("gte")), _scalar(key, wanted.get("lte")))
    values = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
    return Condition(key, tuple(_scalar(key, value) for value in values))


def _scalar(key: str, value: Any) -> Scalar:
    if isinstance(value, date):
        return value.isoformat()
    if getattr(value, "shape", None) == ():  # one of NumPy's scalars
        value = value.item()
    if not isinstance(value, str | int | float | None):
        raise UsageError(f"The filter on {key!r} holds a {type(value).__name__}. Use strings, numbers or booleans.")
    return value
