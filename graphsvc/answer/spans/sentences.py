"""Reading the hits: the sentences that may hold the answer, each with its best span and the models' opinions."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphsvc.answer.context import source_of
from graphsvc.answer.spans.finding import Models, Searched, on_one_line
from graphsvc.results import Hit
from graphsvc.search.query.reading import Query
from graphsvc_core.models.span_model import Span, TokenScores
from graphsvc_core.text.sentences import Sentences
from graphsvc_core.text.tokens import terms, words

_MOST_JUDGED = 8  # hits
_LEAST_READ = 2  # by the span model
_MOST_READ = 4
# These three are in the judge's logits.
_REACH = 3.5  # how far below the best a further hit may lie
_BRIDGED = 3.0
_FIRST = 2.0
_BY_SPAN = 5  # sentences that are kept for their spans
_BY_WORDS = 3  # and for their words
_MOST_CHARACTERS = 1000  # of a sentence that is quoted
_HEADING_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Passage:
    """A hit as it was read. `leading` are the hits that its path comes by, and `bridge` is their sentence on it."""

    hit: Hit
    rank: int  # from 0
    heading: str
    leading: list[Hit]
    bridge: str
    judged: float  # the judge's logit
    margin: float  # of its best span


@dataclass(frozen=True, slots=True)
class Sentence:
    """Its offsets, and those of its span, are in its hit's text. `next_end` is where the one after it ends."""

    passage: Passage
    start: int
    end: int
    next_end: int
    span: Span
    judged: float
    cosine: float  # with the question

    @property
    def text(self) -> str:
        return self.passage.hit.text[self.start : self.end]

    @property
    def span_text(self) -> str:
        return on_one_line(self.passage.hit.text[self.span.start : self.span.end]).strip(" ,;:*")


def wording_to_read(query: Query) -> str:
    """Return the question as the models read it: mended, and without the names that only say where to look."""
    text = (query.subject or query.mended).text.strip()
    return text[:1].upper() + text[1:] + "?" * ("?" not in text)


def read_sentences(models: Models, searched: Searched) -> list[Sentence]:
    query = searched.query
    hits = [hit for hit in searched.hits[:_MOST_JUDGED] if hit.text.strip()]
    if not hits:
        return []
    question = wording_to_read(query)
    headings = [source_of(hit, 0).title[-_HEADING_CHARACTERS:] for hit in hits]
    leading = [_leading(hit, hits) for hit in hits]
    bridges = [_bridge(hit, own) for hit, own in zip(hits, leading, strict=True)]
    prefixes = ["".join(f"{part}\n" for part in parts if part) for parts in zip(bridges, headings, strict=True)]
    texts = [prefix + hit.text for prefix, hit in zip(prefixes, hits, strict=True)]
    logits = models.judge.logits(question, texts).tolist()
    ranks = _worth_reading(logits, bridges)

    found = []
    for rank, scores in zip(ranks, models.spans.read(question, [texts[rank] for rank in ranks]), strict=True):
        hit = hits[rank]
        spans = _spans_by_sentence(hit.text, scores, len(prefixes[rank]))
        margin = max((span.margin for _, _, _, span in spans), default=0)
        passage = Passage(hit, rank, headings[rank], leading[rank], bridges[rank], logits[rank], margin)
        found += [(passage, *own) for own in spans]
    kept = _promising(query, found)
    if not kept:
        return []

    texts = [f"{passage.heading}\n{on_one_line(passage.hit.text[start:end])}" for passage, start, end, _, _ in kept]
    logits = models.judge.logits(question, texts).tolist()
    vectors = models.encoder.passages([text.partition("\n")[2] for text in texts])
    cosines = (vectors @ models.encoder.question(question)).tolist()
    return [Sentence(*own, logit, cosine) for own, logit, cosine in zip(kept, logits, cosines, strict=True)]


def _worth_reading(logits: list[float], bridges: list[str]) -> list[int]:
    """Return the ranks of the hits for the span model, which takes four times as long as the judge.

    The judge underrates a passage that the question reaches only through another.
    """
    worth = np.array(logits) + _BRIDGED * np.array(list(map(bool, bridges))) + _FIRST / np.arange(1, len(logits) + 1)
    order = np.argsort(-worth, kind="stable")[:_MOST_READ].tolist()
    return sorted(rank for at, rank in enumerate(order) if at < _LEAST_READ or worth[rank] >= worth.max() - _REACH)


def _leading(hit: Hit, hits: list[Hit]) -> list[Hit]:
    """Return the hits of other documents that its path comes by."""
    on_path = {step.id for step in hit.path}
    return [other for other in hits if other.passage_id in on_path and other.document_id != hit.document_id]


def _bridge(hit: Hit, leading: list[Hit]) -> str:
    """Return the sentence of the last leading hit that names what the path goes on by."""
    names = [step.name for step in hit.path if step.kind == "entity"]
    if not leading or not names:
        return ""
    start, end = Sentences(leading[-1].text).stating(names[-1])
    return on_one_line(f"{leading[-1].title}: {leading[-1].text[start:end]}".lstrip(": "))[: _MOST_CHARACTERS // 2]


def _spans_by_sentence(text: str, scores: TokenScores, offset: int) -> list[tuple[int, int, int, Span]]:
    """Return each sentence's start, end, `next_end` and best span. The text was read from `offset` on."""
    bounds = [
        (start, start + len(text[start:end].rstrip())) for start, end in pairwise([*Sentences(text).starts, len(text)])
    ]
    found = []
    for (start, end), (next_start, next_end) in zip(bounds, [*bounds[1:], (0, 0)], strict=True):
        span = scores.best_span(offset + start, offset + end)
        if span is None or text.startswith("#", start) or not any(map(str.isalnum, text[start:end])):
            continue
        span = span._replace(start=span.start - offset, end=span.end - offset)
        if end - start > _MOST_CHARACTERS:
            start = max(start, text.rfind(" ", start, max(span.start - _MOST_CHARACTERS // 3, start)) + 1)
            end = max(span.end, text.rfind(" ", start, start + _MOST_CHARACTERS))
        goes_on = end <= next_start < next_end <= start + _MOST_CHARACTERS and not text.startswith("#", next_start)
        found.append((start, end, next_end if goes_on else end, span))
    return found


def _promising(
    query: Query, found: list[tuple[Passage, int, int, int, Span]]
) -> list[tuple[Passage, int, int, int, Span]]:
    """Keep the sentences with the best spans, and those that match best in the passages that the judge likes."""
    matcher = query.subject or query.mended
    weights = dict(zip(matcher.terms, (matcher.bm25.idf / max(matcher.bm25.idf.sum(), 1e-9)).tolist(), strict=True))
    by_span = []
    by_words = []
    for passage, start, end, _, span in found:
        cover = sum(weights.get(term, 0) for term in set(terms(words(passage.hit.text[start:end]))))
        by_span.append(span.margin + 3 * span.share)
        by_words.append(10 * cover + passage.judged + 5 * span.share)
    kept = {*np.argsort(by_span)[-_BY_SPAN:].tolist(), *np.argsort(by_words)[-_BY_WORDS:].tolist()}
    return [found[at] for at in sorted(kept)]
