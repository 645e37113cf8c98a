"""What the span reader has found, and the question that it was found for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, TypeAlias

import regex

from graphsvc.results import Earlier, Hit, Quote, Step
from graphsvc.search.query.reading import Query
from graphsvc_core.models.encoders.encoder import Encoder
from graphsvc_core.models.judge import Judge
from graphsvc_core.models.span_model import SpanModel
from graphsvc_core.text.layout import rejoined
from graphsvc_core.text.sentences import sentence_starts

BEFORE_SENTENCE = ". “"  # between an answer's few words and what they were read from

_MOST_OF_SENTENCE = 0.8  # a longer span is not repeated before its sentence
_ITEM_MARK = regex.compile(r"^[-*+•]\s+")


class Models(NamedTuple):
    spans: SpanModel
    judge: Judge
    encoder: Encoder  # the default one, whichever the collection has


class Searched(NamedTuple):
    """A question, or a step of one, with its hits."""

    query: Query
    hits: list[Hit]


Search: TypeAlias = Callable[[str], Searched]


@dataclass(frozen=True, slots=True)
class Finding:
    """An answer. `hits` are those that it rests on, and `span` is its few words alone, if it has such."""

    answer: str
    confidence: float
    hits: list[Hit]
    quotes: list[Quote]
    span: str | None = None
    items: list[str] | None = None
    steps: list[Step] = field(default_factory=list)
    earlier: list[Earlier] = field(default_factory=list)
    earlier_hits: list[Hit] = field(default_factory=list)


def quote_of(hit: Hit, start: int, end: int) -> Quote:
    return Quote(text=hit.text[start:end], passage_id=hit.passage_id, start=start, end=end)


def on_one_line(text: str) -> str:
    return " ".join(_ITEM_MARK.sub("", rejoined(text)).split())


def with_sentence(span: str | None, sentence: str) -> str:
    """Return an answer as it is shown: its few words, and then what they were read from."""
    if not span or len(span) > _MOST_OF_SENTENCE * len(sentence):
        return f"“{on_one_line(sentence)}”"
    return f"{span.rstrip('.')}{BEFORE_SENTENCE}{on_one_line(sentence)}”"


def asking_part(question: str) -> str:
    """Return the sentences of a question that ask, without those that only set its scene."""
    starts = [0, *sentence_starts(question)]
    sentences = [question[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return "".join(compress(sentences, ("?" in sentence for sentence in sentences))).strip() or question
