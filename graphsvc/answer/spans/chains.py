"""Reading along a chain: find whom a description means, put that name into the question, and read again."""

from dataclasses import dataclass

from graphsvc.answer.spans.descriptions import Description, descriptions_in
from graphsvc.answer.spans.finding import Models, Search, Searched
from graphsvc.answer.spans.sentences import Sentence, read_sentences
from graphsvc_core.text.tokens import terms, words

_FIRST_HITS = 2  # that are read for a first hop
_LEAST_MARGIN = -1.0  # of a first hop that is followed
_NAME_WORDS = 9


@dataclass(frozen=True, slots=True)
class Hop:
    """The first step of a chain."""

    question: str
    sentence: Sentence


@dataclass(frozen=True, slots=True)
class Reading:
    """The sentences that were read for a question: as it was asked, or as it stands after a first `hop`."""

    searched: Searched
    sentences: list[Sentence]
    hop: Hop | None = None


def readings_of(models: Models, searched: Searched, search: Search) -> list[Reading]:
    """Return the reading of the question as it is; and a second, if the documents name something that it describes."""
    readings = [Reading(searched, read_sentences(models, searched))]
    text = searched.query.mended.text
    hops = [
        (own, hop) for own in descriptions_in(searched.query.mended) if (hop := _first_hop(models, text, own, search))
    ]
    if hops:
        description, hop = max(hops, key=lambda pair: pair[1].sentence.span.margin)
        second = search(text[: description.start] + hop.sentence.span_text + text[description.end :])
        readings.append(Reading(second, read_sentences(models, second), hop))
    return readings


def _first_hop(models: Models, text: str, description: Description, search: Search) -> Hop | None:
    question = f"Who or what is {text[description.start : description.end]}?"
    query, hits = search(question)
    asked = set(terms(words(text)))
    named = [
        sentence
        for sentence in read_sentences(models, Searched(query, hits[:_FIRST_HITS]))
        if sentence.span.margin >= _LEAST_MARGIN and _is_new_name(sentence.span_text, asked)
    ]
    if not named:
        return None
    return Hop(question, max(named, key=lambda sentence: sentence.span.margin + sentence.judged))


def _is_new_name(span: str, asked: set[str]) -> bool:
    parts = span.removeprefix("the ").split()
    is_name = 0 < len(parts) <= _NAME_WORDS and span != span.lower() and not parts[0].islower()
    return is_name and not (len(parts) > 2 and parts[-1].islower()) and not asked.issuperset(terms(words(span)))
