"""Dates that are given from another, in English: "yesterday", "last March", "two weeks ago"."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

import regex

from graphsvc_core.dates.days import Days, Written
from graphsvc_core.text.values import english_month

_MONTHS = [english_month(number) for number in range(1, 13)]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_UNITS = "day|week|month|year"
# Not "the last week of term", "more than last year" or "last year's budget", none of which says when.
_RELATIVE = regex.compile(
    rf"""(?ix)(?<!\b(?:the|than|to|from|as|like|of|our|its|their)\s)\b(?:
        (?P<word>yesterday|last\snight|tomorrow)
      | (?P<count>\d{{1,2}}|one|\L<numbers>)\s(?P<unit>{_UNITS})s?\sago
      | (?P<way>last|next)\s(?:(?P<unit>week|month|year)|(?P<name>\L<names>))
    )\b(?!['’]s)""",
    numbers=_NUMBERS,
    names=[*_MONTHS, *_WEEKDAYS],
)
_CUE = regex.compile(r"(?i)yesterday|tomorrow|last\s|next\s|\sago")


def relative_dates(text: str, said: Days) -> Iterator[Written]:
    """Yield those of a text that was written on the day `said`. A week before or after counts as seven days."""
    if not said.is_one_day or not _CUE.search(text):
        return
    for found in _RELATIVE.finditer(text):
        with suppress(OverflowError, ValueError):  # it would lie outside the calendar
            yield Written(*found.span(), found[0], (_days_of(found, said.start),))


def when_stated(sentence: str, said: Days) -> Days:
    """Return the date of what a sentence states: its one relative date, or else the date on which it was said."""
    meant = {found.readings[0] for found in relative_dates(sentence, said)}
    return meant.pop() if len(meant) == 1 else said


def _days_of(found: regex.Match[str], today: date) -> Days:
    if word := found["word"]:
        return _shifted(today, "day", 1 if word.lower() == "tomorrow" else -1)
    if count := found["count"]:
        number = int(count) if count.isdigit() else 1 if count.lower() == "one" else _NUMBERS.index(count.lower()) + 1
        return _shifted(today, found["unit"].lower(), -number)
    way = 1 if found["way"].lower() == "next" else -1
    if unit := found["unit"]:
        return _shifted(today, unit.lower(), way)
    name = found["name"].lower()
    if name in _WEEKDAYS:
        return _shifted(today, "day", way * (way * (_WEEKDAYS.index(name) - today.weekday()) % 7 or 7))
    return _shifted(today, "month", way * (way * (_MONTHS.index(name) + 1 - today.month) % 12 or 12))


def _shifted(today: date, unit: str, count: int) -> Days:
    if unit == "year":
        return Days.of_months(today.year + count, 1, 12)
    if unit == "month":
        return Days.of_months(today.year, today.month + count)
    return Days.of_day(today + timedelta(days=count * (7 if unit == "week" else 1)))
