"""What a document and its passages are about. A title names the document, unless the text shows more."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from graphsvc_core.records import Document
from graphsvc_core.text.layout import body_start
from graphsvc_core.text.tokens import STOP_WORDS, words
from graphsvc_ingest.extractors.phrasing import topic_of
from graphsvc_ingest.extractors.protocol import Name
from graphsvc_ingest.resolution.names.forms import key_of
from graphsvc_ingest.resolution.names.typing import type_by_head
from graphsvc_ingest.resolution.names.words import HEADS, is_ordinary

_BEFORE_LEAD = regex.compile(r"""(?:\#[^\n]*\n)?[\s#*_"“‘'`]*(?:(?:The|An?)\s+)?""")
_DEFINES = regex.compile(r"""["”’'*_]*(?:\s*\(|,?\s+(?:is|was|are|were)\s+(?:an?|the|one)\s)""")
_IS_A = regex.compile(r"\s(?:is|was|are|were)\s+(?:an?|the|one)\s(?P<what>[^.;:()]{0,120})")
_AFTER_NOUN = regex.compile(r",|\s(?:of|in|by|from|for|that|which|who|on|at|with|to|and|known|\w+ed\s(?:by|in|on))\b")
_OPENS_WITH_PRONOUN = regex.compile(r"\W*(?:He|She|It|They|His|Her|Its)\s")
_RECORDS = frozenset(
    """call chat conversation diary draft email interview journal log mail meeting message readme recap review scan
    session standup summary sync thread transcript untitled update""".split()  # noqa: SIM905
)
_OPENING = 400  # characters
_SHORT = 3000  # characters of a text that may be all about its title without a defining sentence


class Subject(NamedTuple):
    """`is_topic` if the text is about what the title names. `type` is what the text says that it is."""

    name: str
    is_topic: bool
    type: str = ""


def find_subject(document: Document) -> Subject | None:
    topic = topic_of(document.heading)
    if not any(map(str.isalnum, key_of(topic))):
        return None
    text = document.text
    parts = key_of(topic).split()
    start = body_start(text)
    opening = regex.sub(r"^\s*#[^\n]*\n", "", text[start : start + _OPENING])
    content = set(words(topic.partition(",")[0])) - STOP_WORDS or set(parts)
    qualifier = HEADS.get((words(document.heading.removeprefix(topic)) or [""])[-1], "")
    if (defining := _IS_A.search(opening)) and "\n\n" not in (lead := opening[: defining.start()].strip()):
        named = set(words(lead.partition("(")[0])[:20]) | set(words(lead)[:40])
        if 2 * len(content & named) >= len(content) and words(lead)[0] not in ("this", "these"):
            return Subject(topic, True, qualifier or defined_type(defining["what"]))
    is_record = (
        not _RECORDS.isdisjoint(parts) or HEADS.get(parts[-1]) == "document" or type_by_head(parts) == "document"
    )
    is_name = not topic[0].islower() and not (all(map(is_ordinary, parts)) and not topic.istitle())
    is_used = not content.isdisjoint(words(text[:_SHORT])) or _OPENS_WITH_PRONOUN.match(opening) or " he " in opening
    is_topic = len(text) <= _SHORT and is_name and not is_record and bool(is_used or " she " in opening)
    return Subject(topic, is_topic, qualifier if is_topic else "")


def defined_type(what: str) -> str:
    """By the noun in "is a small market town in Kent"."""
    nouns = words(_AFTER_NOUN.split(what, 1)[0])
    return HEADS.get(nouns[-1], "") if nouns else ""


def find_lead(text: str, names: Sequence[Name]) -> tuple[Name | None, bool]:
    """The name that opens a passage, and whether it is being defined."""
    start = body_start(text)
    opens = _BEFORE_LEAD.match(text, start).end()  # type: ignore[union-attr]
    found = [name for name in names if name.kind == "name" and start <= name.start <= opens < name.end]
    lead = max(found, key=lambda name: name.end, default=None)
    return lead, bool(lead and _DEFINES.match(text, lead.end))
