"""A reader with no model. It quotes the one or two sentences of the passages that answer best."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from graphsvc.answer.readers.protocol import OnText, Reading, Source, Task
from graphsvc.answer.sentences import quotable
from graphsvc_core.text.tokens import terms, words
from graphsvc_router.frequency import zipf

QUOTE = "quote"

# Chosen on the dev splits of covidqa and doc2dial.
_RANK = 0.12  # what a sentence loses for each doubling of its passage's rank
_INHERITED = 0.5  # of the words of the sentence before, or of the title
_ANSWERING = 1.0  # the same, where that sentence is a heading or a question
_REASON = 0.1  # for a sentence with "because" or the like, where the question asks why
_LEAST_MATCH = 0.2  # of the question's weight; below it the reader abstains
_SECOND = 0.5  # of the best sentence's score, which a second must reach

_LEAST_WORDS = 4
_ROOM = 200_000  # characters
_EXPLANATION = regex.compile(
    r"(?i)(?:^\W*|[.,;?]\s+)(?:why|for what reason|how(?!\s+(?:many|much|long|old|far|often|big|large|tall|high)\b))\b"
)
_GIVES_REASON = regex.compile(r"(?i)\b(?:because|since|due to|so that|in order to|reason|therefore|motivat\w+)\b")


@dataclass(frozen=True, slots=True)
class _Sentence:
    source: Source
    place: int
    text: str
    terms: frozenset[str]

    @property
    def introduces(self) -> bool:
        return self.text.startswith("#") or self.text.endswith("?") or len(self.text.split()) < _LEAST_WORDS


def asks_for_explanation(question: str) -> bool:
    return bool(_EXPLANATION.search(question))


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
        ranked = sorted(_scored(task), key=lambda scored: -scored[0])
        if not ranked or max(match for _, match, _ in ranked) < _LEAST_MATCH:
            return Reading(None)
        (best, _, first), *others = ranked
        second = next((own for score, _, own in others if score >= _SECOND * best and own.text != first.text), None)
        if second is None:
            return Reading(first.text, [first.source.number])
        if first.source is second.source and second.place < first.place:
            first, second = second, first
        gap = " " if first.source is second.source and second.place == first.place + 1 else " … "
        return Reading(first.text + gap + second.text, list(dict.fromkeys([first.source.number, second.source.number])))

    def reason(self, task: Task) -> str | None:
        return None

    def sample(self, task: Task, count: int, seed: int) -> tuple[list[str | None], int]:
        return [self.answer(task).answer] * count, 0

    def close(self) -> None:
        """It holds nothing."""


def _scored(task: Task) -> Iterator[tuple[float, float, _Sentence]]:
    """Each sentence that could be an answer, after its score and the share of the question that it matches."""
    by_source = [list(_sentences(source)) for source in task.sources]
    weights = _weights(task.question, [sentence for own in by_source for sentence in own])
    asks_why = "why" in words(task.question)
    for own in by_source:
        lent = dict.fromkeys(terms(words(own[0].source.title)), _INHERITED) if own else {}
        before: dict[str, float] = {}
        for sentence in own:
            held = lent | before | dict.fromkeys(sentence.terms, 1.0)
            match = sum(weight * held.get(term, 0) for term, weight in weights.items())
            if not sentence.introduces or all(other.introduces for other in own):
                reason = _REASON * (asks_why and bool(_GIVES_REASON.search(sentence.text)))
                yield match + reason - _RANK * math.log2(sentence.source.number), match, sentence
            before = dict.fromkeys(sentence.terms, _ANSWERING if sentence.introduces else _INHERITED)


def _sentences(source: Source) -> Iterator[_Sentence]:
    for place, text in enumerate(quotable(source.text)):
        yield _Sentence(source, place, text, frozenset(terms(words(text))))


def _weights(question: str, sentences: list[_Sentence]) -> dict[str, float]:
    """A term counts for more if it is rare in the language, and among these sentences. They add up to 1."""
    holders = Counter(term for sentence in sentences for term in sentence.terms)
    weights = {
        term: max(7 - zipf(word), 0.5) * math.log1p((len(sentences) + 1) / max(holders[term], 2))
        for word in words(question)
        for term in terms([word])
    }
    return {term: weight / sum(weights.values()) for term, weight in weights.items()}
