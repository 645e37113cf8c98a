"""Picking whole sentences that cover the most with the least repetition.

This is greedy maximum coverage of concepts (Gillick and Favre 2009): stems and pairs of stems, each worth more if
several passages have it, and if it is rare in the language and in the collection.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import regex

from graphsvc.answer.sentences import lists_fields, quotable
from graphsvc.answer.summaries.evidence import Part
from graphsvc.explore.templates import Templates
from graphsvc.search.flat.bm25 import document_frequency, idf_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.tokens import terms, words
from graphsvc_router.frequency import zipf

_CITED = 0.6  # what is left of the gain of a sentence whose document has been quoted
_SECOND_BEST = 0.6  # of the best gain, for a sentence to take the place of one that is too long
_ALONE = 0.1  # the worth of a concept that one passage has, beside one that two have
_REPEATS = 0.7  # the share of a sentence's stems that earlier ones may have
_LENGTH = 0.75  # a sentence's gain is divided by its words to this power
_LEAST_WORDS = 5
_SHORT = 12
POOR = 0.1  # a sentence of less quality is taken only where there is no better
_LEANS = regex.compile(r"(?i)\W*(?:\w+ of them|these|those|it|its|they|their|he|she|his|her|such)\b")
_GOES_ON = regex.compile(
    r"(?i)\W*(?:this|that|but|and|or|so|also|however|moreover|thus|furthermore|additionally|meanwhile|therefore|then"
    r"|yet|instead|conversely|similarly|for (?:example|instance))\b"
)
_ENDS = regex.compile(r"""[.!。！।]["'”’»)\]*_]*$""")
_FILLER = regex.compile(r"(?i)\b(?:um+|uh+|erm|yeah|mm+)\b|https?://|\|")


class Quote(NamedTuple):
    """`place` is its number in its passage."""

    text: str
    passage: int
    place: int
    part: int
    stems: list[str]
    size: int  # in words
    quality: float  # how well it reads on its own


class _Option(NamedTuple):
    quote: Quote
    concepts: list[str]
    appeal: float


Preference: TypeAlias = Callable[[Quote], float]


def quotes_in(snapshot: Snapshot, parts: Sequence[Part], templates: Templates | None = None) -> list[Quote]:
    """An LLM's summaries among the passages are no source. Nor are `templates`, where there is any other sentence."""
    quotes = []
    for at, part in enumerate(parts):
        for row in part.passages.tolist():
            passage = snapshot.passage(row)
            texts = [] if passage["summary"] else quotable(passage["text"])
            quotes += [_quote(text, row, place, at) for place, text in enumerate(texts)]
    if not templates:
        return quotes
    return [quote for quote in quotes if not templates.has_sentence(quote.text)] or quotes


def choose(
    snapshot: Snapshot,
    parts: Sequence[Part],
    quotes: Sequence[Quote],
    length: int,
    prefer: Preference = lambda _: 1,
    given: Sequence[Quote] = (),
) -> list[Quote]:
    """Up to `length` words, after those `given`, in the order of their choice. The part that lags most goes next.

    If no sentence is so short, there is one longer one.
    """
    weights = {row: own for part in parts for row, own in zip(part.passages.tolist(), part.weights, strict=True)}
    worth = _worth(snapshot, quotes, weights, len(parts))
    appeals = [(quote, prefer(quote) * quote.quality * float(weights[quote.passage])) for quote in quotes]
    least = POOR if any(appeal and quote.quality >= POOR for quote, appeal in appeals) else 0
    left = [
        _Option(quote, _concepts(quote), appeal / max(quote.size, _SHORT) ** _LENGTH)
        for quote, appeal in appeals
        if appeal and quote.quality >= least
    ]
    chosen = list[Quote]()
    used = [0] * len(parts)
    said = set[str]()

    cited = set[int]()

    def gain(option: _Option) -> float:
        table = worth[option.quote.part]
        new = sum(table[concept] for concept in option.concepts if concept not in said)
        appeal = option.appeal * (_CITED if snapshot.openings[option.quote.passage] in cited else 1)
        return appeal * new * (new / (sum(map(table.__getitem__, option.concepts)) or 1))

    waiting = list(given)
    while left or waiting:
        if waiting:
            best = waiting.pop(0)
        else:
            part = min({own.quote.part for own in left}, key=lambda at: ((used[at] + _SHORT) / parts[at].share, at))
            ranked = sorted(((gain(own), own.quote) for own in left if own.quote.part == part), key=lambda own: -own[0])
            good = [quote for score, quote in ranked if score >= _SECOND_BEST * ranked[0][0] or not chosen]
            if not (fitting := [quote for quote in good if quote.size <= length - sum(used)] or good[: not chosen]):
                left = [own for own in left if own.quote.part != part]
                continue
            best = fitting[0]
        chosen.append(best)
        used[best.part] += best.size
        cited.add(snapshot.openings[best.passage])
        said.update(_concepts(best))
        left = [own for own in left if len(said.intersection(own.quote.stems)) < _REPEATS * len(set(own.quote.stems))]
    return chosen


def _quote(text: str, passage: int, place: int, part: int) -> Quote:
    stems = terms(words(text))
    size = max(len(text.split()), len(stems) // 4)  # a script without spaces has two stems for each character
    return Quote(text, passage, place, part, stems, size, _quality(text, size) * bool(stems))


def _concepts(quote: Quote) -> list[str]:
    return list(dict.fromkeys([*quote.stems, *map(" ".join, pairwise(quote.stems))]))


def _worth(
    snapshot: Snapshot, quotes: Sequence[Quote], weights: dict[int, float], parts: int
) -> list[dict[str, float]]:
    """By part and concept."""
    spelt = {word for quote in quotes for word in words(quote.text)}
    unusual = {stem: min(7 - zipf(word), 3.5) for word in sorted(spelt) for stem in terms([word])}
    stems = sorted({stem for quote in quotes for stem in quote.stems})
    total = len(snapshot.searched)
    idf = idf_of(document_frequency(snapshot, stems), total).tolist()
    rarity = {stem: max(unusual.get(stem, 2), 0.1) * math.sqrt(0.3 + own) for stem, own in zip(stems, idf, strict=True)}
    holders: list[dict[str, set[int]]] = [{} for _ in range(parts)]
    for quote in quotes:
        for concept in _concepts(quote):
            holders[quote.part].setdefault(concept, set()).add(quote.passage)
    everywhere = Counter(concept for own in holders for concept in own)
    return [
        {
            concept: min(map(rarity.__getitem__, concept.split(" ")))
            * math.log1p(_ALONE * everywhere[concept] + sum(sorted(map(weights.__getitem__, rows))[:-1]))
            for concept, rows in own.items()
        }
        for own in holders
    ]


def _quality(text: str, size: int) -> float:
    if text.startswith("#") or size < _LEAST_WORDS or text.endswith("?") or lists_fields(text):
        return 0.002 if text.startswith("#") else 0.02
    is_whole = _ENDS.search(text) and not text[0].islower()
    letters = sum(map(str.isalpha, text)) / len(text)
    factors = (
        (1 if is_whole else 0.2),
        (0.09 if _LEANS.match(text) else 0.4 if _GOES_ON.match(text) else 1),
        0.7 ** len(_FILLER.findall(text)),
    )
    return max(
        math.prod(factors) * (0.3 if text.endswith("!") else 1) * min(letters / 0.7, 1) ** 3 * min(45 / size, 1), 0.001
    )
