"""The dated parts of a log, a changelog or a chat: sections under dated headings, and lines that begin with a date."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from graphsvc_core.dates.days import Days, Written, dates_in, readings_of
from graphsvc_core.dates.documents import date_of, is_only_a_date
from graphsvc_core.records import IndexedDocument
from graphsvc_core.text.layout import Heading, find_headings
from graphsvc_core.text.values import Conventions

_PREAMBLE = 500  # characters that may stand before a log's first entry
_STAMP_CHARACTERS = 80
_MAY_BE_STAMPED = regex.compile(r"(?m)^(?![#|]).{0,50}?(?:(?:19|20)\d\d|\d[./]\d\d?[./]\d\d)")
# A mark and a weekday; or a speaker, and a bracket.
_BEFORE_STAMP = regex.compile(r"[-*•\s\[(_]*(?:\p{L}{3,9},? )?|[^:\n]{1,40} [\[(]")
_AFTER_STAMP = regex.compile(r"(?P<time>(?:,? |T|,? at )\d\d?:\d\d)|[*_]*(?:\s*$|[\]):]|\s[-–—]\s)")


class Entry(NamedTuple):
    """From `start` until the next entry, a text has these `days`. With none, it has its document's date."""

    start: int
    days: Days | None


class _Stamp(NamedTuple):
    start: int
    written: Written
    has_time: bool


def section_dates(indexed: IndexedDocument) -> list[Days | None]:
    """Return, by passage, the date of its section. One that takes in several has the latest."""
    text = indexed.document.text
    headings = list(find_headings(text))
    stamps = _stamps(text)
    entries = _under_headings(headings)
    if not entries and not stamps:
        return [None] * len(indexed.passages)
    stamped = _entries_of(stamps)
    if stamped:
        entries = _merged(entries, stamped, headings)
    own = date_of(indexed.document)
    is_timed = bool(stamped) and stamps[0].has_time
    if own and not is_timed and all(entry.days.first > own.last for entry in entries if entry.days):
        entries = []  # all lie ahead of the document, so they are a plan
    starts = [entry.start for entry in entries]
    dates = []
    for passage in indexed.passages:
        first = max(bisect_right(starts, passage.start) - 1, 0)
        inside = entries[first : bisect_left(starts, passage.end)]
        dates.append(max((entry.days for entry in inside if entry.days), default=None))
    return dates


def day_starts(text: str) -> list[int]:
    """Return where the stamped lines of a log go on to another day."""
    entries = _entries_of(_stamps(text))
    return [later.start for earlier, later in pairwise(entries) if later.days != earlier.days]


def _under_headings(headings: list[Heading]) -> list[Entry]:
    """A heading counts if it is only a day, or if it is one of several at its level that have dates."""
    dated = {heading: dates[0] for heading in headings if len(dates := _dates_of(heading)) == 1}
    dated = dict(zip(dated, _settled(list(dated.values())), strict=True))
    counts = Counter(level for level, _ in {(heading.level, found.readings) for heading, found in dated.items()})
    entries = []
    trail: list[tuple[int, Days | None]] = []  # the level and the date of each section that is open
    for heading in headings:
        trail = [(level, days) for level, days in trail if level < heading.level]
        days = trail[-1][1] if trail else None
        found = dated.get(heading)
        if found and len(found.readings) == 1:
            is_a_day = found.readings[0].is_one_day and is_only_a_date(heading.text, found)
            if counts[heading.level] > 1 or (is_a_day and heading is not headings[0]):
                days = found.readings[0]
        trail.append((heading.level, days))
        entries.append(Entry(heading.start, days))
    return entries if any(entry.days for entry in entries) else []


def _dates_of(heading: Heading) -> list[Written]:
    return list(dates_in(heading.text)) if any(map(str.isdigit, heading.text)) else []


def _stamps(text: str) -> list[_Stamp]:
    stamps = []
    for likely in _MAY_BE_STAMPED.finditer(text):
        line = text[likely.start() : likely.start() + _STAMP_CHARACTERS].partition("\n")[0]
        found = next(dates_in(line), None)
        if not found or not found.readings[0].is_one_day or not _BEFORE_STAMP.fullmatch(line, 0, found.start):
            continue
        if after := _AFTER_STAMP.match(line, found.end):
            stamps.append(_Stamp(likely.start(), found, bool(after["time"])))
    return stamps


def _entries_of(stamps: list[_Stamp]) -> list[Entry]:
    """Return an entry for each stamp if they make a log: several, from the text's head on, and in order of time."""
    if len(stamps) < 2 or stamps[0].start > _PREAMBLE:
        return []
    dates = _settled([stamp.written for stamp in stamps])
    if any(len(found.readings) > 1 for found in dates):
        return []
    days = [found.readings[0] for found in dates]
    is_timed = all(stamp.has_time for stamp in stamps)
    if not is_timed and sorted(days) not in (days, days[::-1]):
        return []
    return [Entry(stamp.start, own) for stamp, own in zip(stamps, days, strict=True)]


def _settled(dates: list[Written]) -> list[Written]:
    """Read the dates of one text alike, where some show whether the day or the month comes first."""
    conventions = Conventions()
    for found in dates:
        conventions.see(found.text)
    return [found._replace(readings=readings_of(found.text, conventions.day_first)) for found in dates]


def _merged(sections: list[Entry], stamped: list[Entry], headings: list[Heading]) -> list[Entry]:
    """A stamp holds until the next one, or the next heading."""
    sections = sections or [Entry(heading.start, None) for heading in headings]
    return sorted([*sections, *stamped], key=lambda entry: entry.start)


def passage_dates(indexed: IndexedDocument) -> Iterator[Days | None]:
    """Yield, by passage, the date of its section, or else of its document."""
    own = date_of(indexed.document)
    return (days or own for days in section_dates(indexed))
