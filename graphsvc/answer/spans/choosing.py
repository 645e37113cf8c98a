"""From the options of one question to its answer: the likeliest, or the latest of those that disagree."""

from collections.abc import Sequence
from typing import NamedTuple

from graphsvc.answer.metrics import contains, normal_words
from graphsvc.answer.spans.confidence import confidence_model
from graphsvc.answer.spans.finding import Finding, asking_part, quote_of, with_sentence
from graphsvc.answer.spans.forms import asks_for_explanation, asks_for_verdict, verdict_of
from graphsvc.answer.spans.sentences import Sentence
from graphsvc.answer.spans.signals import Option
from graphsvc.results import Earlier, Step
from graphsvc.search.query.kinds import LIKELY
from graphsvc.search.query.reading import Query

_SURE_SPAN = 0.0  # the margin from which a span is shown before its sentence
_RIVAL = 3.0  # how far below the best a rival's margin may lie, and the judge's logit too


class Rated(NamedTuple):
    confidence: float
    option: Option


def rated(options: Sequence[Option]) -> list[Rated]:
    """Return the options that are on the question's subject, the likeliest first."""
    options = [option for option in options if not option.off_subject]
    confidences = confidence_model().of([option.signals for option in options]).tolist() if options else []
    return sorted(map(Rated, confidences, options), key=lambda own: -own.confidence)


def chosen(query: Query, options: Sequence[Rated]) -> Finding | None:
    """Return the answer, however low its confidence. `options` have the likeliest first."""
    if not options:
        return None
    confidence, best = options[0]
    rivals = _dated_rivals(best, [own.option for own in options]) if _asks_for_present(query) else []
    best = rivals[0] if rivals else best
    sentence = best.sentence
    hit = sentence.passage.hit
    span, end = answer_in(best)
    quotes = [quote_of(hit, sentence.start, end)]
    answer = with_sentence(span, quotes[0].text)
    hits = [hit]
    steps = []
    if hop := best.reading.hop:
        first = hop.sentence
        hits = [first.passage.hit, hit]
        quotes.insert(0, quote_of(first.passage.hit, first.start, first.end))
        steps = [
            Step(question=hop.question, answer=first.span_text, passage_id=first.passage.hit.passage_id),
            Step(question=best.reading.searched.query.text, answer=span or answer, passage_id=hit.passage_id),
        ]
    elif (
        best.signals["cover of its chain"] > best.signals["cover of its passage"]
        and best.signals["names lacking nearby"]
    ):
        hits = [*sentence.passage.leading, hit]
    outdated = _differing(sentence, rivals[1:])
    earlier_hits = [own.passage.hit for own in outdated]
    earlier = [
        Earlier(answer=own.span_text, date=hit.date, passage_id=hit.passage_id)
        for own, hit in zip(outdated, earlier_hits, strict=True)
    ]
    return Finding(answer, confidence, hits, quotes, span, steps=steps, earlier=earlier, earlier_hits=earlier_hits)


def answer_in(option: Option) -> tuple[str | None, int]:
    """Return an option's few words, if it is sure of any, and where its quote ends."""
    sentence = option.sentence
    question = asking_part(option.reading.searched.query.text)
    if asks_for_verdict(question):
        return verdict_of(question, sentence.text), sentence.end
    if asks_for_explanation(question) or sentence.text.endswith((":", "?")):
        return None, sentence.next_end
    return sentence.span_text if sentence.span.margin >= _SURE_SPAN else None, sentence.end


def _asks_for_present(query: Query) -> bool:
    kinds = query.kinds
    return not query.period and kinds.past < LIKELY and (kinds.bygone < LIKELY or kinds.latest >= LIKELY)


def _dated_rivals(best: Option, options: Sequence[Option]) -> list[Option]:
    """Return, for each date, the likeliest option that answers about as well as the best. The latest comes first."""
    if not best.sentence.passage.hit.date or not answer_in(best)[0]:
        return []
    by_date = {best.sentence.passage.hit.date: best}
    for option in options:
        date = option.sentence.passage.hit.date
        is_sure = option.sentence.span.margin >= max(best.sentence.span.margin - 2 * _RIVAL, _SURE_SPAN)
        is_alike = option.sentence.judged >= best.sentence.judged - _RIVAL
        if date and is_sure and is_alike and option.reading is best.reading and answer_in(option)[0]:
            by_date.setdefault(date, option)
    return [by_date[date] for date in sorted(by_date, reverse=True)]


def _differing(latest: Sentence, rivals: Sequence[Option]) -> list[Sentence]:
    """Return each sentence whose answer differs from the one after it, the latest first."""
    found = []
    after = normal_words(latest.span_text)
    for option in rivals:
        own = normal_words(option.sentence.span_text)
        if not contains(own, after) and not contains(after, own):
            found.append(option.sentence)
            after = own
    return found
