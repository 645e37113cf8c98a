"""The values of one key, compared as people mean them."""

import json
import math
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from operator import itemgetter
from typing import NamedTuple

from graphsvc.options.filters import Condition, Scalar
from graphsvc_core.errors import UsageError
from graphsvc_core.text.values import Conventions, Period, compared, is_plain_number, number_of, periods_of, year_period

_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # 007, +44 and 1e5 are codes
_PRICE = re.compile(r"-?\d+\.\d\d")
_YEAR = re.compile(r"[12]\d{3}")
_DAYS = timedelta(days=2)  # more than any two zones are apart
_COMPACT_DATE = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_SHORT_HOUR = re.compile(r"^(?=\d:\d\d)")
_MINUTE = timedelta(minutes=1)
_ORDERS = {"gt": (1,), "gte": (0, 1), "lt": (-1,), "lte": (-1, 0)}


class Cell(NamedTuple):
    """`file` is alike for the documents of one file, which write their dates and numbers alike."""

    value: Scalar
    row: int
    file: str | int


class _Value(NamedTuple):
    """A number `is_code` if it is a text of digits, as versions are. A date in doubt has two `periods`."""

    text: str
    number: Decimal | None = None
    is_code: bool = False
    periods: tuple[Period, ...] = ()
    is_text: bool = True


class Column:
    def __init__(self, cells: Sequence[Cell], *, is_exact: bool) -> None:
        self._is_exact = is_exact
        files = defaultdict[str | int, Conventions](Conventions)
        for value, _, file in () if is_exact else cells:
            if isinstance(value, str):
                files[file].see(value)
        written = defaultdict(list)
        for value, row, file in cells:
            own = files.get(file) or Conventions()
            written[type(value), value, own.day_first, own.decimal_comma].append(row)  # with the type, as True == 1
        self._rows: dict[_Value, list[int]] = defaultdict(list)
        digits = {value for _, value, _, _ in written if isinstance(value, str) and is_plain_number(value)}
        are_prices = not is_exact and len(digits) > 1 and all(map(_PRICE.fullmatch, digits))
        for (_, value, day_first, comma), rows in written.items():
            read = self._read(value, day_first, decimal_comma=comma)
            self._rows[read._replace(is_code=False) if are_prices else read] += rows
        self._by_text, self._by_number = defaultdict(list), defaultdict(list)
        for read in self._rows:
            self._by_text[read.text].append(read)
            self._by_number[read.number].append(read)
        self._dates = sorted(((at.start, read) for read in self._rows for at in read.periods), key=itemgetter(0))

    def matching(self, condition: Condition) -> tuple[list[int], list[str]]:
        """The documents with a value that fits; and the dates that fit in only one of their two readings."""
        if condition.values is not None or not condition.bounds:
            verdicts = [pair for wanted in condition.values or condition.barred for pair in self._equal(wanted)]
        else:
            bounds = [(_ORDERS[name], self._bound(bound)) for name, bound in condition.bounds]
            verdicts = [
                (
                    own,
                    [
                        all(_order(own, period, bound) in orders for orders, bound in bounds)
                        for period in own.periods or [None]
                    ],
                )
                for own in self._rows
            ]
        rows = [row for own, fits in verdicts if all(fits) for row in self._rows[own]]
        return rows, [own.text for own, fits in verdicts if any(fits) and not all(fits)]

    def barred(self, condition: Condition) -> list[int]:
        return [
            row
            for value in condition.barred
            for own, fits in self._equal(value)
            if any(fits)
            for row in self._rows[own]
        ]

    def _equal(self, given: Scalar) -> Iterator[tuple[_Value, list[bool]]]:
        """Two texts of digits are never compared as numbers: "2.1" and "2.10" differ, but in a column of prices."""
        wanted = self._read(given)
        for own in self._by_text.get(wanted.text, ()):
            yield own, [True]
        for own in self._by_number.get(wanted.number, ()) if wanted.number is not None else ():
            is_asked = not wanted.is_code or (not own.is_code and bool(_NUMERAL.fullmatch(wanted.text)))
            yield own, [is_asked and (not own.is_code or own.text == f"{Decimal(wanted.number or 0).normalize():f}")]
        if self._dates and len(periods := _periods(wanted)) == 1:
            longest = periods[0].end - periods[0].start
            first = bisect_left(self._dates, -_DAYS, key=lambda pair: pair[0] - periods[0].start)
            last = bisect_left(self._dates, _DAYS, key=lambda pair: pair[0] - periods[0].end)
            for own in {own for _, own in self._dates[first:last] if own.text != wanted.text}:
                yield (
                    own,
                    [not compared(at, periods[0]) and at.end - at.start <= max(longest, _MINUTE) for at in own.periods],
                )

    def _bound(self, given: Scalar) -> _Value:
        if len((bound := self._read(given)).periods) > 1:
            raise UsageError(f"The filter's date {given!r} could be day-first or month-first. Write it as YYYY-MM-DD.")
        return bound

    def _read(self, value: Scalar, day_first: bool | None = None, *, decimal_comma: bool = False) -> _Value:
        if self._is_exact:  # ids, of which 7 is "7"
            text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
            return _Value(text, number_of(text) if is_plain_number(text) else None, is_code=True)
        if isinstance(value, str):
            text = folded(value)
            is_code = is_plain_number(text) and not (decimal_comma and "." in text)
            return _Value(
                text, number_of(text, decimal_comma=decimal_comma), is_code, tuple(periods_of(text, day_first))
            )
        is_number = not isinstance(value, bool | None) and (isinstance(value, int) or math.isfinite(value))
        return _Value(json.dumps(value), Decimal(str(value)) if is_number else None, is_text=False)


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


def _periods(value: _Value) -> tuple[Period, ...]:
    if found := _COMPACT_DATE.fullmatch(value.text):
        return tuple(periods_of("-".join(found.groups())))
    return (year_period(int(value.text)),) if _YEAR.fullmatch(value.text) else value.periods


def _order(value: _Value, period: Period | None, bound: _Value) -> int | None:
    """Dates compare with dates, numbers with numbers, and other texts with each other. `period` is the value's."""
    if value.number is not None and bound.number is not None:
        return (value.number > bound.number) - (value.number < bound.number)
    if (period or bound.periods) and (own := period or next(iter(_periods(value)), None)) and _periods(bound):
        return compared(own, _periods(bound)[0])
    if period or bound.periods or bound.number is not None or not value.is_text:
        return None
    first, second = (_SHORT_HOUR.sub("0", own.text) for own in (value, bound))  # 9:30 is before 10:00
    return (first > second) - (first < second)
