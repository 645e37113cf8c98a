"""What the value of a field names."""

from collections.abc import Iterator, Mapping
from typing import Any

import regex

from graphsvc_core.text.tokens import words
from graphsvc_ingest.extractors.capitals import CALENDAR, PARTICLES
from graphsvc_ingest.extractors.protocol import Name, NameKind
from graphsvc_ingest.resolution.names.people import personal_name
from graphsvc_ingest.resolution.names.words import is_ordinary
from graphsvc_ingest.resolution.structure.short_names import is_code

_MOST_WORDS = 8  # a longer value is prose, and the extractor's to read
_MOST_CHARACTERS = 80
_MOST_ITEMS = 30
_ITEM = regex.compile(r"(?:<[^<>]*>|\([^()]*\)|\"[^\"]*\"|(?!\sand\s)[^,;])+")
_AND = regex.compile(r"\s*(?:and\s+)?")
_CORE = regex.compile(
    r"""[\s*"\[]*(?P<core>.*?)[\s*"\]]*(?:\]\([^()]*\)|\s<[^<>]*>|\s\(\p{L}[^()]*\))?[\s*]*""", regex.S
)
_NO_VALUE = regex.compile(
    r"://|[`{}=]|[.!?]\s+\p{Lu}\p{Ll}+\s\p{Ll}|^\W*(?i:n/a|n\.a\.|null|tbd)?$|\b(?:I|[Ww]e|[Yy]ou|is|are|was|were|will)\s"
)
_INITIALS = regex.compile(r"\p{Lu}{2}")
_MONTHS = CALENDAR | {month[:3] for month in CALENDAR}
_PEOPLE = regex.compile(
    r"(?i)author|owner|assign|attend|present|chair|from|^to$|^cc$|report|contact|lead|manager|\bby\b"
)
_ROW_NUMBERS = ("", "#", "idx", "index", "row", "unnamed: 0")
# Labels that open a remark, and name no property.
_REMARKS = frozenset(
    [
        "a",
        "answer",
        "caution",
        "example",
        "examples",
        "hint",
        "important",
        "nb",
        "note",
        "notes",
        "ps",
        "q",
        "question",
        "see",
        "tip",
        "warning",
    ]
)


def field_values(key: str, value: str, start: int = -1) -> list[Name]:
    """One for each item of a list of names; none for prose. `start` is where the value stands, if anywhere."""
    if key.lower() in _REMARKS or len(value) > _MOST_ITEMS * _MOST_CHARACTERS:
        return []
    spans = [(_AND.match(value, item.start()).end(), item.end()) for item in _ITEM.finditer(value)]  # type: ignore[union-attr]
    items = [_value(key, value, *span, start) for span in spans if span[0] < span[1]]
    is_list = len(items) > 1 and all(item and item.kind == "name" and len(item.text) > 4 for item in items)
    least = 3 if value.rstrip()[-2:].isupper() and not is_of_people(key) else 2  # "Austin, TX" is one place
    is_list |= len(items) >= least and all(item and _may_be_a_person(item.text) for item in items)
    return list(filter(None, items[:_MOST_ITEMS] if is_list else [_value(key, value, 0, len(value), start)]))


def metadata_fields(metadata: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A list gives a field for each of its items. A row's number, and what is nested deeper, are for filters alone."""
    for key, held in metadata.items():
        if key.lower() in _ROW_NUMBERS and str(held).isdigit():
            continue
        for value in held[:_MOST_ITEMS] if isinstance(held, list) else [held]:
            if isinstance(value, str | int | float):
                yield key, str(value).lower() if isinstance(value, bool) else str(value)


def is_of_people(key: str) -> bool:
    """Whether a field with this key, or a list under this heading, is likely to name people."""
    return bool(_PEOPLE.search(key))


def predicate_of(key: str) -> str:
    plain = " ".join(key.replace("_", " ").split())
    return plain if plain.isupper() and len(plain) < 5 else plain.lower()


def _value(key: str, value: str, first: int, last: int, start: int) -> Name | None:
    match = _CORE.fullmatch(value, first, last) if last - first <= 3 * _MOST_CHARACTERS else None
    text = " ".join(match["core"].split()) if match else ""
    if not match or len(text) > _MOST_CHARACTERS or text.count(" ") >= _MOST_WORDS or _NO_VALUE.search(text):
        return None
    kind = _kind(text)
    person = personal_name(text)
    type = (
        "person" if kind == "name" and person and is_of_people(key) and not any(map(is_ordinary, person.parts)) else ""
    )
    first, last = (start + at if start >= 0 else -1 for at in match.span("core"))
    return Name(text, kind, first, last, type)


def _may_be_a_person(text: str) -> bool:
    """Some people go by their initials."""
    return bool(personal_name(text) and not _is_word(text)) or bool(_INITIALS.fullmatch(text))


def _kind(text: str) -> NameKind:
    if is_code(text):
        return "name"
    parts = [part for part in text.split() if part[0].isalpha() and part.strip(".,").lower() not in _MONTHS]
    if not parts or text[0].isdigit() or "@" in text or (len(parts) == 1 and _is_word(parts[0]) and " " not in text):
        return "value"
    is_name = all(not part[0].islower() or part in PARTICLES or part in ("and", "for") for part in parts)
    return "name" if is_name else "phrase"


def _is_word(text: str) -> bool:
    """Such as a status. It joins nothing, for two tickets are not related by being open."""
    return (
        text.islower() or all(map(is_ordinary, words(text))) or text.lower() in ("yes", "no", "true", "false", "none")
    )
