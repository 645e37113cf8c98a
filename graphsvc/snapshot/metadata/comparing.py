"""Comparing a column's values with a filter's, as people mean them."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from graphsvc.options.filters import Scalar
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.metadata.cells import (
    COMMAS,
    DATE,
    DAYS_FIRST,
    DOTTED,
    IN_DOUBT,
    MONTHS_FIRST,
    NO_ZONE,
    PERIOD,
    PLAIN,
    POINTS,
    PREFIX,
    TEXT,
    Value,
    ordering,
    read,
    text_of,
)
from graphsvc_core.errors import UsageError
from graphsvc_core.lazy import lazy
from graphsvc_core.text.values import number_of

_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # 007, +44 and 1e5 are codes
_MINUTE = 60
_MOST_DIGITS = 100  # Python refuses to read a number of thousands
_PASSES: dict[str, Callable[[Array, int], Array]] = {
    "gt": np.greater,
    "gte": np.greater_equal,
    "lt": np.less,
    "lte": np.less_equal,
}


@dataclass(frozen=True)
class ColumnValues:
    """The distinct `values` of a column, read by the conventions of one file, which are the flags `shown`.

    A comparison returns two rows of flags, with a column for each value. The rows differ where a date could be
    day-first or month-first.
    """

    values: Array
    shown: int
    are_ids: bool
    are_prices: bool
    text: Callable[[int], str]  # of a value, which is slow to get

    def equal(self, given: Sequence[Scalar]) -> Array:
        """Flag the values that mean one of `given`. The texts "2.1" and "2.10" differ, except in a column of prices."""
        wanted = [read(value, self.are_ids) for value in given]
        fits = np.tile(np.isin(self.values["text"], np.array([each.text for each in wanted], np.uint64)), (2, 1))
        if self.are_ids:
            return fits
        if numbers := [each.number for each in wanted if not math.isnan(each.number)]:
            rows = np.flatnonzero(np.isin(self._numbers, numbers))
            for value, typed in zip(given, wanted, strict=True):
                fits[:, self._equal_numbers(rows, text_of(value, False), typed)] = True
        for typed in wanted:
            if typed.flags & (PERIOD | IN_DOUBT) == PERIOD and self._has(DATE).any():
                is_short = self._has(DATE) & (self.values["length"] <= max(typed.length, _MINUTE))
                fits |= is_short & (self._period_order(typed) == 0)
        return fits

    def identical(self, given: Sequence[Scalar]) -> Array:
        """Flag the values that are one of `given`, letter for letter.

        Only the type may differ: a CSV file has only texts.
        """
        hashes = [read(form, self.are_ids).spelt for value in given for form in _typed_forms(value)]
        return np.tile(np.isin(self.values["spelt"], np.array(hashes, np.uint64)), (2, 1))

    def within(self, bounds: Sequence[tuple[str, Scalar]]) -> Array:
        """Flag the values that meet every bound, such as ("gte", 5)."""
        fits = np.ones((2, len(self.values)), bool)
        for name, bound in bounds:
            fits &= _PASSES[name](self._order(bound), 0)
        return fits

    def sort_key(self, value: int) -> tuple[int, float, bytes] | None:
        """Return what orders a value among the others; or `None` if it is empty."""
        if self._flags[value] & DATE:
            return 0, float(self._starts[0, value]), b""
        if not math.isnan(self._numbers[value]):
            return 1, float(self._numbers[value]), b""
        prefix = self.values["prefix"][value]
        if not prefix or (prefix == b"null" and not self._flags[value] & TEXT):
            return None
        return 2, 0, bytes(prefix) if len(prefix) < PREFIX else ordering(self.text(value))

    def _equal_numbers(self, rows: Array, text: str, wanted: Value) -> Array:
        """Return those of `rows` that have the wanted number.

        A text of digits may be a code, and must be spelt alike.
        """
        rows = rows[(self._numbers[rows] == wanted.number) & (self.values["rest"][rows] == wanted.rest)]
        are_codes = (self._flags[rows] & (PLAIN | DOTTED * self._has_commas) == PLAIN) & (not self.are_prices)
        if wanted.flags & PLAIN or not len(rows):
            return np.asarray(rows[~are_codes & bool(_NUMERAL.fullmatch(text))])
        plainest = read(f"{(number_of(text) or Decimal()).normalize():f}", False)
        return np.asarray(rows[~are_codes | (self.values["text"][rows] == plainest.text)])

    def _order(self, given: Scalar) -> Array:
        """Return -1, 0 or 1 as each value is less than `given`, equal or greater; or NaN if it is of another kind."""
        bound = read(given, self.are_ids)
        if bound.flags & IN_DOUBT:
            raise UsageError(f"The filter's date {given!r} could be day-first or month-first. Write it as YYYY-MM-DD.")
        order = np.full((2, len(self.values)), np.nan, np.float32)
        is_number = not math.isnan(bound.number)
        if not is_number and not bound.flags & DATE:
            rows = np.flatnonzero(self._flags & (TEXT | DATE) == TEXT)
            order[:, rows] = self._text_order(rows, ordering(text_of(given, self.are_ids)))
        if bound.flags & PERIOD:
            np.copyto(order, self._period_order(bound), where=self._has(PERIOD if bound.flags & DATE else DATE))
        if is_number:
            numbers = self._numbers
            rest = self.values["rest"]
            with np.errstate(invalid="ignore"):
                signs = np.sign(np.where(numbers == bound.number, rest - bound.rest, numbers - bound.number))
            np.copyto(order, signs, where=~np.isnan(numbers))
        return order

    def _period_order(self, bound: Value) -> Array:
        """Return -1, 0 or 1 as each value's period is before `bound`, overlaps it or is after.

        Zones count if both have one.
        """
        starts = self._starts - bound.start
        zones = self.values["zone"]
        if bound.zone != NO_ZONE:
            starts -= np.where(zones == NO_ZONE, 0, zones.astype(np.int64) - bound.zone)
        return np.asarray((starts >= bound.length).astype(np.int8) - (starts <= -self.values["length"]))

    def _text_order(self, rows: Array, bound: bytes) -> Array:
        """Return -1, 0 or 1 for the texts `rows` beside `bound`. A whole text is read only where its prefix ties."""
        prefixes = self.values["prefix"][rows]
        order = (prefixes > bound[:PREFIX]).astype(np.int8) - (prefixes < bound[:PREFIX])
        for at in np.flatnonzero(order == 0).tolist():
            whole = ordering(self.text(rows[at]))
            order[at] = (whole > bound) - (whole < bound)
        return np.asarray(order)

    def _has(self, flag: int) -> Array:
        return np.asarray(self._flags & flag > 0)

    @property
    def _has_commas(self) -> bool:
        return self.shown & (POINTS | COMMAS) == COMMAS

    @lazy
    def _flags(self) -> Array:
        return np.ascontiguousarray(self.values["flags"])

    @lazy
    def _numbers(self) -> Array:
        return np.ascontiguousarray(self.values["comma_number" if self._has_commas else "number"])

    @lazy
    def _starts(self) -> Array:
        """The start of each value's period: in one row if the file shows how it writes dates, and else in two."""
        order = self.shown & (DAYS_FIRST | MONTHS_FIRST)
        by_day = self.values["start"]
        by_month = self.values["month_first_start"]
        if order in (DAYS_FIRST, MONTHS_FIRST):
            return np.asarray(by_day if order == DAYS_FIRST else by_month)[None]
        return np.stack([by_day, np.where(self._has(IN_DOUBT), by_month, by_day)])


def _typed_forms(value: Scalar) -> list[Scalar]:
    """Return the value, and the one of another type that is written alike: 2020 and "2020", or true and "true"."""
    if not isinstance(value, str):
        return [value] if value is None else [value, json.dumps(value)]
    if value in ("true", "false") or (_NUMERAL.fullmatch(value) and len(value) <= _MOST_DIGITS):
        typed = json.loads(value)
        if json.dumps(typed) == value:
            return [value, typed]
    return [value]
