"""Short names such as ADR 3 and INC-87. A document's own is learned from its title, its id or its first field."""

from pathlib import PurePosixPath
from typing import NamedTuple

import regex

from graphsvc_core.records import Document
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.extractors.capitals import CALENDAR

_CODE = r"(?P<series>[A-Za-z]{2,12})(?P<gap>[-_ \u00a0]?|[ ]?\#|[ ]No\.?[ ])(?P<number>\d{1,7})(?![\w%]|[.,/-]\d)"
CODE = regex.compile(rf"(?<![\w/.\-]){_CODE}")
_OPENS_TITLE = regex.compile(rf"\[?{_CODE}(?:$|\]|[:.]\s|\s[-–—|]\s|(?<=\p{{Lu}}{{2}}.?\d+)\s)")
_OPENS_FILE = regex.compile(_CODE.replace(r"[\w%]", r"[^\W_]"))
_NUMBERED = regex.compile(r"(\d{1,5})[-_. ]+\p{L}")
_NO_SERIES = STOP_WORDS | CALENDAR | {month[:3] for month in CALENDAR} | {"usd", "eur", "gbp", "row", "since", "until"}


class ShortName(NamedTuple):
    """One that `is_written` appears as such in the document or its title, and so is the name of its entity."""

    series: str
    number: int
    text: str
    is_written: bool = True


def short_name_at(match: regex.Match[str]) -> ShortName | None:
    series = match["series"]
    number = int(match["number"])
    if series.lower() in _NO_SERIES:
        return None
    return ShortName(series.lower(), number, f"{series}{'-' if match['gap'] == '-' else ' '}{number}")


def is_code(text: str) -> bool:
    return bool((match := CODE.fullmatch(text)) and match["series"].isupper() and short_name_at(match))


def own_short_name(document: Document) -> ShortName | None:
    path = PurePosixPath(document.id.replace("#", "/"))
    stem = path.stem if path.suffix[1:].isalpha() else path.name
    is_file_name = document.title == stem.replace("_", " ")
    if not is_file_name and (match := _OPENS_TITLE.match(document.heading)) and (found := short_name_at(match)):
        return found._replace(is_written=not match["series"].islower())
    if (match := _OPENS_FILE.match(stem)) and (found := short_name_at(match)):
        return _as_used(found, document, is_written=match["series"].isupper())
    for key, value in document.fields.items():
        if key.lower() in ("key", "ticket", "number", "ref", "code", "issue key") and is_code(str(value)):
            return short_name_at(CODE.match(value))  # type: ignore[arg-type]
    if (number := _NUMBERED.match(stem)) and (match := CODE.fullmatch(f"{path.parent.name} {number[1]}")):
        found = short_name_at(match)  # adr/0003-use-mongodb.md
        return found and _as_used(found._replace(series=found.series.removesuffix("s")), document, is_written=False)
    return None


def _as_used(found: ShortName, document: Document, *, is_written: bool) -> ShortName:
    """The file pep-0440.md is PEP 440 if its text or its fields use that word; notes-2024.md is nothing of the kind."""
    if is_written:
        return found
    capitals = found.series.upper()
    is_used = found.series in map(str.lower, document.fields) or regex.search(rf"\b{capitals}\b", document.text)
    return ShortName(found.series, found.number, f"{capitals} {found.number}", bool(is_used))
