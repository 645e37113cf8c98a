"""Reading a filter on documents' ids, sources and metadata. snapshot/metadata/ finds the documents that pass."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple, TypeAlias

from graphsvc_core.dates.days import readings_of
from graphsvc_core.dates.documents import DATE_KEY
from graphsvc_core.errors import UsageError

Filter: TypeAlias = Mapping[str, Any]
Scalar: TypeAlias = str | int | float | bool | None

MAX_VALUES = 1000

_EXPRESSION = re.compile(r"([^=<>!]+)(>=|<=|!=|=|<|>)(.*)", re.S)
_YEAR = re.compile(r"[0-9]{4}")
_OPERATORS = {">=": "gte", "<=": "lte", ">": "gt", "<": "lt", "!=": "ne"}


class Condition(NamedTuple):
    """A document needs a value that is one of `values`, or within all `bounds`; and none that is `barred`.

    If it `is_exact`, a value must be written as one of `values` is, and not merely mean the same.
    With a day `as_of`, a passage needs only not to be later than that.
    """

    key: str
    values: tuple[Scalar, ...] | None
    bounds: tuple[tuple[str, Scalar], ...] = ()
    barred: tuple[Scalar, ...] = ()
    is_exact: bool = False
    as_of: int | None = None


def parse_expressions(expressions: Iterable[str]) -> Filter:
    """The command line's form."""
    parsed: dict[str, Any] = {}
    for expression in expressions:
        if not (match := _EXPRESSION.fullmatch(expression)) or not match[1].strip() or match[3][:1] in ("=", "<", ">"):
            raise UsageError(
                f"--filter takes KEY, one of = != < <= > >=, and VALUE, all in quotes; not {expression!r}."
            )
        key = match[1].strip()
        operator = _OPERATORS.get(match[2])
        value = match[3].strip()
        known = parsed.setdefault(key, {} if operator else [])
        if isinstance(known, dict) != bool(operator) or (operator != "ne" and operator in known):
            raise UsageError(f"--filter on {key!r} takes either some values, or each kind of bound once.")
        if operator in (None, "ne"):
            (known.setdefault("ne", []) if operator else known).append(value)
        else:
            known[operator] = value
    return parsed


def conditions_of(filter: object, as_of: object = None) -> list[Condition]:
    if as_of is not None:
        return [*conditions_of(filter), Condition(DATE_KEY, None, as_of=_last_day_of(as_of))]
    if filter is None:
        return []
    if not isinstance(filter, Mapping):
        raise UsageError('A filter is a mapping, such as {"team": ["a", "b"], "year": {"gte": 2020}}.')
    conditions = [_condition(str(key), wanted) for key, wanted in filter.items()]
    if sum(len(condition.values or condition.barred or "-") for condition in conditions) > MAX_VALUES:
        raise UsageError(f"A filter may have {MAX_VALUES:,} values. Use a range, or a field that they share.")
    return conditions


def scope_of(filter: object) -> tuple[Condition, ...]:
    """The conditions of an API key. The case 2024-01 is not the month that holds the case 2024-01-07."""
    return tuple(condition._replace(is_exact=True) for condition in conditions_of(filter))


def _last_day_of(given: object) -> int:
    text = (given.isoformat() if isinstance(given, date) else str(given)).strip()
    readings = readings_of(f"{text}-12" if _YEAR.fullmatch(text) else text)
    if len(readings) > 1:
        raise UsageError(f"The date {text!r} could be day-first or month-first. Write it as YYYY-MM-DD.")
    if not readings:
        raise UsageError(f"--as-of takes a day, a month or a year, such as 2025-03-31; not {text[:100]!r}.")
    return readings[0].last


def _condition(key: str, wanted: object) -> Condition:
    if not isinstance(wanted, Mapping):
        return Condition(key, _scalars(key, wanted))
    bounds = tuple((name, _scalar(key, bound)) for name, bound in wanted.items() if name != "ne")
    if not wanted or wanted.keys() - _OPERATORS.values() or any(isinstance(b, bool | None) for _, b in bounds):
        raise UsageError(
            f'The filter on {key!r} takes "ne", or the bounds "gt", "gte", "lt" and "lte" as numbers or strings.'
        )
    return Condition(key, None, bounds, _scalars(key, wanted.get("ne", ())))


def _scalars(key: str, wanted: object) -> tuple[Scalar, ...]:
    return tuple(
        _scalar(key, own) for own in (wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted])
    )


def _scalar(key: str, value: Any) -> Scalar:
    if isinstance(value, date):
        return value.isoformat()
    if getattr(value, "shape", None) == ():  # one of NumPy's scalars
        value = value.item()
    if not isinstance(value, str | int | float | None):
        raise UsageError(f"The filter on {key!r} holds a {type(value).__name__}. Use strings, numbers or booleans.")
    return value
