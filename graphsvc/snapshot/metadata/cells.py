"""A document's metadata as typed values. Each is read in every way that its file could mean it."""

import json
import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from graphsvc.options.filters import Scalar
from graphsvc.snapshot.phrases import word_hash
from graphsvc_core.metadata import flattened, folded
from graphsvc_core.text.values import Conventions, Period, is_plain_number, number_of, periods_of, year_period

# PLAIN: a text of digits, which may be a code. PERIOD: a date, or what can stand for one, such as a year.
# IN_DOUBT: a date that is day-first or month-first. The last four are what it shows of how its file writes values.
TEXT, PLAIN, DOTTED, PRICE, PERIOD, DATE, IN_DOUBT, DAYS_FIRST, MONTHS_FIRST, POINTS, COMMAS = (
    1 << n for n in range(11)
)
NO_ZONE = -(1 << 31)
PREFIX = 16  # bytes

_PRICE = re.compile(r"-?\d+\.\d\d")
_YEAR = re.compile(r"[12]\d{3}")
_COMPACT_DATE = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_SHORT_HOUR = re.compile(r"^(?=\d:\d\d)")
_SECOND = timedelta(seconds=1)


class Value(NamedTuple):
    """Times are in seconds, by the clock as written."""

    spelt: int  # a hash of the value as it is stored
    text: int  # and of its folded text
    prefix: bytes  # of the text by which it is ordered
    flags: int
    number: float = math.nan
    rest: float = 0  # what a float cannot hold of it
    comma_number: float = math.nan  # where decimals follow a comma
    start: int = 0  # where days come first
    month_first_start: int = 0
    length: int = 0
    zone: int = NO_ZONE


VALUE = np.dtype(list(zip(Value._fields, f"u8 u8 S{PREFIX} u2 f8 f8 f8 i8 i8 i4 i4".split(), strict=True)))
# `file` is alike for the documents of one file, which write their dates and numbers alike.
CELL = np.dtype([("key", "u8"), ("file", "u8"), ("value", VALUE)])


def cells_of(document: Mapping[str, Any]) -> bytes:
    """One for each of its `fields_of`."""
    file = word_hash(f"{document['source']}/{document['file']}" if document["file"] else f"\n{document['document_id']}")
    cells = [(word_hash(key), file, read(value, key == "id")) for key, value in fields_of(document)]
    return np.array(cells, CELL).tobytes()


def fields_of(document: Mapping[str, Any]) -> list[tuple[str, Scalar]]:
    """With folded keys."""
    own = [("id", document["document_id"]), ("source", document["source"])]
    return [*own, *((folded(key), value) for key, value in flattened("metadata", document["metadata"]))]


def text_of(value: Scalar, is_id: bool) -> str:
    if is_id:  # of which 7 is "7"
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return folded(value) if isinstance(value, str) else json.dumps(value)


def ordering(text: str) -> bytes:
    """9:30 is before 10:00."""
    return _SHORT_HOUR.sub("0", text).encode(errors="replace")


@lru_cache(maxsize=1 << 14, typed=True)
def read(value: Scalar, is_id: bool) -> Value:
    text = text_of(value, is_id)
    hashes = word_hash(ascii(value)), word_hash(ascii(text))
    own = Value(*hashes, ordering(text)[:PREFIX], TEXT * (is_id or isinstance(value, str)))
    if not any(map(str.isdigit, text)):
        return own
    if not own.flags:
        return _dated(_counted(own, Decimal(str(value))), _standing_for(text))
    if is_plain_number(text):
        own = own._replace(flags=TEXT | PLAIN | DOTTED * ("." in text) | PRICE * bool(_PRICE.fullmatch(text)))
    if is_id:
        return _dated(_counted(own, number_of(text)), _standing_for(text)) if own.flags & PLAIN else own
    (shown := Conventions()).see(text)
    signs = DAYS_FIRST * shown.days_first | MONTHS_FIRST * shown.months_first | POINTS * shown.points
    own = _counted(own._replace(flags=own.flags | signs | COMMAS * shown.commas), number_of(text))
    if (comma_number := number_of(text, decimal_comma=True)) is not None:
        own = own._replace(comma_number=float(comma_number))
    if not (periods := periods_of(text)):
        return _dated(own, _standing_for(text))
    own = _dated(own._replace(flags=own.flags | DATE | IN_DOUBT * (len(periods) > 1)), periods)
    return own._replace(month_first_start=_seconds(periods_of(text, False)[0].start))


def _counted(own: Value, number: Decimal | None) -> Value:
    if number is None:
        return own
    rest = float(number - Decimal(repr(float(number)))) if math.isfinite(float(number)) else 0
    return own._replace(number=float(number), rest=rest, comma_number=float(number))


def _dated(own: Value, periods: list[Period]) -> Value:
    if not periods:
        return own
    start, end, offset = periods[0]
    return own._replace(
        flags=own.flags | PERIOD,
        start=_seconds(start),
        month_first_start=_seconds(start),
        length=round((end - start) / _SECOND),
        zone=NO_ZONE if offset is None else offset // _SECOND,
    )


def _standing_for(text: str) -> list[Period]:
    if found := _COMPACT_DATE.fullmatch(text):
        return periods_of("-".join(found.groups()))
    return [year_period(int(text))] if _YEAR.fullmatch(text) else []


def _seconds(time: datetime) -> int:
    return (time - datetime.min) // _SECOND
