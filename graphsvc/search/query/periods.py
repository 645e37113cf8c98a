"""The time that an English question names: "in the summer of 2025", "in Q2", "before 3 March", "last year"."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import regex

from graphsvc_core.dates.days import Days, Written, dates_in
from graphsvc_core.dates.relative import relative_dates
from graphsvc_core.text.values import MONTHS, english_month

# Each part of a year, by its first month and its length. The seasons are the northern ones.
_SEASONS = {"spring": (3, 3), "summer": (6, 3), "autumn": (9, 3), "fall": (9, 3), "winter": (12, 3)}
_STAGES = {"early": (1, 4), "start": (1, 2), "beginning": (1, 2), "mid": (5, 4), "late": (9, 4), "end": (11, 2)}
_ORDINALS = ["first", "second", "third", "fourth"]
_YEAR = r"(?P<year>(?:19|20)\d\d)(?![\w%]|[.,-]\d)"
_OF_YEAR = rf"(?:,?\s(?:of\s|in\s)?{_YEAR})"
_WHEN = r"(?<=\b(?:in|during|by|of|since|until|before|after|through|over|from|between|and|last|this|that)\s(?:the\s)?)"
_PART_OF_YEAR = regex.compile(
    rf"""(?ix)\b(?:
        (?P<unit>[qh])(?P<number>[1-4])\b{_OF_YEAR}?
      | (?P<ordinal>\L<ordinals>)\s(?P<unit>[qh])(?:uarter|alf(?=\sof\s\d))\b{_OF_YEAR}?
      | (?P<season>\L<seasons>){_OF_YEAR} | {_WHEN}(?P<season>\L<seasons>)\b
      | (?P<stage>\L<stages>)[\s-](?:of\s)?{_YEAR}
      | {_WHEN}(?P<month>\L<months>)\b(?!\.?,?\s\d)
      | {_WHEN}{_YEAR})""",
    ordinals=_ORDINALS,
    seasons=_SEASONS,
    stages=_STAGES,
    months=[english_month(number) for number in range(1, 13)],
)
_BOUND = regex.compile(
    r"(?ir)\b(?:(?P<before>before|prior\sto)|(?P<until>until|till|by|as\s(?:of|at))|(?P<after>after|since))"
    r"\s(?:the\s)?(?:end\sof\s)?$"
)
_ALL_TIME = Days(date.min.toordinal(), date.max.toordinal())


def period_asked(text: str, newest: Days) -> Days | None:
    """Return the days that a question is about, from its first date to its last.

    `newest` is the last day of the collection. It stands for today, so that a search gives the same result on any day.
    A date after that is only what the question speaks of.
    """
    found = [*dates_in(text)]
    for other in (*relative_dates(text, newest), *_parts_of_years(text, newest)):
        if not any(other.start < own.end and own.start < other.end for own in found):
            found.append(other)
    found = [own for own in found if len(own.readings) == 1 and own.readings[0].first <= newest.last]
    if not found:
        return None
    days = Days(min(own.readings[0].first for own in found), max(own.readings[0].last for own in found))
    bound = _BOUND.search(text, 0, found[0].start) if len(found) == 1 else None
    if not bound:
        return days
    if bound["after"]:
        return Days(days.first, _ALL_TIME.last)
    return Days(_ALL_TIME.first, days.first - 1 if bound["before"] else days.last)


def _parts_of_years(text: str, newest: Days) -> Iterator[Written]:
    """A part with no year is the latest that has begun."""
    for found in _PART_OF_YEAR.finditer(text):
        month, count = _months_of(found)
        with suppress(ValueError):  # it would lie outside the calendar
            days = Days.of_months(int(found["year"] or newest.start.year), month, count)
            if days.first > newest.last and not found["year"]:
                days = Days.of_months(newest.start.year - 1, month, count)
            yield Written(*found.span(), found[0], (days,))


def _months_of(found: regex.Match[str]) -> tuple[int, int]:
    if found["unit"]:
        number = int(found["number"] or _ORDINALS.index(found["ordinal"].lower()) + 1)
        count = 3 if found["unit"].lower() == "q" else 6
        return 1 + count * (number - 1), count
    if found["season"]:
        return _SEASONS[found["season"].lower()]
    if found["stage"]:
        return _STAGES[found["stage"].lower()]
    return (MONTHS[found["month"].lower()], 1) if found["month"] else (1, 12)
