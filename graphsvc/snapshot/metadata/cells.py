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
from graphsvc_core.dates.documents import DATE_KEY
from graphsvc_core.metadata import flattened, folded
from graphsvc_core.text.values import Conventions, Period, is_plain_number, number_of, periods_of, year_period

# PLAIN: a text of digits, which may be a code. PERIOD: a date, or what can stand for one, such as a year.
# IN_DOUBT: a date that is day-first or month-first. The last four are what it shows of how its file writes values.
TEXT, PLAIN, DOTTED, PRICE, PERIOD, DATE, IN_DOUBT, DAYS_FIRST, MONTHS_FIRST, POINTS, COMMAS = (
    1 << n for n in range(11)
)
NO_ZONE = -(1 << 31)
PREFIX = 16  # bytes
DERIVED_KEYS = ("file", "folder", DATE_KEY)

_PRICE = re.compile(r"-?\d+\.\d\d")
_YEAR = re.compile(r"[12]\d{3}")
_COMPACT_DATE = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_SHORT_HOUR = re.compile(r"^(?=\d:\d\d)")
_SECOND = timedelta(seconds=1)


class Value(NamedTuple):
    """One value of metadata, in all its readings. Times are in seconds, by the clock as written."""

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


def cells_of(document: Mapping[str, Any], date_batch: str) -> bytes:
    """Return the bytes of a CELL for each of a document's fields, in the order of `fields_of`."""
    file = word_hash(f"{document['source']}/{document['file']}" if document["file"] else f"\n{document['document_id']}")
    cells = [
        (word_hash(key), word_hash(date_batch) if key == DATE_KEY else file, read(value, key == "id"))
        for key, value in fields_of(document)
    ]
    return np.array(cells, CELL).tobytes()


def fields_of(document: Mapping[str, Any]) -> list[tuple[str, Scalar]]:
    """Return every key, folded, and value of a document: its id, its source, and each leaf of its metadata.

    Its file, its folders and the date that was read come last, each unless the metadata has a key of that name.
    """
    fields = [("id", document["document_id"]), ("source", document["source"])]
    fields += [(folded(key), value) for key, value in flattened("metadata", document["metadata"])]
    stated = {key for key, value in fields if value}
    path = f"{document['source']}/{document['file']}" if document["file"] else ""
    folders = [path[: slash.start()] for slash in re.finditer("/", path)][1:]  # the outermost is its source
    derived = [("file", path), *(("folder", folder) for folder in folders), (DATE_KEY, document["dated"])]
    return fields + [(key, value) for key, value in derived if value and f"metadata.{key}" not in stated]


def text_of(value: Scalar, is_id: bool) -> str:
    """Return the text by which a value is compared. Only an id keeps its letter case."""
    if is_id:  # of which 7 is "7"
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return folded(value) if isinstance(value, str) else json.dumps(value)


def ordering(text: str) -> bytes:
    """Return the bytes by which a text is ordered. They put 9:30 before 10:00."""
    return _SHORT_HOUR.sub("0", text).encode(errors="replace")


@lru_cache(maxsize=1 << 14, typed=True)
def read(value: Scalar, is_id: bool) -> Value:
    """Return a value as a text, and as the number and the date that it can be."""
    text = text_of(value, is_id)
    is_text = is_id or isinstance(value, str)
    typed = Value(word_hash(ascii(value)), word_hash(ascii(text)), ordering(text)[:PREFIX], TEXT * is_text)
    if not any(map(str.isdigit, text)):
        return typed
    if not is_text:
        return _dated(_counted(typed, Decimal(str(value))), _standing_for(text))
    if is_plain_number(text):
        typed = typed._replace(flags=TEXT | PLAIN | DOTTED * ("." in text) | PRICE * bool(_PRICE.fullmatch(text)))
    if is_id:
        return _dated(_counted(typed, number_of(text)), _standing_for(text)) if typed.flags & PLAIN else typed

    shown = Conventions()
    shown.see(text)
    signs = DAYS_FIRST * shown.days_first | MONTHS_FIRST * shown.months_first | POINTS * shown.points
    typed = _counted(typed._replace(flags=typed.flags | signs | COMMAS * shown.commas), number_of(text))
    comma_number = number_of(text, decimal_comma=True)
    if comma_number is not None:
        typed = typed._replace(comma_number=float(comma_number))
    periods = periods_of(text)
    if not periods:
        return _dated(typed, _standing_for(text))
    typed = _dated(typed._replace(flags=typed.flags | DATE | IN_DOUBT * (len(periods) > 1)), periods)
    return typed._replace(month_first_start=_seconds(periods_of(text, False)[0].start))


def _counted(typed: Value, number: Decimal | None) -> Value:
    """Return the value with this number, if there is one."""
    if number is None:
        return typed
    rest = float(number - Decimal(repr(float(number)))) if math.isfinite(float(number)) else 0
    return typed._replace(number=float(number), rest=rest, comma_number=float(number))


def _dated(typed: Value, periods: list[Period]) -> Value:
    """Return the value with the first of these periods, if there is one."""
    if not periods:
        return typed
    start, end, offset = periods[0]
    return typed._replace(
        flags=typed.flags | PERIOD,
        start=_seconds(start),
        month_first_start=_seconds(start),
        length=round((end - start) / _SECOND),
        zone=NO_ZONE if offset is None else offset // _SECOND,
    )


def _standing_for(text: str) -> list[Period]:
    """Return the period that digits such as 20240131 or 2024 can stand for, if any."""
    if found := _COMPACT_DATE.fullmatch(text):
        return periods_of("-".join(found.groups()))
    return [year_period(int(text))] if _YEAR.fullmatch(text) else []


def _seconds(time: datetime) -> int:
    return (time - datetime.min) // _SECOND
