"""Names that a turn of phrase gives away: a title that is spelt out, a definition, "also known as"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from graphsvc_core.records import ALIAS_PREDICATE
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import STOP_WORDS, words
from graphsvc_ingest.extractors.capitals import MAX_NAME_WORDS, PARTICLES
from graphsvc_ingest.extractors.protocol import Name, Triple

_QUALIFIER = regex.compile(r"\s*\([^()]*\)\s*$| \| [^|]*$")
# The words that open a text, up to the bracket or the verb that says what they name.
_DEFINED = regex.compile(
    r"""[\s#*_"“‘'`]*(?P<phrase>[\p{Lu}\d][^\n()"“”;:]{1,150}?)[\s"”’'*_]*
        (?:\(|\s(?P<verb>is|was|are|were)\s+(?:an?|the|one)\s)""",
    regex.X,
)
_AFTER_BRACKET = regex.compile(r"[^\n]{0,300}?\)\W*(?:is|was|are|were)\s+(?:an?|the|one)\s")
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
    topic = topic_of(title) or _defined(text)
    if " " not in topic or topic[1:].islower() or len(topic.split()) > MAX_NAME_WORDS:
        return []
    found = re.finditer(rf"(?<!\w){re.escape(topic)}(?!\w)", text) if topic in text else ()
    return [Name(topic, "name", *match.span()) for match in found]


def find_aliases(text: str, names: Sequence[Name]) -> Iterator[Triple]:
    """Pairs of names that the passage itself equates."""
    for first, second in pairwise(names):
        if _KNOWN_AS.fullmatch(text[first.end : second.start]):
            yield Triple(first, ALIAS_PREDICATE, second)


def topic_of(title: str) -> str:
    """A title without its trailing parenthesis, or the name of its site."""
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
