"""A document's date: from a field, its title, its file's name, a line at its head, or its folder's name."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

import regex

from graphsvc_core.dates.days import Days, Written, dates_in, readings_of
from graphsvc_core.metadata import flattened, folded
from graphsvc_core.records import HEAD_CHARACTERS, Document
from graphsvc_core.text.values import Conventions, is_day_or_month_first

DATE_KEY = "date"

_HEAD_LINES = 10
_LINE_CHARACTERS = 160
_LINE_WORDS = 14
# What a field or a line calls the date of writing, the most telling first. Dates that are due or expire are not meant.
_CHANGED = "updated?|modified|mod|revised|revision|edited|changed|reviewed|amended|stand"
_MADE = (
    "dated?|datum|fecha|datetime|timestamp|published|publish|publication|pub|issued?|effective|adopted|approved|sent"
    "|received|posted|written|recorded|held|meeting|created|creation|opened|submitted|reported"
)
_KEYS = [
    regex.compile(pattern)
    for pattern in (
        DATE_KEY,
        rf"(?:date)?(?:last)?(?:{_CHANGED})(?:at|on|date|time)?",
        rf"(?:date(?:of)?)?(?:{_MADE})(?:at|on|from|date|time)?|(?:report|order|invoice|entry)date",
        "year",
    )
]
_LABELS = [
    regex.compile(rf"(?i){pattern}(?: (?:date|on|at|from|as of|of meeting|and time))?(?: the)?$")
    for pattern in (
        rf"\b(?:{_CHANGED})",
        rf"(?:^(?:date|as of)|\b(?!date\b)(?:{_MADE}))",
    )
]
_WEEKDAY = regex.compile(r"(?i)\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b")
_CLOCK = regex.compile(r"(?i)(?:\bat |T)?\d\d?[:.]\d\d(?::\d\d)? ?(?:[ap]\.?m\.?)?(?: ?(?:z|utc|[a-z]{2,3}t)\b)?")
_PLACE = regex.compile(r"\p{Lu}[\p{L} -]{1,30}, (?:den |le )?")  # as a letter begins: "Leeds, 3 March 2025"
_YEAR = regex.compile(r"(?:1[89]|20)\d\d")
_UNIX_TIME = regex.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_SPACED_OR_COMPACT = regex.compile(r"(?<![\p{L}\d])((?:19|20)\d\d)( ?)([01]\d)\2([0-3]\d)(?:T?\d{4,6}Z?)?(?![\p{L}\d])")
_YEAR_FOLDER = regex.compile(r"(?<![^/])((?:19|20)\d\d)/([01]\d(?:-[0-3]\d)?|\p{L}{3,9})(?![\p{L}\d])")
_CODE_PREFIX = regex.compile(r"(?:\p{Lu}{2}-|#|(?i:no)\.? ?)$")


class Dating(NamedTuple):
    """`readings` are two where the day or the month could come first. `text` is what a filter compares.

    The documents of one `batch` write their dates alike, so that one of them may settle the doubt of another.
    """

    readings: tuple[Days, ...]
    text: str
    batch: str

    @property
    def days(self) -> Days | None:
        return self.readings[0] if len(self.readings) == 1 else None


def dating_of(document: Document) -> Dating | None:
    """Return the date from the first source that has one. A later source may only make that more exact."""
    dating = None
    for found in _stated(document):
        if dating is None or (found.days and any(reading.holds(found.days) for reading in dating.readings)):
            dating = found
        if dating.days and dating.days.is_one_day:
            break
    return dating


def date_of(document: Document) -> Days | None:
    """Return the document's date, if it alone leaves no doubt of that."""
    dating = dating_of(document)
    return dating.days if dating else None


def is_only_a_date(line: str, written: Written) -> bool:
    """Whether a line has nothing beside this date but a weekday, a time and marks."""
    return not any(map(str.isalnum, _without_time(f"{line[: written.start]} {line[written.end :]}")))


def _stated(document: Document) -> Iterator[Dating]:
    folder, _, name = document.id.rpartition("/")
    yield from _in_fields(document)
    yield from _in_name(document.heading, folder)
    yield from _in_name(name, folder)
    yield from _at_head(document.text[:HEAD_CHARACTERS], folder)
    yield from _in_name(_YEAR_FOLDER.sub(_with_year, document.id), folder)
    for part in reversed(folder.split("/")):
        yield from _in_name(part, folder)
        if _YEAR.fullmatch(part):
            yield Dating((Days.of_months(int(part), 1, 12),), part, folder)


def _in_fields(document: Document) -> Iterator[Dating]:
    batch = f"{document.source}/{document.file}" if document.file else f"\n{document.id}"
    fields = [
        ("".join(filter(str.isalpha, folded(key))), str(value).strip())
        for name, held in document.current_metadata.items()
        for key, value in flattened(name, held)
    ]
    for pattern in _KEYS:
        for value in (value for key, value in fields if pattern.fullmatch(key)):
            if readings := readings_of(value):
                yield Dating(readings, value, batch)
            elif _YEAR.fullmatch(value):
                yield Dating((Days.of_months(int(value), 1, 12),), value, batch)
            elif seconds := _UNIX_TIME.fullmatch(value):
                days = Days.of_day(datetime.fromtimestamp(int(seconds[1]), UTC))
                yield Dating((days,), days.iso, batch)
            else:
                yield from _in_name(value[:_LINE_CHARACTERS], batch)


def _in_name(name: str, batch: str) -> Iterator[Dating]:
    """Yield the date of a title or a name, if it has just one. A year alone is as likely to be its subject."""
    if not _YEAR.search(name):
        return
    name = _SPACED_OR_COMPACT.sub(r"\1-\3-\4", name.replace("_", "-"))
    dates = {found.readings: found for found in dates_in(name) if not _may_be_code(name, found)}
    if len(dates) == 1:
        [found] = dates.values()
        yield _dating(found, batch)


def _may_be_code(name: str, found: Written) -> bool:
    """Whether it could be another thing: INV-2024-03 a number, 2010-11 a season, and 24-02-13 of either century."""
    if not _YEAR.search(found.text):
        return True
    [days, *_] = found.readings
    if days.is_one_day or not found.text[:4].isdigit():
        return False
    return days.start.month == (days.start.year + 1) % 100 or bool(_CODE_PREFIX.search(name[: found.start]))


def _with_year(path: regex.Match[str]) -> str:
    """Spell the folders 2024/03 and 2024/March as one month. With a day as the next folder they are a date already."""
    year, rest = path.groups()
    if regex.match(r"/[0-3]\d(?!\d)", path.string, pos=path.end()):
        return path[0]
    return f"{year}-{rest}" if rest[0].isdigit() else f"{rest} {year}"


def _at_head(head: str, batch: str) -> Iterator[Dating]:
    """Yield the dates of short lines that label one as the date of writing, then of those with nothing else."""
    lines = islice(filter(str.strip, head.splitlines()), _HEAD_LINES)
    short = [line for line in lines if len(line) <= _LINE_CHARACTERS and len(line.split()) <= _LINE_WORDS]
    dated = [(line, found) for line in short if any(map(str.isdigit, line)) for found in dates_in(line)]
    conventions = Conventions()
    for _, found in dated:
        conventions.see(found.text)
    dated = [(line, found._replace(readings=readings_of(found.text, conventions.day_first))) for line, found in dated]
    for pattern in _LABELS:
        for line, found in dated:
            if pattern.search(_label(line[: found.start])):
                yield _dating(found, batch)
    for line, found in dated:
        is_placed = _PLACE.fullmatch(line[: found.start]) and not line[found.end :].strip(" .")
        if is_placed or is_only_a_date(line, found):
            yield _dating(found, batch)


def _label(before: str) -> str:
    """Return the words that stand before a date on its line. Those of a date that is still to come give none."""
    label = " ".join(regex.findall(r"\p{L}+", _without_time(regex.split(r"[;|·•]", before)[-1])))
    return "" if regex.search(r"(?i)\b(?:next|be|will)\b", label) else label


def _without_time(text: str) -> str:
    return _CLOCK.sub("", _WEEKDAY.sub("", text))


def _dating(found: Written, batch: str) -> Dating:
    says_order = is_day_or_month_first(found.text) and found.readings == readings_of(found.text)
    return Dating(found.readings, found.text if says_order else found.readings[0].iso, batch)
