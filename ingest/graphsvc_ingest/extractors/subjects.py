"""What a passage is about, and which of its names are one thing."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from graphsvc_core.records import ALIAS_PREDICATE
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import STOP_WORDS, words
from graphsvc_ingest.extractors.capitals import MAX_NAME_WORDS, PARTICLES
from graphsvc_ingest.extractors.protocol import Name, Triple
from graphsvc_ingest.resolution.acronyms import initials, short_form

_QUALIFIER = regex.compile(r"\s*\([^()]*\)\s*$")
_BEFORE_LEAD = regex.compile(r"""[\s#*_"“‘'`]*(?:(?:The|An?)\s+)?""")
_DEFINES = regex.compile(r"""["”’'*_]*(?:\.?\n|\s*\(|\s+(?:is|was|are|were)\s+(?:an?|the|one)\s)""")
# The words that open a text, up to the bracket or the verb that says what they name.
_DEFINED = regex.compile(
    r"""[\s#*_"“‘'`]*(?P<phrase>[\p{Lu}\d][^\n()"“”;:]{1,150}?)[\s"”’'*_]*
        (?:\(|\s(?P<verb>is|was|are|were)\s+(?:an?|the|one)\s)""",
    regex.X,
)
_AFTER_BRACKET = regex.compile(r"[^\n]{0,300}?\)\W*(?:is|was|are|were)\s+(?:an?|the|one)\s")
_LIFE_DATES = regex.compile(r"[^\n()]{0,60}\([^()]{0,120}(?:\bborn\b|\d{3}\s*[-–—]|\d{3},[^()]*[-–—])")
_SMALL_WORDS = PARTICLES | {"a", "an", "and", "at", "by", "for", "from", "in", "into", "on", "to", "with"}
_KNOWN_AS = regex.compile(
    r"""["”]?\s*+[,(]?\s*+(?:(?:which|who)\s)?(?:(?:is|was)\s)?
        (?:(?:(?:also|better|best|more|commonly|formerly|previously|originally|now|often|sometimes|otherwise
                |professionally|popularly|locally)\s)*
           (?:known\s(?:\w+ly\s)?as|referred\sto\sas|nicknamed|abbreviated(?:\sas)?|renamed|trading\sas)
          |(?:also|formerly|originally|sometimes|often)\s(?:called|named|spelled|spelt)
          |formerly|a\.?k\.?a\.?|alias)
        :?\s*(?:the\s)?["“']?\s?""",
    regex.X,
)


def title_in_text(title: str, text: str) -> list[Name]:
    """Where the text spells out a title of several words, which may hold small words that no rule would join.

    Without a title, the name that the text opens by defining takes its place.
    """
    topic = _topic(title) or _defined(text)
    if " " not in topic or topic[1:].islower() or len(topic.split()) > MAX_NAME_WORDS:
        return []
    found = re.finditer(rf"(?<!\w){re.escape(topic)}(?!\w)", text) if topic in text else ()
    return [Name(topic, "name", *match.span()) for match in found]


def find_subjects(title: str, text: str, names: Sequence[Name]) -> list[Name]:
    """What the passage is about. The first is what its pronouns stand for.

    The title, without a trailing parenthesis; and the name that opens the text where there is no title, where it is
    the title's first part ("Dover, Kent"), or where it is being defined under a title that the text never uses.
    """
    topic = _topic(title)
    lead = _lead(text, names)
    if not name_key(topic):
        return [lead, *_short_forms(lead, text)] if lead else []
    if lead and "," in topic and name_key(lead.text) == name_key(topic.partition(",")[0]):
        return [Name(topic), lead]
    if lead and _DEFINES.match(text, lead.end) and (set(words(topic)) - STOP_WORDS).isdisjoint(words(text)):
        return [lead, Name(topic)]
    return [Name(topic)]


def find_aliases(text: str, subjects: Sequence[Name], names: Sequence[Name]) -> Iterator[Triple]:
    """Pairs of names that the passage itself equates."""
    if subjects and (lead := _lead(text, names)) and _DEFINES.match(text, lead.end):
        short, full = words(subjects[0].text), words(lead.text)
        # "Ada Lovelace" as the title, and "Augusta Ada Lovelace (1815-1852) was ..." as the text.
        if 1 < len(short) < len(full) and short[-1] == full[-1] and STOP_WORDS.isdisjoint(short[1:] + full[1:]):
            yield Triple(subjects[0], ALIAS_PREDICATE, lead)
    for first, second in pairwise(names):
        between = text[first.end : second.start]
        bracketed = between.strip(' "“”') == "(" and text[second.end : second.end + 2].lstrip('"”').startswith(")")
        if _KNOWN_AS.fullmatch(between) or (bracketed and (_abbreviates(first, second) or _abbreviates(second, first))):
            yield Triple(first, ALIAS_PREDICATE, second)


def _topic(title: str) -> str:
    return _QUALIFIER.sub("", title).strip() or title


def _defined(text: str) -> str:
    """Such as "The Girl from Mexico", in "The Girl from Mexico is a film"."""
    if not (match := _DEFINED.match(text)):
        return ""
    phrase = match["phrase"].partition(", ")[0]
    parts = phrase.split()
    joined = all(part in _SMALL_WORDS for part in parts if part.islower()) and not parts[-1].islower()
    if match["verb"] in (None, "are", "were"):  # "In Paris (France), ...", "Ada and Charles were the ..."
        joined &= "and" not in parts and parts[0].lower() not in STOP_WORDS - {"the", "a", "an"}
    if not match["verb"] and not _AFTER_BRACKET.match(text, match.end()):  # "Spoke to Ada Quill (Sales) today"
        joined &= all(part in PARTICLES for part in parts if part.islower())
    return phrase if joined and not STOP_WORDS.issuperset(words(phrase)) and not sentence_starts(phrase) else ""


def _short_forms(full: Name, text: str) -> list[Name]:
    """A person is introduced by all their names, before their dates, and is cited by one of them and the surname."""
    parts = full.text.split()
    personal = 2 < len(parts) < 6 and all(part.rstrip(".").istitle() and part.rstrip(".").isalpha() for part in parts)
    if not personal or parts[0].lower() in STOP_WORDS or len(parts[-1]) < 4 or not _LIFE_DATES.match(text, full.end):
        return []
    return [Name(f"{given} {parts[-1]}") for given in (parts[0], parts[-2]) if len(given) > 2]


def _lead(text: str, names: Sequence[Name]) -> Name | None:
    return names[0] if names and _BEFORE_LEAD.fullmatch(text, 0, names[0].start) else None


def _abbreviates(short: Name, full: Name) -> bool:
    return short_form(short.text) in initials(full.text)
