"""A question, and how well each passage matches it on its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.bm25 import Bm25, document_frequency
from graphsvc.search.flat.cosines import Cosines, cosines_with
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Scored, distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import names_in
from graphsvc.snapshot.phrases import word_hashes
from graphsvc.snapshot.view import View
from graphsvc_core.lazy import lazy
from graphsvc_core.models.encoders.encoder import Encoder
from graphsvc_core.text.exact import FIELD, Asked, asked_codes, asked_fields, asked_values
from graphsvc_core.text.tokens import terms, words

_FLAT_COSINE = 0.5  # the weight of cosine beside BM25, each as a share of its best


@dataclass(frozen=True)
class Question:
    """Each score is computed when it is first needed, so a mode pays only for what it uses.

    `words` are those that were `typed`, unless a spelling was mended.
    """

    text: str
    typed: list[str]
    words: list[str]
    _snapshot: Snapshot
    encoder: Callable[[], Encoder]

    @classmethod
    def of(cls, view: View, text: str) -> "Question":
        return cls(text, typed := words(text), typed, view.snapshot, view.encoder)

    def rewritten(self, text: str) -> "Question":
        return replace(self, text=text, typed=(typed := words(text)), words=typed)

    def reworded(self, words: list[str]) -> "Question":
        """With other words to match, and the same vector."""
        other = replace(self, words=words)
        vars(other).update(vector=self.vector, cosines=self.cosines)
        return other

    @lazy
    def _values(self) -> list[Asked]:
        return list(asked_values(self.text))

    @lazy
    def terms(self) -> list[str]:
        """Its words' stems; then the values and fields that it names, as far as the collection has them."""
        stems, asked = terms(self.words), self._values
        named = [term for value in asked for term in value.terms] + asked_codes(self.words)
        extra = list(dict.fromkeys([*named, *(FIELD + term for term in (*named, *asked_fields(self.words)))]))
        held = dict.fromkeys(compress(extra, document_frequency(self._snapshot, extra).tolist()))
        found = (
            value
            for value in asked
            if value.spell and any({term, FIELD + term} & held.keys() for term in value.terms[:1])
        )
        spelt = {stem for value in found for stem in terms(value.spell)}
        return [term for term in dict.fromkeys([*stems, *held]) if term.removeprefix(FIELD) not in spelt]

    @lazy
    def absent_values(self) -> list[str]:
        """The days and the releases that it asks about, and that no document has."""
        held = {term.removeprefix(FIELD) for term in self.terms}
        return [own.essential for own in self._values if own.essential and own.terms[0] not in held]

    @lazy
    def vector(self) -> Array:
        # Without its question mark, so that the router decides alike with one and with none. Recall is the same.
        return self.encoder().question(self.text.rstrip().rstrip("?？؟").rstrip() or self.text)

    @lazy
    def cosines(self) -> Cosines:
        return cosines_with(self._snapshot, self.vector)

    @lazy
    def bm25(self) -> Bm25:
        return Bm25.of_terms(self._snapshot, self.terms)

    @lazy
    def hashes(self) -> Array:
        """Of its words."""
        return word_hashes(self.words)

    @lazy
    def phrases(self) -> tuple[list[list[str]], Array, Array]:
        """Each run of its words that spells a known name, as `find_phrases` orders them; its end; and its entity."""
        starts, ends, entities = names_in(self._snapshot, self.hashes)
        spans = [self.words[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return spans, ends, entities

    def pool(self, k: int, *others: Array) -> Array:
        """The sorted passages among which the `k` that match best are sought. They include `others`."""
        if not self._snapshot.is_large:
            return self._snapshot.searched
        leading = (scores.shortlist.best(max(k, scale.POOL)).rows for scores in (self.bm25, self.cosines))
        return distinct(np.concatenate([*leading, *others]))

    def best_flat(self, k: int) -> Scored:
        passages = self.pool(k)
        return Scored(passages, self.flat_scores(passages)).best(k)

    def flat_scores(self, passages: Array) -> Array:
        """Those of the `flat` mode: at most 1."""
        return self.matching(passages, _FLAT_COSINE, 1 / (1 + _FLAT_COSINE))

    def matching(self, passages: Array, cosine_weight: float, factor: float = 1) -> Array:
        """BM25 and the cosine, each as a share of its best."""
        bm25, cosines = self.bm25, self.cosines
        words, near = (
            own.shortlist.scores if passages is own.shortlist.rows else own.of(passages) for own in (bm25, cosines)
        )
        return kernels.scans.mixed(words, factor / bm25.best, near, factor * cosine_weight / cosines.best)
