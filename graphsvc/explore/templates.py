"""Template text: the sentences that many of a view's documents repeat, such as a footer or a standing agenda item."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from graphsvc.snapshot.arrays import evenly
from graphsvc.snapshot.view import View
from graphsvc_core.text.layout import rejoined
from graphsvc_core.text.sentences import Sentences
from graphsvc_core.text.tokens import STOP_WORDS, words

_SAMPLE = 2000  # passages that are read
# A sentence is template text if this share of the documents have it: no fewer than the least, and no more are needed
# than the most.
_SHARE = 0.1
_LEAST_DOCUMENTS = 5
_MOST_DOCUMENTS = 20
# A few words, such as a heading, may well be a subject that comes up again. They need a larger share.
_FEW_WORDS = 4
_SHARE_FOR_FEW_WORDS = 1 / 3
_MOSTLY = 0.75
_VERSIONS = 0.9  # where this share of all words is repeated, the documents are versions of one, and share their subject

_ADDRESS = regex.compile(r"://\S+")
_DIGITS = regex.compile(r"\d+")


class _Sentence(NamedTuple):
    """Its words, less those that change each time a template is filled in."""

    words: tuple[str, ...]
    is_field: bool

    @classmethod
    def of(cls, text: str) -> "_Sentence":
        plain = _ADDRESS.sub("", text)
        if text.startswith("#"):
            plain = _DIGITS.sub("", plain)
        return cls(tuple(words(plain)), ": " in text and "://" not in text)


class Templates:
    """They are found among the view's own passages, so a filter or a key decides what is repeated."""

    def __init__(self, view: View) -> None:
        snapshot = view.snapshot
        documents = defaultdict[_Sentence, set[int]](set)
        rows = evenly(snapshot.searched, _SAMPLE)
        for row in rows.tolist():
            for sentence in _sentences(snapshot.passage(row)["text"]):
                documents[sentence].add(int(snapshot.openings[row]))
        total = len(set(snapshot.openings[rows].tolist()))
        self._sentences = {sentence for sentence, own in documents.items() if len(own) >= _needed(sentence, total)}
        sizes = {sentence: len(sentence.words) * len(own) for sentence, own in documents.items()}
        if sum(map(sizes.__getitem__, self._sentences)) >= _VERSIONS * sum(sizes.values()):
            self._sentences.clear()

        uses = Counter[str]()
        template_uses = Counter[str]()
        for sentence, own in documents.items():
            counts = dict.fromkeys(sentence.words, len(own))
            uses.update(counts)
            # A field's value is not template text, even where it is frequent: "Owner: Ada Byron".
            if sentence in self._sentences and not sentence.is_field:
                template_uses.update(counts)
        self._words = {word for word, count in template_uses.items() if count >= _MOSTLY * uses[word]} - STOP_WORDS

    def __bool__(self) -> bool:
        return bool(self._sentences)

    def has_sentence(self, text: str) -> bool:
        return _Sentence.of(text) in self._sentences

    def fills(self, text: str) -> bool:
        """Whether most of a passage's words are template text."""
        sentences = list(_sentences(text))
        repeated = sum(len(sentence.words) for sentence in sentences if sentence in self._sentences)
        return repeated >= _MOSTLY * sum(len(sentence.words) for sentence in sentences)

    def share_of(self, phrase: str) -> float:
        """Return the share of a phrase's words that are seldom met outside template text."""
        content = [word for word in words(phrase) if word not in STOP_WORDS]
        return sum(word in self._words for word in content) / max(len(content), 1)


def _sentences(text: str) -> Iterator[_Sentence]:
    whole = rejoined(text)
    for start, end in pairwise([*Sentences(whole).starts, len(whole)]):
        sentence = _Sentence.of(whole[start:end].strip())
        if sentence.words:
            yield sentence


def _needed(sentence: _Sentence, documents: int) -> float:
    """Return how many of the documents must have a sentence for it to be template text."""
    if len(sentence.words) <= _FEW_WORDS:
        return max(_SHARE_FOR_FEW_WORDS * documents, _LEAST_DOCUMENTS)
    return min(max(_SHARE * documents, _LEAST_DOCUMENTS), _MOST_DOCUMENTS)
