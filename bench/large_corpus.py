"""A synthetic corpus of any size, with its extractions and vectors, for bench/scale.py. It means nothing.

A passage has 80 words, 8 mentions and 6 facts. It brings two names of its own, and draws six from all names by Zipf's
law; its other words follow that law too. Vectors lie in clusters, and a twentieth of the names have a near twin.
Its metadata are a team, an owner and a date.
"""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from itertools import pairwise, product

import numpy as np

from graphsvc_core.cells import units
from graphsvc_core.records import Document, Extraction, Fact, IndexedDocument, Mention, Passage
from graphsvc_core.text.keys import digest, entity_id
from graphsvc_ingest.plan.tasks import document_mark

DIMENSIONS = 384
_WORDS = 80
_MENTIONS = 8
_FACTS = 6
_SENTENCES = 4
_VOCABULARY = 200_000
_FIRST_NAMES = 5000
_PREDICATES = 300
_STOP_WORDS = "the of and in a to was is for as on by with at from that his it an which".split()  # noqa: SIM905
_STOP_SHARE = 0.4  # of the words outside names, as in English prose
_CLUSTER = 200
_TWINS = 20
_NOISES = 16_381
_TEAMS = 10
_OWNERS = 5000
_DAYS = 3650
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou")]


def _word(number: int, ending: str) -> str:
    """The endings keep the kinds of word apart, and the stemmer leaves them alone."""
    word = ending
    while True:
        number, digit = divmod(number, len(_SYLLABLES))
        word = _SYLLABLES[digit] + word
        if not number:
            return word


def _zipf(count: int) -> np.ndarray:
    """The cumulative chance of each rank."""
    chances = np.cumsum(1 / np.arange(1, count + 1))
    return chances / chances[-1]


class LargeCorpus:
    def __init__(self, passages: int, seed: int = 0) -> None:
        self.passages = passages
        self._chance = np.random.default_rng(seed)
        self._words = np.array([_word(number, "m") for number in range(_VOCABULARY)], object)
        self._word_chances = _zipf(_VOCABULARY)
        self._name_chances = _zipf(2 * passages)
        self._first_names = self._chance.integers(_FIRST_NAMES, size=2 * passages)
        self._centres, self._noises = (self._directions(rows) for rows in (2 * passages // _CLUSTER + 1, _NOISES))
        self._numbers: dict[str, int] = {}

    def batches(self, size: int) -> Iterator[list[IndexedDocument]]:
        for start in range(0, self.passages, size):
            self._numbers.clear()
            yield [self._document(number) for number in range(start, min(start + size, self.passages))]

    def name_vectors(self, names: Mapping[str, str]) -> list[bytes]:
        """For names of the latest batch. A name has a cosine near 0.5 with its cluster's, and 0.9 with its twin."""
        numbers = np.array([self._numbers[name] for name in names.values()])
        twin = numbers % _TWINS == 1
        own = numbers - twin
        noise = sum(
            self._noises[(own * factor + own // _NOISES * step) % _NOISES] for factor, step in ((1, 0), (7, 131))
        )
        vectors = units(self._centres[own % len(self._centres)] + noise / 2**0.5)
        vectors = units(vectors + 0.48 * twin[:, None] * self._noises[(own * 13 + 5) % _NOISES])
        return [row.tobytes() for row in np.clip(np.rint(400 * vectors), -127, 127).astype(np.int8)]

    def question(self, indexed: IndexedDocument) -> str:
        """With a passage's subject, another of its names, which is often a hub, and four of its words."""
        document = indexed.document
        [passage] = indexed.passages
        other = self._chance.choice([mention.name for mention in passage.extraction.mentions if not mention.about])
        plain = [word for word in document.text.split() if word.endswith("m")]
        a, b, c, d = self._chance.choice(plain, 4)
        return f"What is the {a} {b} of {document.title} that was {c} by {other} in {d}?"

    def _document(self, number: int) -> IndexedDocument:
        chance = self._chance
        drawn = self._name_chances.searchsorted(chance.random(4 * _MENTIONS)).tolist()
        names = [self._name(name) for name in list(dict.fromkeys([2 * number, 2 * number + 1, *drawn]))[:_MENTIONS]]
        count = _WORDS - 2 * len(names)
        words = self._words[self._word_chances.searchsorted(chance.random(count))]
        stops = np.flatnonzero(chance.random(count) < _STOP_SHARE)
        words[stops] = [_STOP_WORDS[at] for at in chance.integers(len(_STOP_WORDS), size=len(stops)).tolist()]
        bounds = pairwise(at * count // len(names) for at in range(len(names) + 1))
        clauses = [" ".join([name, *words[a:b]]) for name, (a, b) in zip(names, bounds, strict=True)]
        step = _MENTIONS // _SENTENCES
        text = " ".join(" ".join(clauses[at : at + step]) + "." for at in range(0, len(clauses), step))

        ids = list(map(entity_id, names))
        predicates = self._words[chance.integers(_PREDICATES, size=_FACTS)]
        mentions = sorted(Mention(id, name, "name", id == ids[0]) for id, name in zip(ids, names, strict=True))
        facts = sorted(Fact(ids[at * (at % 2)], predicates[at], ids[at + 1]) for at in range(_FACTS))
        noise = chance.standard_normal(DIMENSIONS, np.float32) / DIMENSIONS**0.5
        vector = units(self._centres[chance.integers(self.passages // _CLUSTER + 1)] + noise).astype("<f4").tobytes()
        day = date(2015, 1, 1) + timedelta(number * 7919 % _DAYS)
        metadata = {"team": f"team{number % _TEAMS}", "owner": f"u{number * 31 % _OWNERS}", "date": day.isoformat()}
        document = Document(f"p{number:07}", names[0], text, "synthetic", metadata)
        key = digest("passage", document.id)
        passage = Passage(key, 0, len(text), text, key, vector, Extraction(tuple(mentions), tuple(facts)))
        return IndexedDocument(document, document_mark(document), (passage,))

    def _name(self, number: int) -> str:
        name = f"{_word(int(self._first_names[number]), 'r')} {_word(number, 'k')}".title()
        self._numbers[name] = number
        return name

    def _directions(self, rows: int) -> np.ndarray:
        return units(self._chance.standard_normal((rows, DIMENSIONS), np.float32))
