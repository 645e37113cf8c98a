"""The phrases of an English question that describe a thing without naming it, such as "the builder of the mill"."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from graphsvc.search.flat.matcher import Matcher
from graphsvc_core.text.tokens import STOP_WORDS, placed_words, terms, words

_MOST = 2  # descriptions that are tried
_LONGEST = 16  # words
_CAPITALISED = regex.compile(r"(?<=\w\W+)\p{Lu}[\w.'’-]*(?:\s(?:(?:of|the|de|van|von)\s){0,2}\p{Lu}[\w.'’-]*)*")
_TAIL = regex.compile(r"\w*[.!]?(?=\s*['’]s\b)|\w*[\"”']?(?:\s\([^()]{1,40}\))?")
_POSSESSED = regex.compile(r"\s?['’]s\s(\p{Ll}[\w-]*)")
_ARTICLE = regex.compile(r"(?i)\b(?:the|this)\s")
_RELATES = regex.compile(r"(?i)\b(?:of|who|whose|that|which|where|by|for|in|at|behind|from)\s")
_RELATIVE = regex.compile(r"(?i)\b(?:the|this)\s(?:[\w-]+\s){1,4}(?:who|whose|that|which|where)\s[^,:;?]+")


class Description(NamedTuple):
    """Its place in the question's text."""

    start: int
    end: int


def name_spans(matcher: Matcher) -> list[tuple[int, int]]:
    """Return where the question has names: known ones, and other runs with capitals. They do not overlap."""
    text = matcher.text
    placed = list(placed_words(text))
    has_capitals = bool(_CAPITALISED.search(text))
    found = [(run.start(), run.start() + len(regex.sub(r"['’]s$", "", run[0]))) for run in _CAPITALISED.finditer(text)]
    if len(placed) == len(matcher.words):
        for first, last in zip(matcher.names.starts.tolist(), matcher.names.ends.tolist(), strict=True):
            start, end = placed[first][1], placed[last - 1][2]
            is_written_as_name = not text[start:end].islower() if has_capitals else last - first > 1
            if is_written_as_name and not STOP_WORDS.issuperset(matcher.words[first:last]):
                found.append((start, end))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for span in found if text[slice(*span)] != "I"):
        if merged and not text[merged[-1][1] : start].strip(" ("):
            start, before = merged.pop()
            end = max(end, before)
        merged.append((start, end))
    return [(start, end + text.startswith(")", end)) for start, end in merged]


def descriptions_in(matcher: Matcher) -> list[Description]:
    """Return the shortest descriptions beside which the question asks something more."""
    text = matcher.text
    found = {*_around_names(text, name_spans(matcher)), *(Description(*own.span()) for own in _RELATIVE.finditer(text))}
    usable = [
        own
        for own in found
        if len(text[own.start : own.end].split()) <= _LONGEST and terms(words(f"{text[: own.start]} {text[own.end :]}"))
    ]
    return sorted(usable, key=lambda own: (own.end - own.start, own))[:_MOST]


def _around_names(text: str, names: list[tuple[int, int]]) -> Iterator[Description]:
    for start, end in names:
        end = _TAIL.match(text, end).end()  # type: ignore[union-attr]
        if possessed := _POSSESSED.match(text, end):
            yield Description(start, possessed.end())
            continue
        articles = [
            article for article in _ARTICLE.finditer(text, 0, start) if _RELATES.search(text, article.end(), start)
        ]
        outside = [article for article in articles if not any(first <= article.start() < last for first, last in names)]
        if outside:
            yield Description(outside[-1].start(), end)
