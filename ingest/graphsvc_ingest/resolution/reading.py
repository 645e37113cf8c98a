"""A passage's findings, set against its text: each name whole and in its place, and each triple in its sentence."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from graphsvc_core.records import ALIAS_PREDICATE, Passage
from graphsvc_core.text.sentences import Sentences
from graphsvc_ingest.english import is_common
from graphsvc_ingest.extractors.capitals import opens_sentence
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple, longest
from graphsvc_ingest.resolution.layout import Claim, Layout
from graphsvc_ingest.resolution.names.acronyms import short_form
from graphsvc_ingest.resolution.names.definitions import find_definitions
from graphsvc_ingest.resolution.names.forms import key_of
from graphsvc_ingest.resolution.names.given_names import is_given_name
from graphsvc_ingest.resolution.names.people import HONORIFICS, personal_name
from graphsvc_ingest.resolution.names.typing import type_by_head
from graphsvc_ingest.resolution.names.words import is_ordinary
from graphsvc_ingest.resolution.stance import as_stated

_TITLES = "|".join(sorted((word.title() for word in HONORIFICS), key=len, reverse=True))
_PARTICLES = r"(?:(?:van|von|de|der|den|du|la|le|di|da)\s){0,2}"
_HONORIFIC = regex.compile(rf"(?r)(?<![\w'’])(?:(?:{_TITLES})\.?\s{{1,2}}){{1,2}}{_PARTICLES}$")
_ABBREVIATED = regex.compile(
    r"(?<![\w.])(?:Mr|Mrs|Ms|Dr|Prof|Mme|Mlle)\.?\s{1,2}" + _PARTICLES + r"\p{Lu}\p{L}+(?:['’\-]\p{Lu}\p{L}+)?"
)
_ENDS_SENTENCE = regex.compile(r"\w{5}\.|Miss\.")
_SUFFIX = regex.compile(r",?\s(?:Inc|Ltd|LLC|LLP|plc|PLC|GmbH|Limited|Jr|Sr)\b")
_POSSESSIVE = regex.compile(r"\s?['’]s?$")
_REQUIREMENT = regex.compile(r" (?:MUST|SHALL|SHOULD|MAY|NOT)(?: NOT)?$")  # as RFC 2119 writes them
_FRAME = regex.compile(
    r"(?i)(?:chapter|book|part|volume|act|scene)\s+(?:\d+|[ivxlc]+|one|two|three|the\s\w+)\b|[IVXLC]+$"
)
_PRONOUNS = frozenset("he him his she her it its they them their i me my".split())  # noqa: SIM905
_NOBODY = frozenset("we us our you your this that these those who which there someone something".split())  # noqa: SIM905
_DENIAL = regex.compile(r"\b(?:no|not|never|cannot)\b")
_PRONOUN = regex.compile(r"\b(?:[Hh]e|[Ss]he|[Ii]t|[Tt]hey|I)\b")


@dataclass(frozen=True, slots=True)
class ReadPassage:
    """`names` are in the order of the text, after those with no place. `defined` pairs short names with meanings."""

    passage: Passage
    sentences: Sentences
    names: list[Name]
    claims: list[Claim]
    defined: list[tuple[Name, Name | None]]


def read(passage: Passage, findings: Findings, layout: Layout, title: str) -> ReadPassage:
    """`title` is the key of the document's title, unless the text shows that the document is about that."""
    text = passage.text
    sentences = Sentences(passage.text)
    laid_out = layout.within(passage)
    names = [_placed(name, text, 0, len(text)) for name in findings.names]
    triples = [_in_sentence(triple, text, sentences, title) for triple in _uncut(findings.triples)]
    ends = [end for triple, _ in triples for end in (triple.subject, triple.object)]

    given = [*laid_out.names, *(Name(" ".join(m[0].split()), "name", *m.span()) for m in _ABBREVIATED.finditer(text))]
    own = set(laid_out.names)
    clipped = (_clipped(name, text, sentences) for name in {*names, *ends})
    unlisted = (name for name in clipped if not laid_out.is_listed(name))
    placed = sorted({name for name in unlisted if name.start >= 0 and name.kind == "name"}, key=_place)
    whole = _Whole(text, given, placed)
    defined = [pair for pair in find_definitions(text, whole.names, sentences) if not laid_out.is_label(pair[0])]
    if defined:
        whole = _Whole(text, [*given, *(name for pair in defined for name in pair if name)], placed)

    def kept(name: Name) -> Name | None:
        name = whole.of(_clipped(name, text, sentences))
        if name.kind == "pronoun":
            return name
        is_label = laid_out.is_label(name) and name not in own
        is_nobody = name.text.lower() in _NOBODY and not name.text.isupper()
        return None if is_label or is_nobody or _FRAME.match(name.text) else name

    claims = list(laid_out.claims)
    for (subject, predicate, object), span in triples:
        first = kept(subject)
        second = kept(object)
        if not first or not second or (not span and laid_out.runs_through_speaker(first, second)):
            continue
        if claim := _claim(Triple(first, predicate, second), span, text, sentences):
            is_itself = layout.is_itself(first, text)
            claims += [] if laid_out.is_field(claim.span) else [claim._replace(subject=None) if is_itself else claim]
    every = {name for name in map(kept, [*names, *whole.given]) if name}
    every |= {end for claim in claims for end in (claim.subject, claim.object) if end}
    return ReadPassage(passage, sentences, sorted(every, key=_place), claims, [*defined, *laid_out.handles])


def _uncut(triples: Sequence[Triple]) -> list[Triple]:
    """Leave out the parser's "runs no | ferries" beside its "runs no ferries in | winter". Cut short, it is false."""

    def is_cut(triple: Triple) -> bool:
        if triple.subject.start < 0 or not _DENIAL.search(triple.predicate):
            return False
        opening = f"{triple.predicate} {triple.object.text} ".lower()
        return any(other.subject == triple.subject and other.predicate.lower().startswith(opening) for other in triples)

    return [triple for triple in triples if not is_cut(triple)]


class _Whole:
    """Names as the text has them, where an extractor took "Hale" from "Mrs. Hale", or "Acme" from "Acme, Inc."."""

    def __init__(self, text: str, given: Sequence[Name], found: Sequence[Name]) -> None:
        self.given = given
        widened = {name: _widened(name, text) for name in found}
        stated = set(given)
        outer = longest([*given, *widened.values()])
        self.names = outer
        self._starts = [name.start for name in outer]
        self._absorbs = [name in stated or bool(personal_name(name.text)) or name not in widened for name in outer]

    def of(self, name: Name) -> Name:
        """A name inside another, as Kent in the University of Kent, stays; unless that is a person's."""
        at = bisect_left(self._starts, name.end) - 1
        if name.start < 0 or at < 0 or (outer := self.names[at]).end <= name.start or outer == name:
            return name
        if name.kind == "phrase" and (name.end > outer.end or name.start < outer.start):
            return name
        if self._absorbs[at] or name.end > outer.end or name.start < outer.start:
            return outer._replace(type=outer.type or name.type, role=outer.role or name.role)
        return name


def _clipped(name: Name, text: str, sentences: Sentences) -> Name:
    """A parser may run a name on into the next line."""
    after = bisect_right(sentences.blocks, name.start)
    if name.start < 0 or after == len(sentences.blocks) or sentences.blocks[after] >= name.end:
        return name
    words = text[name.start : sentences.blocks[after]].rstrip(" \t\r\n.*")
    return name._replace(text=" ".join(words.split()), end=name.start + len(words)) if words else name


def _widened(name: Name, text: str) -> Name:
    start = name.start
    end = name.end
    words = _REQUIREMENT.sub("", _POSSESSIVE.sub("", name.text))
    end -= len(name.text) - len(words)
    if words.startswith("The ") and (short_form(words[4:]) or type_by_head(key_of(words).split()) == "organization"):
        start = start + 4
        words = words[4:]
    if words.endswith(" The"):
        end = end - 4
        words = words[:-4]
    before_last, _, last = words.rpartition(" ")
    if before_last and text.startswith(":", end) and _is_label(last, before_last):  # "(Ada Time: 10 minutes)"
        end -= len(last) + 1
        words = before_last
    if inner := _ABBREVIATED.search(words, 1):  # "Old Mr. Hale"
        start = start + inner.start()
        words = words[inner.start() :]
    if (
        words.endswith(" I")
        and text[end : end + 2][1:].islower()
        and opens_sentence(text, start)
        and is_common(words[:-2].lower())
        and not is_given_name(words[:-2].lower())
    ):
        return Name("I", "pronoun", end - 1, end, role=name.role)
    before = _HONORIFIC.search(text, max(start - 30, 0), start)
    # In "the Judge. Hale" a sentence ends.
    if before and not before[0].endswith("\n\n") and not _ENDS_SENTENCE.search(before[0]):
        start = before.start()
        words = " ".join([*before[0].split(), words])
    if after := _SUFFIX.match(text, end):
        end = after.end()
        words = f"{words} {after[0].split()[-1]}"
    return name if words == name.text or not words else name._replace(text=words, start=start, end=end)


def _is_label(word: str, after: str) -> bool:
    """Whether the word before a colon is the key of a field, and no part of the person's name that it follows."""
    person = personal_name(after)
    return bool(person and is_given_name(person.parts[0]) and is_ordinary(word.lower()))


def _place(name: Name) -> tuple[int, Name]:
    return name.start, name


def _placed(name: Name, text: str, start: int, end: int) -> Name:
    """A model writes names without saying where."""
    if name.start >= 0:
        return name
    kind = "pronoun" if name.text.lower() in _PRONOUNS and not name.text[1:].isupper() else name.kind
    at = text.find(name.text, start, end)
    while at > 0 and text[at - 1].isalpha() and name.text.isascii():
        at = text.find(name.text, at + 1, end)
    return name._replace(kind=kind) if at < 0 else name._replace(kind=kind, start=at, end=at + len(name.text))


def _in_sentence(triple: Triple, text: str, sentences: Sentences, title: str) -> tuple[Triple, tuple[int, int] | None]:
    """With the span of its sentence, if the extractor gave no places. A title that is not written there was a guess."""
    subject, predicate, object = triple
    if subject.start >= 0 and object.start >= 0:
        return triple, None
    is_guess = [bool(title) and key_of(end.text) == title for end in (subject, object)]
    span = sentences.stating(
        predicate, *(end.text for end, guess in zip(triple[::2], is_guess, strict=True) if not guess)
    )
    ends = [_placed(subject, text, *span)._replace(role="subject"), _placed(object, text, *span)]
    for at, guess in enumerate(is_guess):
        if guess and ends[at].start < 0:
            pronoun = _PRONOUN.search(text, *span)
            ends[at] = Name(pronoun[0], "pronoun", *pronoun.span()) if pronoun and not at else Name("", "pronoun")
    return Triple(ends[0], predicate, ends[1]), span


def _claim(triple: Triple, span: tuple[int, int] | None, text: str, sentences: Sentences) -> Claim | None:
    subject, predicate, object = triple
    placed = [end for end in (subject, object) if end.start >= 0]
    first, last = (min(end.start for end in placed), max(end.end for end in placed)) if placed else span or (0, 0)
    if not span and sentences.block_start(last - 1) > first:
        return None  # a parser ran two lines together
    span = span or sentences.span(first, last)
    first = first if subject.start >= 0 else span[0]
    said = predicate if predicate == ALIAS_PREDICATE else as_stated(text, span, (first, last), predicate)
    return Claim(subject, " ".join(said.split()), object, span) if said else None
