"""What he, she, it and I stand for. Where two could be meant, or none, a pronoun stands for nothing."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from graphsvc_ingest.extractors.protocol import Name
from graphsvc_ingest.resolution.layout import Layout
from graphsvc_ingest.resolution.names.clusters import Thing
from graphsvc_ingest.resolution.names.people import personal_name
from graphsvc_ingest.resolution.reading import ReadPassage

_CLASSES = {
    form: forms[0]
    for forms in (("he", "him", "his"), ("she", "her"), ("it", "its"), ("they", "them", "their"), ("i", "me", "my"))
    for form in forms
}
# Pronouns that carry a referent on, and people without a name, who could be meant as well as anyone.
_UNNAMED = regex.compile(
    r"""(?x)\b(?: (?P<pronoun>[Hh]e|[Ss]he)
        | (?P<he>man|gentleman|boy|father|brother|husband|son|uncle|nephew|fellow|king)
        | (?P<she>woman|lady|ladyship|girl|mother|sister|wife|daughter|aunt|niece|maid|queen)
        | (?P<anyone>(?:[Tt]he|[Aa]n?|[Hh]is|[Hh]er|[Tt]heir)\s
            (?:friend|cousin|doctor|manager|person|stranger|companion|client|customer|colleague|officer|lawyer
              |servant|visitor|guest|child|other|latter|former)) )\b(?!,?\s\p{Lu})"""
)
_QUOTED = regex.compile(r"""“[^“”]*(?:”|$)|"[^"]*(?:"|$)|^>[^\n]*""", regex.M)
_PARAGRAPH = regex.compile(r"\n\s*\n")
_REACH = 2000  # characters before a passage in which a quotation may have opened
_KEPT = 40


class _Seen(NamedTuple):
    """`voice` is 0 for the narrator, and else the offset of the quotation or turn. `thing` is `None` for no name."""

    sentence: int
    voice: int
    thing: Thing | None
    gender: str
    is_subject: bool
    is_person: bool


class Pronouns:
    """Goes through one document's passages in order."""

    def __init__(self, text: str, layout: Layout, thing_of: Callable[[Name], Thing | None]) -> None:
        self._text = text
        self._layout = layout
        self._thing_of = thing_of
        self._seen = deque[_Seen](maxlen=_KEPT)
        self._genders: dict[str, str] = {}
        self._sentences = 0

    def resolve(self, reading: ReadPassage, topic: Thing | None) -> dict[int, Thing]:
        """By offset in the passage. `topic` is what the text has shown itself to be about."""
        passage = reading.passage
        found = dict[int, Thing]()
        quotes = list(self._quotes(passage.start, passage.end))
        starts = {name.start for name in reading.names}
        for name in _in_order(reading):
            at = passage.start + name.start
            sentence = self._sentences + reading.sentences.number(name.start)
            opened = bisect_left(quotes, (at, 0))
            turn = self._layout.speaker_at(at)
            quote = quotes[opened - 1][0] if opened and at < quotes[opened - 1][1] else 0
            here = _Seen(sentence, quote or (turn.start + 1 if turn and turn.opens else 0), None, "", False, False)
            kind = _CLASSES.get(name.text.lower(), "") if name.kind == "pronoun" else ""
            is_subject = name.role == "subject"
            if kind == "i":
                thing = self._thing_of(Name(turn.speaker)) if turn and not quote else None
            elif kind in ("he", "she"):
                thing = self._person(here, kind, None if quote else topic, is_object=_is_object(name, starts))
            elif kind:
                thing = self._other(here, kind, None if quote else topic)
            elif name.kind == "pronoun":
                self._seen.append(here._replace(gender=name.type, is_subject=is_subject, is_person=True))
                continue
            else:
                thing = self._thing_of(name)
            if kind and thing:
                found[name.start] = thing
            self._note(here, name, thing, kind)
        self._sentences += len(reading.sentences.starts)
        return found

    def _note(self, here: _Seen, name: Name, thing: Thing | None, kind: str) -> None:
        is_subject = name.role == "subject" or name.text.lower() in ("he", "she")
        if kind in ("he", "she"):
            if thing:
                self._genders.setdefault(thing.id, kind)
            self._seen.append(here._replace(thing=thing, gender=kind, is_subject=is_subject, is_person=True))
        elif thing and kind != "i" and not (here.voice and here.voice - 1 == name.start):
            is_person = thing.type == "person" or (thing.type == "other" and bool(personal_name(thing.name)))
            if is_person or is_subject:
                self._seen.append(here._replace(thing=thing, is_subject=is_subject, is_person=is_person))

    def _person(self, here: _Seen, gender: str, topic: Thing | None, *, is_object: bool) -> Thing | None:
        near = [seen for seen in self._near(here, 2) if seen.is_person and self._fits(seen, gender)]
        if is_object:  # in "Hale met him", he is not Hale
            own = [seen.thing for seen in near if seen.sentence == here.sentence and seen.is_subject][-1:]
            near = [seen for seen in near if seen.thing not in own]
            topic = None if topic in own else topic
        near = [seen for seen in near if seen.sentence >= here.sentence - 1] or near
        subjects = [seen for seen in near if seen.is_subject]
        is_person = topic and (topic.type == "person" or (topic.type == "other" and personal_name(topic.name)))
        if topic and is_person and self._fits(here._replace(thing=topic), gender):
            rival = subjects[-1].thing if subjects else None
            if topic.type == "person" or not any(seen.thing and seen.thing.type == "person" for seen in near):
                return rival if rival and rival.type == "person" and rival.gender == gender else topic
        for candidates in (near, subjects):
            if len(meant := {seen.thing for seen in candidates}) == 1:
                return meant.pop()
        return None

    def _other(self, here: _Seen, kind: str, topic: Thing | None) -> Thing | None:
        """The subject of the sentence before, if that is a name; else what the text is about."""
        last = next((seen.thing for seen in reversed(self._near(here, 1)) if seen.is_subject), None)
        if kind == "it" and last and last.kind == "name" and last.type not in ("person", "concept") and not here.voice:
            return None if last.id in self._genders else last
        is_plural = topic and (topic.type == "organization" or topic.name.endswith("s"))
        fits = topic and topic.type != "person" and topic.id not in self._genders and (kind == "it" or is_plural)
        return topic if fits and here.sentence < _KEPT // 4 else None

    def _near(self, here: _Seen, sentences: int) -> list[_Seen]:
        return [seen for seen in self._seen if seen.sentence >= here.sentence - sentences and seen.voice == here.voice]

    def _fits(self, seen: _Seen, gender: str) -> bool:
        known = seen.gender or (seen.thing and (seen.thing.gender or self._genders.get(seen.thing.id)))
        return not known or known == gender

    def _quotes(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Each paragraph opens its quotations anew."""
        first = max(start - _REACH, 0)
        gaps = [gap.end() for gap in _PARAGRAPH.finditer(self._text, first, end)]
        gaps += [turn.start for at in (start, end - 1) if (turn := self._layout.speaker_at(at)) and turn.start >= first]
        bounds = sorted({first, *gaps, end})
        for at, stop in pairwise(bounds):
            if stop > start:
                yield from ((max(quote.start(), 1), quote.end()) for quote in _QUOTED.finditer(self._text, at, stop))


def _in_order(reading: ReadPassage) -> list[Name]:
    """The passage's names, and its unnamed people as pronouns whose `type` is their gender."""
    names = {name.start: name for name in reading.names if name.start >= 0 and name.kind != "value"}
    subjects = {name.end for name in reading.names if name.kind == "phrase" and name.role == "subject"}
    for match in _UNNAMED.finditer(reading.passage.text):
        if match["pronoun"]:
            names.setdefault(match.start(), Name(match[0], "pronoun", *match.span()))
        else:
            gender = "" if match["anyone"] else str(match.lastgroup)
            names[match.start()] = Name("", "pronoun", *match.span(), gender, "subject" * (match.end() in subjects))
    return [names[start] for start in sorted(names)]


def _is_object(pronoun: Name, starts: set[int]) -> bool:
    """ "Her" is not, where a name or a phrase follows."""
    word = pronoun.text.lower()
    return word == "him" or (word == "her" and pronoun.end + 1 not in starts)
