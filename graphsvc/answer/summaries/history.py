"""How a matter developed: dated sentences in order, one for each change."""

from collections.abc import Sequence

import numpy as np

from graphsvc.answer.summaries.evidence import Part
from graphsvc.answer.summaries.extraction import Quote, quotes_in
from graphsvc.search.query.reading import Query
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View
from graphsvc_core.text.tokens import NEGATIONS, terms, words
from graphsvc_router.frequency import zipf

_LOOKED_AT = 60  # passages
_MOST_ENCODED = 150  # sentences
_NAMED = 0.5  # of the best sentence's share of the matter's terms, below which a sentence is on something else
_NEAR = 0.7  # the same of its worth, which adds its cosine with the question
_ALIKE = 0.5  # the share of a sentence's stems that an earlier one on the same point has
_COMMON = 5.4  # the Zipf frequency from which a new word, such as "still", says nothing new


def day_of(snapshot: Snapshot, quote: Quote) -> int:
    """Return the first day of its passage's date, or 0."""
    return int(snapshot.dates["passage"][quote.passage, 0])


def history_of(view: View, query: Query, length: int) -> list[Quote]:
    """Return up to `length` words on the question's matter; or nothing, unless they are of several dates."""
    snapshot = view.snapshot
    worth = _sentences_on(view, query) if snapshot.dated_span else []
    best_by_day = {day_of(snapshot, quote): (own, quote) for own, quote in sorted(worth, key=lambda pair: pair[0])}
    points = changes(snapshot, [quote for _, quote in best_by_day.values()])
    while len(points) > 2 and sum(quote.size for quote in points) > length:
        points.remove(min(points[1:-1], key=lambda quote: best_by_day[day_of(snapshot, quote)][0]))
    return points if len(points) > 1 else []


def changes(snapshot: Snapshot, quotes: Sequence[Quote]) -> list[Quote]:
    """Return the quotes in order of date, less each that only repeats the last one on its point."""
    kept: list[Quote] = []
    for quote in sorted(quotes, key=lambda own: (day_of(snapshot, own), snapshot.positions[own.passage], own.place)):
        stems = set(quote.stems)
        alike = (earlier for earlier in reversed(kept) if len(stems.intersection(earlier.stems)) >= _ALIKE * len(stems))
        last = next(alike, None)
        if last is None or _says_more(quote, last):
            kept.append(quote)
    return kept


def _says_more(quote: Quote, earlier: Quote) -> bool:
    said = set(words(quote.text))
    if said & NEGATIONS != NEGATIONS.intersection(words(earlier.text)):
        return True
    telling = [word for word in said if zipf(word) < _COMMON or not word.isalpha()]
    return not set(terms(telling)) <= set(earlier.stems)


def _sentences_on(view: View, query: Query) -> list[tuple[float, Quote]]:
    """Return the dated sentences that name the matter, or stand under a heading that does, each with its worth."""
    snapshot = view.snapshot
    matcher = query.mended
    passages = matcher.best_flat(_LOOKED_AT).rows
    first, last = snapshot.dates["passage"][passages].T
    is_wanted = first > 0
    if query.period and query.period.last - query.period.first > 31:  # a shorter one is what has changed, as a deadline
        is_wanted &= (first <= query.period.last) & (last >= query.period.first)
    passages = passages[is_wanted]
    # A matter recurs, so a word that one passage has, such as "develop", is no part of it.
    recurs = matcher.bm25.held(passages).sum(axis=0) > 1
    weights = dict(zip(matcher.terms, (matcher.bm25.idf * recurs).tolist(), strict=True))
    headings = {row: _heading_of(snapshot, row) for row in passages.tolist()}

    def named(quote: Quote) -> float:
        held = {*quote.stems, *terms(words(headings[quote.passage]))}
        return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)

    quotes = [own for own in quotes_in(snapshot, [Part(passages, first)]) if not own.text.startswith("#")]
    quotes = sorted((own for own in quotes if not own.text.endswith("?")), key=named, reverse=True)[:_MOST_ENCODED]
    quotes = [own for own in quotes if named(own) > 0 and named(own) >= _NAMED * named(quotes[0])]
    if not quotes:
        return []
    vectors = view.encoder().passages([f"{headings[own.passage]}\n{own.text}".lstrip() for own in quotes])
    worth = vectors @ matcher.vector + np.array(list(map(named, quotes)))
    return [(float(own), quote) for own, quote in zip(worth, quotes, strict=True) if own >= _NEAR * worth.max()]


def _heading_of(snapshot: Snapshot, passage: int) -> str:
    fields = snapshot.passage(passage)
    return str((fields["headings"] or [fields["title"]])[-1])
