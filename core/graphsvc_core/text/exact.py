"""Terms for what must match as a value, however it is spelt: dates, versions, codes, identifiers and fields.

Each begins with a mark that no word has, so they share an index with the stems of words.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

import regex

from graphsvc_core.text.tokens import terms, words
from graphsvc_core.text.values import MONTHS, english_month, periods_of

VALUE = "="
FIELD = ":"
_JOINED_WORDS = 5  # of a question, which may spell one identifier
_FIELD_WORDS = 12  # a longer value is prose
_FIELD_TERMS = 100  # the most that one document has
_LEAP_YEAR = 2000
_BEFORE_MONTH = frozenset({"in", "of", "from", "since", "during", "until", "last", "the"})

_MONTH = r"\L<months>\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
WRITTEN_DATE = regex.compile(
    rf"""(?ix)(?<![\p{{L}}\d.])(?=\D{{0,12}}\d)(?:
        \d{{4}}([./-])\d\d?\1\d\d?(?![./-]?\d) | \d\d?([./-])\d\d?\2(?:\d{{4}}|(?<![.])\d\d)(?![./-]?\d)
      | (?P<month>\d{{4}}-[01]\d)(?![./-]?\d)
      | {_DAY}[\s/-]?(?:de\s|of\s)?{_MONTH}(?:[\s,/-]{{1,2}}(?:de\s)?(?P<year>\d{{4}})(?!\d))?
      | {_MONTH}[\s-]{_DAY}(?![\d\p{{L}}])(?:[\s,-]{{1,2}}(?P<year>\d{{4}})(?!\d))?
      | {_MONTH}[\s,-]{{1,2}}(?P<month>\d{{4}})(?!\d) )""",
    months=MONTHS,
)
_COMPACT_DATE = regex.compile(r"(?<!\d)((?:19|20)\d\d)_?([01]\d)_?([0-3]\d)(?!\d)")  # in a file's name
_VERSION = regex.compile(r"(?<![\d.])\d{1,6}(?:\.\d{1,6}){1,5}(?!\.?\d)")
_CODE = regex.compile(
    r"""(?x)(?<![\p{L}\d])(?:
        [\p{L}\d]{1,30}+(?:_++[\p{L}\d]{1,30}+){1,4}                   # max_retry_count
      | (?=[\p{L}\d-]{0,20}?\d)(?=\d{0,8}-?\p{L})[\p{L}\d]{1,12}+(?:-[\p{L}\d]{1,12}+){0,3}  # KLM-8202, KLM8202
      | \p{Lu}{2,6}\ \d{1,7}(?![.,]?\d)                                # KLM 8202
      | \p{Lu}?\p{Ll}{2,30}+(?:\p{Lu}{1,6}+\p{Ll}{0,30}+){1,4}         # maxRetryCount
    )(?![\p{L}\d])"""
)
_FILE = regex.compile(r"(?<![\w.-])\w[\w-]{0,100}+\.\p{L}\w{1,4}\b")
_BOUND = regex.compile(r"(?i)\b(?:before|after|since|until|till|by|between|from|than|as of)\b")
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")
_PADDING = regex.compile(r"(?<!\d)0+(?=\d)")
_OPAQUE = regex.compile(r"://|\b[0-9a-f]{8}-[0-9a-f-]{27}\b|^[0-9a-f]{12,}$")  # an address, a UUID or a hash
_DIGIT = regex.compile(r"\d")


class Asked(NamedTuple):
    """A value in a question. Where a collection has its `terms`, they stand in for the words that `spell` it."""

    terms: list[str]
    spell: list[str]
    essential: str | None = None  # as it was typed, if it is a day or a release that an answer must be about


def exact_terms(text: str) -> Iterator[tuple[str, int]]:
    """Those of a passage, each with its offset. A day is also found by its month, and without its year."""
    if _DIGIT.search(text):
        for date in WRITTEN_DATE.finditer(text):
            yield from ((term, date.start()) for term in _date_terms(date, every=True))
        for version in _VERSION.finditer(text):
            yield VALUE + version[0], version.start()
    for code in _CODE.finditer(text):
        parts = words(_HUMP.sub(" ", code[0]))
        yield _joined(parts), code.start()
        if _HUMP.search(code[0]):
            yield from ((term, code.start()) for term in terms(parts))


def field_terms(id: str, metadata: Mapping[str, Any]) -> list[str]:
    """Those of a document's id, which holds its folders and its file's name, and of its metadata's short values."""
    values = [_COMPACT_DATE.sub(r"\1-\2-\3", id)]
    for held in metadata.values():
        items = held[:_FIELD_TERMS] if isinstance(held, list) else [held]
        values += [str(item) for item in items if isinstance(item, str | int | float) and not isinstance(item, bool)]
    name = _FILE.fullmatch(id.rpartition("/")[2])
    found = dict.fromkeys([_joined(words(name[0]))] if name else [])
    for value in values:
        found |= dict.fromkeys(_terms_of_value(value[:1000]))
    return [FIELD + term for term in islice(found, _FIELD_TERMS)]


@lru_cache(maxsize=1 << 12)  # the rows of a table repeat their values
def _terms_of_value(value: str) -> tuple[str, ...]:
    if _OPAQUE.search(value):
        return ()
    found: list[str] = []
    for part in value.split(", ") if value.count(",") > 1 else [value]:
        if len(part.split()) <= _FIELD_WORDS:
            exact = [term for term, _ in exact_terms(part)]
            plain = [word for word in words(part) if len(word) == 4 or not (exact and word.isdigit())]
            found += [*exact, *terms(plain)]
    return tuple(found)


def asked_values(text: str) -> Iterator[Asked]:
    """The dates, the versions and the names of files in a question."""
    if _DIGIT.search(text):
        for date in WRITTEN_DATE.finditer(text):
            own = _date_terms(date, every=False)
            spell = [word for word in words(date[0]) if not _is_year(word)]
            yield Asked(own, spell, _unless_bound(date) if own and not date["month"] else None)
        undated = WRITTEN_DATE.sub(lambda date: " " if _date_terms(date, every=False) else date[0], text)
        for version in _VERSION.finditer(undated):
            yield Asked(
                [VALUE + version[0]], words(version[0]), _unless_bound(version) if version[0].count(".") > 1 else None
            )
    yield from (Asked([_joined(own)], own) for name in _FILE.finditer(text) if (own := words(name[0])))


def _unless_bound(value: regex.Match[str]) -> str | None:
    return None if _BOUND.search(value.string[: value.start()]) else value[0]


def asked_codes(tokens: list[str]) -> list[str]:
    """Each short run of a question's words, as the code or the identifier that it might spell."""
    parts = list(map(_unpadded, tokens))
    starts = (at for at, part in enumerate(parts) if part[0].isalnum())
    return [code for at in starts for code in accumulate([VALUE + parts[at], *parts[at + 1 : at + _JOINED_WORDS]])]


def asked_fields(tokens: list[str]) -> list[str]:
    """The stems of a question's words that a field might hold. "May" is a month only after "in" or the like."""
    return terms([word for before, word in pairwise(["", *tokens]) if word != "may" or before in _BEFORE_MONTH])


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdigit()


def _joined(parts: list[str]) -> str:
    """pep-0440, PEP 440 and PEP440 are one."""
    return VALUE + "".join(map(_unpadded, parts))


def _unpadded(word: str) -> str:
    return word if word.isalpha() else _PADDING.sub("", word)


def _date_terms(date: regex.Match[str], *, every: bool) -> list[str]:
    """03/04/2024 stands for both days, and also for its own spelling."""
    has_year = bool(date[1] or date[2] or date["year"] or date["month"])
    periods = periods_of(date[0] if has_year else f"{date[0]} {_LEAP_YEAR}")
    found = [VALUE + date[0]] * (len(periods) > 1)
    for start, *_ in periods:
        day, month, yearly = (f"{VALUE}{start:{form}}" for form in ("%Y-%m-%d", "%Y-%m", "--%m-%d"))
        found += [month] if date["month"] else [day, month, *[yearly] * every] if has_year else [yearly]
        found += terms([english_month(start.month), *[str(start.year)] * has_year]) * every
    return found
