"""What the confidence model sees of each sentence that may answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from graphsvc.answer.metrics import normal_words
from graphsvc.answer.spans.chains import Reading
from graphsvc.answer.spans.descriptions import name_spans
from graphsvc.answer.spans.finding import asking_part
from graphsvc.answer.spans.forms import asks_for_explanation, asks_for_verdict, fits_form, gives_number_for_name
from graphsvc.answer.spans.sentences import Sentence
from graphsvc.search.flat.bm25 import document_frequency
from graphsvc.search.query.reading import Query
from graphsvc_core.dates.days import Days
from graphsvc_core.text.tokens import STOP_WORDS, terms, words
from graphsvc_ingest.extractors.capitals import CALENDAR
from graphsvc_router.frequency import zipf

_COMMONEST = 7  # the Zipf frequency at which a word would say nothing
_UNRELATED = -10  # the judge's logit for a text on another matter. It gives hardly any below -11.5
_COMPOUND = regex.compile(r"\b(\p{L}{2,})-(\p{L}{3,})\b")


@dataclass(frozen=True, slots=True)
class Option:
    """A sentence as an answer. It is `off_subject` if it is plainly about another thing than the question is."""

    reading: Reading
    sentence: Sentence
    signals: dict[str, float]
    off_subject: bool


class _Wanted:
    """The terms and the names of a question, with their weights."""

    def __init__(self, query: Query) -> None:
        matcher = query.mended
        self.text = asking_part(matcher.text)
        self.words = words(asking_part((query.subject or matcher).text))
        rarity = {term: _COMMONEST - min(zipf(word), 6.5) for word in self.words for term in terms([word])}
        self.weights = {term: own / sum(rarity.values()) for term, own in rarity.items()}
        self.counts = dict(zip(rarity, document_frequency(matcher.snapshot, list(rarity)).tolist(), strict=True))
        names = [matcher.text[start:end] for start, end in name_spans(matcher)]
        self._of_time = set(terms([word for word in matcher.words if word in CALENDAR or word[0].isdigit()]))
        self.names = [own for name in names if name in self.text and (own := set(terms(words(name))) - self._of_time)]
        self._period = query.period
        self._matcher = matcher

    def cover(self, held: set[str]) -> float:
        return sum(weight for term, weight in self.weights.items() if term in held)

    def in_date(self, sentence: Sentence) -> set[str]:
        """Return the terms that name the question's period, if the sentence is of that, however its date is spelt."""
        matcher = self._matcher
        row = matcher.snapshot.segment.passage_row(sentence.passage.hit.passage_id)
        first, last = matcher.snapshot.dates["passage"][row].tolist()
        return self._of_time if self._period and self._period.holds(Days(first, last)) else set()

    def in_document(self, sentence: Sentence) -> set[str]:
        """Return those of the question's terms that the sentence's document has anywhere."""
        snapshot = self._matcher.snapshot
        opening = snapshot.openings[snapshot.segment.passage_row(sentence.passage.hit.passage_id)]
        [held] = self._matcher.bm25.held_in(np.array([opening]))
        return {term.lstrip(":") for term, flag in zip(self._matcher.terms, held.tolist(), strict=True) if flag}


def options_of(readings: Sequence[Reading]) -> list[Option]:
    """Return each sentence of the readings with its signals."""
    hop = next((reading.hop for reading in readings if reading.hop), None)
    options = []
    for reading in readings:
        wanted = _Wanted(reading.searched.query)
        for sentence in reading.sentences:
            by_words, off_subject = _of_words(wanted, sentence)
            signals = {**_of_models(reading, sentence), **by_words, **_of_question(reading, wanted, sentence)}
            for name, applies in (("after a hop", bool(reading.hop)), ("instead of a hop", hop and not reading.hop)):
                first = hop.sentence if hop and applies else None
                signals[name] = bool(first)
                signals[f"{name}: its margin"] = first.span.margin / 10 if first else 0
                signals[f"{name}: its judge"] = first.judged / 10 if first else 0
            options.append(Option(reading, sentence, signals, off_subject))
    return options


def _of_models(reading: Reading, sentence: Sentence) -> dict[str, float]:
    """The opinions of the span model, the judge, the encoder and the search; and how far they agree."""
    passage = sentence.passage
    every = reading.sentences
    others = [other for other in every if other is not sentence]
    answer = normal_words(sentence.span_text)
    agreeing = [own for own in others if own.passage is not passage and normal_words(own.span_text) == answer]
    differing = [own for own in others if normal_words(own.span_text) != answer]
    margin = sentence.span.margin
    return {
        "margin": margin / 10,
        "margin above no answer": float(np.tanh(margin / 3)),
        "share in its passage": sentence.span.share**0.5,
        "margin behind the best": (margin - max(own.span.margin for own in every)) / 10,
        "margin behind its passage": (margin - passage.margin) / 10,
        "best other answer": max((own.span.margin for own in differing), default=-15) / 10,
        "same answer elsewhere": float(np.tanh(sum(np.exp(min(own.span.margin, 0) / 3) for own in agreeing))),
        "judge": sentence.judged / 10,
        "judge behind the best": (sentence.judged - max(own.judged for own in every)) / 10,
        "judge of its passage": passage.judged / 10,
        "judge of its passage behind the best": (passage.judged - max(own.passage.judged for own in every)) / 10,
        "cosine": sentence.cosine,
        "cosine behind the best": sentence.cosine - max(own.cosine for own in every),
        "rank": 1 / (1 + passage.rank),
        "score": (max(passage.hit.score, 0) / max(reading.searched.hits[0].score, 1e-9)) ** 0.5,
        "led to": bool(passage.bridge),
        "leads on": any(passage.hit in own.passage.leading for own in others),
    }


def _of_words(wanted: _Wanted, sentence: Sentence) -> tuple[dict[str, float], bool]:
    """How much of the question the sentence and its surroundings have; and whether it is off the subject."""
    passage = sentence.passage
    said = words(sentence.text)
    in_sentence = set(terms(said))
    with_heading = in_sentence.union(terms(words(f"{passage.heading}\n{passage.bridge}")), wanted.in_date(sentence))
    in_passage = with_heading.union(terms(words(passage.hit.text)))
    in_chain = in_passage.union(*(terms(words(f"{hit.title}\n{hit.text}")) for hit in passage.leading))
    in_document = in_chain | wanted.in_document(sentence)
    lacking = [weight for term, weight in wanted.weights.items() if term not in in_passage]
    names_held = [len(name & in_document) / len(name) for name in wanted.names]
    pairs = [terms(list(pair)) for pair in pairwise(wanted.words) if STOP_WORDS.isdisjoint(pair)]
    span = terms(words(sentence.span_text))
    signals = {
        "cover": wanted.cover(in_sentence),
        "cover with its heading": wanted.cover(with_heading),
        "cover of its passage": wanted.cover(in_passage),
        "cover of its chain": wanted.cover(in_chain),
        "cover of its document": wanted.cover(in_document),
        "weightiest term lacking": max(lacking, default=0),
        "rare term elsewhere": any(0 < count <= 5 and term not in in_document for term, count in wanted.counts.items()),
        "names lacking": 1 - min(names_held, default=1),
        "names lacking nearby": 1 - min((len(name & with_heading) / len(name) for name in wanted.names), default=1),
        "modifier lacking": any(pair[-1] in in_sentence and pair[0] not in in_passage for pair in pairs),
        "span is asked": sum(term in wanted.weights for term in span) / max(len(span), 1),
        "span's length": np.log1p(len(sentence.span_text.split())) / 3,
        "sentence's length": np.log1p(len(said)) / 4,
        "of the period": bool(wanted.in_date(sentence)),
        "sentence asks": sentence.text.endswith("?"),
    }
    lacks_every_name = bool(names_held) and not any(names_held)
    is_unrelated = not wanted.cover(in_document) and sentence.judged < _UNRELATED
    off_subject = (
        lacks_every_name
        or is_unrelated
        or gives_number_for_name(wanted.text, sentence.span_text)
        or _is_of_namesake(wanted.text, sentence.text, in_passage)
    )
    return signals, off_subject


def _is_of_namesake(question: str, sentence: str, in_passage: set[str]) -> bool:
    """Whether a short prefix tells the two apart, as it does the vice-chair from the chair, or the other way round."""
    said = set(terms(words(sentence)))
    asked = set(terms(words(question)))
    for prefix, head in (terms(words(own[0]))[:2] for own in _prefixed(question)):
        if head in said and prefix not in in_passage:
            return True
    bare = set(terms(words(_COMPOUND.sub(" ", sentence))))
    return any(
        head in asked and prefix not in asked and head not in bare
        for prefix, head in (terms(words(own[0]))[:2] for own in _prefixed(sentence))
    )


def _prefixed(text: str) -> list[regex.Match[str]]:
    return [own for own in _COMPOUND.finditer(text) if own[1].lower() in ("vice", "co", "ex", "sub", "non", "deputy")]


def _of_question(reading: Reading, wanted: _Wanted, sentence: Sentence) -> dict[str, float]:
    """The question's form, and where the sentence stands in time among its rivals."""
    query = reading.searched.query
    kinds = query.kinds
    is_present = 0 if query.period else (1 - kinds.past) * max(1 - kinds.bygone, kinds.latest)
    date = sentence.passage.hit.date
    later = [own for own in reading.sentences if date and (own.passage.hit.date or "") > date]
    earlier = [own for own in reading.sentences if date and (own.passage.hit.date or "9") < date]
    outdone, outdoes = (float(np.tanh(sum(map(_strength, rivals)))) for rivals in (later, earlier))
    wants_sentence = asks_for_explanation(wanted.text) or asks_for_verdict(wanted.text)
    return {
        "asks why or how": asks_for_explanation(wanted.text),
        "asks yes or no": asks_for_verdict(wanted.text),
        "asks for several": kinds.members,
        "margin where a sentence is wanted": wants_sentence * sentence.span.margin / 10,
        "judge where a sentence is wanted": wants_sentence * sentence.judged / 10,
        "form fits": fits_form(wanted.text, sentence.span_text),
        "terms": np.log1p(len(wanted.weights)) / 3,
        "unknown terms": sum(weight for term, weight in wanted.weights.items() if not wanted.counts[term]),
        "has a scope": query.scope.strength if query.scope else 0,
        "a later answer": is_present * outdone,
        "an earlier answer": is_present * outdoes,
        "an earlier answer to the past": kinds.earliest * outdoes,
    }


def _strength(sentence: Sentence) -> float:
    return float(1 / (1 + np.exp(-sentence.span.margin / 3)) / (1 + np.exp(-sentence.judged / 3)))
