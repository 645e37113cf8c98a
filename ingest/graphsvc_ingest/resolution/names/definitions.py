"""Short names that a text defines: `World Health Organization (WHO)`, `Acme Ltd ("the Supplier")`."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex

from graphsvc_core.text.sentences import Sentences
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_ingest.extractors.protocol import Name
from graphsvc_ingest.resolution.names.acronyms import short_form
from graphsvc_ingest.resolution.names.companies import split_legal_form
from graphsvc_ingest.resolution.names.forms import key_of

_TERM = r"""(?:[Tt]he\s)?\**["“‘']\**(?:[Tt]he\s)?(?P<term>\p{Lu}[^"“”‘’'()*\n]{0,40})\**["”’']\**"""
_INTRODUCED = r"(?:[Hh]ereinafter,?\s|[Hh]ereafter,?\s)?(?:(?:referred\sto\sas|called)\s)?"
_BRACKETED = regex.compile(
    rf"""\(\s*{_INTRODUCED}(?:{_TERM}|(?:[Tt]he\s)\**(?P<term>\p{{Lu}}\p{{Ll}}+)\**|(?P<letters>\p{{Lu}}[\p{{L}}.&]{{1,9}}))\s*\)
       |,\s[Hh]ereinafter,?\s{_INTRODUCED}{_TERM}""",
    regex.X,
)
_MEANS = regex.compile(rf"{_TERM},?\s(?:means|shall\smean|refers\sto)\s(?:the\s)?")
_ENDS = regex.compile(r"\.?\s*(?:[,;.(]|$)")
_WORDS_BEFORE = regex.compile(r"(?r)[\p{L}\d][\p{L}\d'’]*|&")
_PARTY_BEGINS = regex.compile(r"(?r)\bbetween\b|\bBETWEEN\b|[;:]|[\"”’']\**\)|\n\s*\n")
_REACH = 400  # characters before a definition


def find_definitions(text: str, names: Sequence[Name], sentences: Sentences) -> Iterator[tuple[Name, Name | None]]:
    """Each short name with its meaning; `None` for a term that stands for no name, such as "the Services"."""
    for match in _BRACKETED.finditer(text) if "(" in text or "ereinafter" in text else ():
        group = "letters" if match["letters"] else "term"
        short = Name(match[group].strip(), "name", *match.span(group))
        start = max(match.start() - _REACH, 0)
        if full := _spelt_out(text, start, match.start(), short.text):
            yield short, full
        elif group == "term":
            boundary = _PARTY_BEGINS.search(text, start, match.start())
            start = max(boundary.end() if boundary else start, sentences.block_start(match.start()))
            first, last = (bisect_left(names, at, key=lambda name: name.start) for at in (start, match.start()))
            before = [name for name in names[first:last] if name.end <= match.start()]
            yield short, _party(text, [name for name in before if name.kind == "name"], match.start(), short)
    for match in _MEANS.finditer(text) if "mean" in text or "refers" in text else ():
        for name in names[(at := bisect_left(names, match.end(), key=lambda name: name.start)) : at + 1]:
            if name.start == match.end() and name.kind == "name" and _ENDS.match(text, name.end):
                yield Name(match["term"], "name", *match.span("term")), name


def _spelt_out(text: str, start: int, end: int, short: str) -> Name | None:
    """The words before `end` that have the acronym's letters for initials. Small words may be passed over."""
    letters = list(short_form(short.removesuffix("s")) or "")
    if not letters:
        return None
    last = None
    words = _WORDS_BEFORE.finditer(text, start, end)
    for word, _ in zip(words, range(2 * len(letters) + 1), strict=False):
        last = last or word
        if text[last.end() : end].strip(" \n*\"”’'") or any(
            mark in text[word.end() : last.start()] for mark in ".;:()"
        ):
            break
        is_small = word[0].lower() in STOP_WORDS or word[0] == "&"
        if word[0][0].casefold() == letters[-1] and not (is_small and (len(letters) == 1 or letters[-1] not in "ot")):
            letters.pop()
        elif not is_small:
            break
        if not letters:
            return Name(" ".join(text[word.start() : last.end()].split()), "name", word.start(), last.end())
    return None


def _party(text: str, names: Sequence[Name], end: int, term: Name) -> Name | None:
    """In "Acme Ltd, of 1 Quay Street, Leeds (the Supplier)", the company and not the town."""
    if key_of(term.text) in ("agreement", "contract", "parties") or not names:
        return None
    is_adjacent = not text[names[-1].end : end].strip(" .*\n")
    for name in names:
        is_described = regex.match(
            r"\.?\**(?:,|\s\(|\s(?:of|whose|incorporated|registered|a|an)\s)", text, pos=name.end
        )
        is_party = split_legal_form(key_of(name.text))[1] or (name == names[0] and " " in name.text)
        if is_described and is_party and not regex.search(r"[a-z]\.\s+\p{Lu}\p{Ll}+\s\p{Ll}", text[name.end : end]):
            return names[-1] if is_adjacent and split_legal_form(key_of(names[-1].text))[1] else name
    return names[-1] if is_adjacent else None
