"""A reader with no model. It quotes the sentence of the passages that answers best, with the one after it."""

import math
import operator
from collections import Counter
from collections.abc import Iterator, Set
from typing import NamedTuple

import regex

from graphsvc.answer.readers.protocol import OnCalls, OnText, Reading, Source, Task
from graphsvc.answer.sentences import lists_fields, quotable
from graphsvc_core.text.tokens import terms, words
from graphsvc_router.frequency import zipf

QUOTE = "quote"

_LEAST_MATCH = 0.15  # of the question's weight; below it the reader abstains
_NOW = ("current", "currently", "now", "today", "latest")  # which a text does not say of itself
_HEADING_WORDS = 14
_ROOM = 200_000  # characters
_GIVES_REASON = regex.compile(r"(?i)\b(?:because|since|due to|so that|in order to|reason|therefore|motivat\w+)\b")
_ENDS = regex.compile(r"""[.!:,;。！|]["'”’)\]]*$""")
_ITEM = regex.compile(r"[-*•]\s|[^#:?]{1,40}:\s[^?]+$")


class _Merits(NamedTuple):
    """Of a quote. A match is the share of the question's weight that some words have."""

    match: float  # of its first sentence
    whole_match: float  # of all of it, with its heading and its title
    lead: float  # the match of those two, if it opens its passage
    heading_asked: float  # the share of its heading's words that the question has
    rank: float  # the logarithm of its passage's
    is_single: float
    gives_reason: float  # where the question asks why


# Fitted to the dev splits of COVID-QA and Doc2Dial; the last is a guess, as they seldom ask why.
_WEIGHTS = _Merits(4.0, 1.6, 3.7, 3.1, -1.0, -1.2, 2.0)


class _Sentence(NamedTuple):
    text: str
    terms: set[str]

    @property
    def introduces(self) -> bool:
        """As a heading does, or a question that the text goes on to answer."""
        is_bare = not _ENDS.search(self.text) and len(self.text.split()) <= _HEADING_WORDS
        return is_bare or self.text.startswith("#") or self.text.endswith("?")


class QuotingReader:
    """Implements `Reader`."""

    name = QUOTE
    signature = f"{QUOTE} 1"
    is_llm = False

    def room(self, task: Task) -> int:
        return _ROOM

    def size(self, source: Source) -> int:
        return len(source.text)

    def answer(self, task: Task, on_text: OnText | None = None) -> Reading:
        by_source = [[_Sentence(text, set(terms(words(text)))) for text in quotable(own.text)] for own in task.sources]
        weights = _weights(task.question, [sentence for own in by_source for sentence in own])
        quotes = [
            (merits, Reading(text, [source.number]))
            for source, sentences in zip(task.sources, by_source, strict=True)
            for merits, text in _quotes(source, sentences, weights, asks_why="why" in words(task.question))
            if merits.whole_match >= _LEAST_MATCH
        ]
        return max(quotes, key=lambda own: sum(map(operator.mul, own[0], _WEIGHTS)))[1] if quotes else Reading(None)

    def reason(self, task: Task) -> str | None:
        return None

    def sample(self, task: Task, count: int, seed: int, on_calls: OnCalls) -> list[Reading]:
        return [self.answer(task)] * count

    def close(self) -> None:
        """It holds nothing."""


def _quotes(
    source: Source, sentences: list[_Sentence], weights: dict[str, float], *, asks_why: bool
) -> Iterator[tuple[_Merits, str]]:
    """A heading is quoted only from a passage that has nothing else. A run of fields or of items holds none."""

    def match(held: Set[str]) -> float:
        return sum(weight for term, weight in weights.items() if term in held)

    title = set(terms(words(source.title)))
    items = {at for at, own in enumerate(sentences) if _ITEM.match(own.text)}
    listed = {at for at in items if {at - 1, at + 1} & items}
    plain = [at for at, own in enumerate(sentences) if not own.introduces or at in listed]
    plain = plain or list(range(len(sentences)))
    for at in plain:
        if at - 1 in plain and lists_fields(sentences[at].text) and not lists_fields(sentences[at - 1].text):
            continue  # a row's other cells are quoted after its text
        quoted = sentences[at : at + 1 + (at + 1 in plain)]
        heading = sentences[at - 1].terms if at and at - 1 not in plain else set()
        text = " ".join(own.text for own in quoted)
        may_open = not asks_why or (bool(heading) and sentences[at - 1].text.endswith("?"))  # a reason comes later
        merits = _Merits(
            match=match(quoted[0].terms | (quoted[-1].terms if lists_fields(quoted[-1].text) else set())),
            whole_match=match(title | heading | quoted[0].terms | quoted[-1].terms),
            lead=match(title | heading) * (at == plain[0]) * may_open,
            heading_asked=len(heading & weights.keys()) / max(len(heading), 1) * may_open,
            rank=math.log2(source.number),
            is_single=len(quoted) < min(len(sentences), 2),
            gives_reason=asks_why and bool(_GIVES_REASON.search(text)),
        )
        yield merits, text


def _weights(question: str, sentences: list[_Sentence]) -> dict[str, float]:
    """A term counts for more if it is rare in the language, and among these sentences. They add up to 1."""
    holders = Counter(term for sentence in sentences for term in sentence.terms)
    weights = {
        term: max(7 - zipf(word), 0.5) * math.log1p((len(sentences) + 1) / max(holders[term], 2))
        for word in words(question)
        if word not in _NOW
        for term in terms([word])
    }
    return {term: weight / sum(weights.values()) for term, weight in weights.items()}
