"""Dates and numbers, as people write them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

# In English, German, French, Spanish, Italian and Dutch. A name may be cut to three letters or more.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari",
    "february februar février febrero febbraio februari",
    "march märz mrz mars marzo maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio mei",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august août agosto augustus",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember décembre diciembre dicembre",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "pst": -8, "pdt": -7}
_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +|,? at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{1,9})?)?"
    r" ?(?P<half>[ap])?(?(half)\.?m\.?)"
    r" ?(?P<zone>z|utc|[a-z]{2,3}t)? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)?(?: \(\w+\))?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_EITHER_WAY = re.compile(rf"{_WEEKDAY}(?P<first>\d\d?)(?P<mark>[./-]) ?(?P<other>\d\d?)(?P=mark) ?{_YEAR}{_TIME}")
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<year>\d{{4}})(?P<mark>[./-])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_TIME}",
        r"(?P<year>\d{4})-(?P<month>\d\d)",
        rf"{_WEEKDAY}{_DAY}[ /-]?(?:de |of )?{_NAME}[ ,/-]{{0,2}}(?:de )?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME}[ -]{_DAY}[ ,-]{{1,2}}{_YEAR}{_TIME}",
        rf"{_NAME}[ -](?P<year>\d{{4}})",
    )
]
_CURRENCY = r"(?:[a-z]{0,2}[$€£¥₹₩₽]|usd|eur|gbp|chf|jpy|cad|aud|sek|nok|dkk|pln|czk|inr|kr\.?|zł|kč)"
_AMOUNT = re.compile(rf"(\()?([+−-]?) ?{_CURRENCY}? ?([+−-]?)([\d.,][\d.,'’ ]{{0,60}}?) ?(?:{_CURRENCY}|%)?(?(1)\))")
_POINT = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:([,'’ ])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?")
_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:([.'’ ])\d{3})(?:\1\d{3})*)(?:,\d+)?")
_PLAIN = re.compile(r"[+-]?(?:\d{1,100}\.?\d{0,100}|\.\d{1,100})(?:e[+-]?\d{1,3})?")
_LONGEST = 64  # characters of a date or a number


class Period(NamedTuple):
    """From `start` until before `end`, by the clock as written. `offset` is from UTC."""

    start: datetime
    end: datetime
    offset: timedelta | None = None


@dataclass(slots=True)
class Conventions:
    """What the values of one column of one file show of how they are written. `doubtful` is a date that does not."""

    days_first: bool = False
    months_first: bool = False
    points: bool = False
    commas: bool = False
    doubtful: str = ""

    @property
    def day_first(self) -> bool | None:
        return self.days_first if self.days_first != self.months_first else None

    @property
    def decimal_comma(self) -> bool:
        return self.commas and not self.points

    def see(self, text: str) -> None:
        if found := _EITHER_WAY.fullmatch(plainly := _plainly(text)):
            first = int(found["first"])
            other = int(found["other"])
            self.days_first |= first > 12 >= other
            self.months_first |= other > 12 >= first
            self.doubtful = self.doubtful or text * (len(periods_of(text)) > 1)
        elif amount := _AMOUNT.fullmatch(plainly):
            point, comma = (bool(pattern.fullmatch(amount[4])) for pattern in (_POINT, _COMMA))
            self.points |= point and not comma
            self.commas |= comma and not point


def periods_of(text: str, day_first: bool | None = None) -> list[Period]:
    """None if it is no date, and two if it is one like 03/04/2024 and `day_first` does not say which.

    With dots, the day comes first wherever they are used; and the year has four digits, as 1.2.10 is a version.
    """
    plainly = _plainly(text)
    if found := _EITHER_WAY.fullmatch(plainly):
        parts = found.groupdict()
        dotted = found["mark"] == "."
        if dotted and len(parts["year"]) == 2 and len(parts["first"] + parts["other"]) < 4:
            return []
        orders = {True: ("first", "other"), False: ("other", "first")}
        readings = {
            own: _period(parts | {"day": parts[day], "month": parts[month]}) for own, (day, month) in orders.items()
        }
        preferred = readings.get(True if dotted and day_first is None else day_first)  # type: ignore[arg-type]
        return [preferred] if preferred else list(dict.fromkeys(filter(None, readings.values())))
    periods = (_period(found.groupdict()) for pattern in _DATES if (found := pattern.fullmatch(plainly)))
    return [period for period in periods if period][:1]


def is_day_or_month_first(text: str) -> bool:
    """Whether a text is a date in digits that ends with its year."""
    return bool(_EITHER_WAY.fullmatch(_plainly(text)))


def english_month(number: int) -> str:
    return _MONTH_NAMES[number - 1].split()[0]


def year_period(year: int) -> Period:
    return Period(datetime(year, 1, 1), datetime(year + 1, 1, 1))


def number_of(text: str, *, decimal_comma: bool = False) -> Decimal | None:
    """`decimal_comma` decides for 1,200 and 1.200, which could be either."""
    plainly = _plainly(text)
    if not (found := _AMOUNT.fullmatch(plainly)):
        return Decimal(plainly) if _PLAIN.fullmatch(plainly) else None
    for pattern in (_COMMA, _POINT) if decimal_comma else (_POINT, _COMMA):
        if pattern.fullmatch(found[4]):
            digits = re.sub(r"[^\d,]" if pattern is _COMMA else r"[^\d.]", "", found[4]).replace(",", ".")
            return Decimal(f"{'-' * bool(found[1] or (found[2] + found[3]).strip('+'))}{digits}")
    return None


def is_plain_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text))


def _plainly(text: str) -> str:
    return " ".join(text.lower().split()) if len(text) <= _LONGEST else ""


def _period(parts: dict[str, str]) -> Period | None:
    with suppress(ValueError, KeyError, OverflowError):
        year = int(parts["year"])
        month = MONTHS[parts["name"]] if "name" in parts else int(parts["month"])
        year += 0 if len(parts["year"]) == 4 else 2000 if year < 69 else 1900  # as POSIX reads two digits
        if "day" not in parts:
            return Period(datetime(year, month, 1), datetime(year + month // 12, month % 12 + 1, 1))
        day = datetime(year, month, int(parts["day"]))
        if not parts["hour"]:
            return _lasting(day, timedelta(days=1))
        hour = int(parts["hour"]) % 12 + 12 * (parts["half"] == "p") if parts["half"] else int(parts["hour"])
        start = day.replace(hour=hour, minute=int(parts["minute"]), second=int(parts["second"] or 0))
        return _lasting(start, timedelta(seconds=1 if parts["second"] else 60), _offset(parts))
    return None


def _lasting(start: datetime, length: timedelta, offset: timedelta | None = None) -> Period:
    """9999-12-31 is how many tables say "never"."""
    return Period(start, start + min(length, datetime.max - start), offset)


def _offset(parts: dict[str, str]) -> timedelta | None:
    if written := parts["offset"]:
        digits = written[1:].replace(":", "")
        hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
        return timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if written[0] == "-" else 1)
    return timedelta(hours=_ZONES[parts["zone"]]) if parts["zone"] in _ZONES else None  # BST and CST could be several
