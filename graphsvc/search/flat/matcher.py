"""How well each passage matches one wording of a question, on its own: by its terms and by its vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.bm25 import Bm25, document_frequency
from graphsvc.search.flat.scans import NO_COSINES, Cosines, scan_of
from graphsvc.snapshot.arrays import Array, Scored
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import NameMatches, names_in
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.text.exact import FIELD, Asked, asked_codes, asked_fields, asked_values
from graphsvc_core.text.tokens import terms, words
from graphsvc_router.frequency import zipf

_FLAT_COSINE = 0.5  # the weight of the cosine beside BM25, each as a share of its best
_UMLAUTS = {"ae": "ä", "oe": "ö", "ue": "ü", "ä": "ae", "ö": "oe", "ü": "ue"}
_SPELT_OUT = re.compile(r"ae|oe|(?<![aeq])ue|[äöü]")
_LEAST_LETTERS = 5
_ENGLISH = 3.9  # the Zipf frequency above which a word, such as "shoes", is not taken for a German one
_LEAST_SCALE = 0.3
_NO_VECTOR = np.zeros(0, np.float32)


@dataclass(frozen=True, slots=True)
class Matcher:
    """A text that is ready to be matched with the passages of one snapshot."""

    snapshot: Snapshot
    text: str
    typed: list[str]  # the words of the text, in lower case
    words: list[str]  # those that are matched: the typed ones, unless `with_words` gave others
    word_hashes: Array
    names: NameMatches  # the runs of `words` that spell a known name
    values: list[Asked]  # the dates, versions and amounts in the text
    terms: list[str]  # the stems of `words`, and then the values and fields that the collection has
    bm25: Bm25
    vector: Array  # empty until `with_vector` gives one
    cosines: Cosines

    @classmethod
    def of(cls, snapshot: Snapshot, text: str) -> "Matcher":
        """Return a matcher that has no vector yet."""
        typed = words(text)
        matched = [_with_umlauts(snapshot, word) for word in typed]
        return cls._of_words(snapshot, text, typed, matched, list(asked_values(text)))

    @classmethod
    def _of_words(
        cls, snapshot: Snapshot, text: str, typed: list[str], matched: list[str], values: list[Asked]
    ) -> "Matcher":
        hashes = word_hashes(matched)
        matched_terms = _terms_of(snapshot, matched, values)
        bm25 = Bm25.of_terms(snapshot, matched_terms)
        names = names_in(snapshot, hashes)
        return cls(snapshot, text, typed, matched, hashes, names, values, matched_terms, bm25, _NO_VECTOR, NO_COSINES)

    def with_vector(self, vector: Array) -> "Matcher":
        return replace(self, vector=vector, cosines=scan_of(self.snapshot).cosines(vector))

    def with_words(self, matched: list[str]) -> "Matcher":
        """Return a matcher of other words, with the same vector."""
        other = self._of_words(self.snapshot, self.text, self.typed, matched, self.values)
        return replace(other, vector=self.vector, cosines=self.cosines)

    def carrying(self, earlier: Sequence[tuple["Matcher", float]]) -> "Matcher":
        """Return a matcher that adds so much of each earlier question's scores to its own."""
        weights = dict.fromkeys(self.terms, 1.0)
        vector = self.vector.copy()
        for other, weight in earlier:
            # A long question must not outweigh a short one, nor a question that nothing matches silence the others.
            scale = min(max(self.bm25.best / other.bm25.best, _LEAST_SCALE), 1)
            for term in other.terms:
                weights[term] = weights.get(term, 0) + weight * scale
            if len(vector):
                vector += weight * other.vector
        bm25 = Bm25.of_terms(self.snapshot, list(weights), np.array(list(weights.values())))
        carried = replace(self, terms=list(weights), bm25=bm25)
        return carried.with_vector(vector / np.linalg.norm(vector)) if len(vector) else carried

    @property
    def absent_values(self) -> list[str]:
        """The days and the releases in the text that no document has."""
        held = {term.removeprefix(FIELD) for term in self.terms}
        return [value.essential for value in self.values if value.essential and value.terms[0] not in held]

    def pool(self, k: int, *others: Array) -> Array:
        """Return the sorted passages among which the `k` that match best are to be sought, with `others`."""
        return scan_of(self.snapshot).pool(k, [self.bm25.shortlist, self.cosines.shortlist], others)

    def best_flat(self, k: int) -> Scored:
        """Return the `k` best passages of flat search."""
        passages = self.pool(k)
        return Scored(passages, self.flat_scores(passages)).best(k)

    def flat_scores(self, passages: Array) -> Array:
        """Return the scores that flat search gives these passages. They are at most 1."""
        return self.scores(passages, _FLAT_COSINE, 1 / (1 + _FLAT_COSINE))

    def scores(self, passages: Array, cosine_weight: float, factor: float = 1) -> Array:
        """Return `factor` times the sum of BM25 and the weighted cosine, each as a share of the best passage's."""
        bm25 = self.bm25
        cosines = self.cosines
        # An exact search asks for its whole shortlist, whose scores are at hand.
        by_terms = bm25.shortlist.scores if passages is bm25.shortlist.rows else bm25.of(passages)
        by_vector = cosines.shortlist.scores if passages is cosines.shortlist.rows else cosines.of(passages)
        return kernels.scans.mixed(by_terms, factor / bm25.best, by_vector, factor * cosine_weight / cosines.best)


def _terms_of(snapshot: Snapshot, matched: list[str], values: list[Asked]) -> list[str]:
    """Return the stems of the words, and then the terms for their values and fields that some passage has."""
    exact = [term for value in values for term in value.terms] + asked_codes(matched)
    in_fields = [FIELD + term for term in (*exact, *asked_fields(matched))]
    possible = list(dict.fromkeys([*exact, *in_fields]))
    held = dict.fromkeys(compress(possible, document_frequency(snapshot, possible).tolist()))
    # The words that spell a value, such as "May" and "2024", must not count again beside that value's own term.
    spelling_stems = set()
    for value in values:
        if value.spell and value.terms and (value.terms[0] in held or FIELD + value.terms[0] in held):
            spelling_stems.update(terms(value.spell))
    every_term = dict.fromkeys([*terms(matched), *held])
    return [term for term in every_term if term.removeprefix(FIELD) not in spelling_stems]


def _with_umlauts(snapshot: Snapshot, word: str) -> str:
    """Return "müller" for "mueller", or the other way round, if only that spelling is in the collection."""
    other = _SPELT_OUT.sub(lambda found: _UMLAUTS[found[0]], word)
    if other == word or len(word) < _LEAST_LETTERS or zipf(word) > _ENGLISH:
        return word
    stems = [stem for own in (word, other) for stem in terms([own])]
    counts = document_frequency(snapshot, stems).tolist()
    return other if len(counts) == 2 and not counts[0] and counts[1] else word
