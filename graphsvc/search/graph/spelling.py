"""Mending a word of the question that no passage holds, where one edit makes it part of a known name."""

from string import ascii_lowercase

import numpy as np

from graphsvc.search.flat.bm25 import document_frequency
from graphsvc.search.question import Question
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import names_in
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.text.tokens import terms
from graphsvc_router.frequency import LEAST_ZIPF, zipf

_MAX_WORDS = 3  # per question: each costs some hundred hashes
_LETTERS = range(4, 21)
_LETTERS_ALONE = 7  # for a name of one word. Shorter ones are too often an edit away from an ordinary word
_MIN_NAMENESS = 0.5


def respell(snapshot: Snapshot, question: Question) -> Question:
    if question.bm25.document_frequency.all():
        return question
    absent = {
        term for term, count in zip(question.terms, question.bm25.document_frequency.tolist(), strict=True) if not count
    }
    unknown = [
        at
        for at, word in enumerate(question.words)
        if len(word) in _LETTERS and word.isascii() and word.isalpha() and not absent.isdisjoint(terms([word]))
    ]
    words = list(question.words)
    for at in unknown[:_MAX_WORDS]:
        # A small collection lacks most words, and "contract" is no slip for the name "Contact".
        if zipf(words[at]) == LEAST_ZIPF:
            words[at] = _mended(snapshot, words, at)
    return question if words == question.words else question.reworded(words)


def _mended(snapshot: Snapshot, words: list[str], at: int) -> str:
    """The edit that gives the longest name, and of those the one that most passages write."""
    hashes = word_hashes(words)
    stems = {edit: stem for edit in _edits(words[at]) for stem in terms([edit])}
    held = document_frequency(snapshot, list(stems.values())) > 0
    best = (0, 0, words[at])
    for edit in np.array(list(stems))[held].tolist():
        [hashes[at]] = word_hashes([edit])
        for start, end, entity in zip(*names_in(snapshot, hashes), strict=True):
            sure = len(terms(words[start:end])) > 1 or len(edit) >= _LETTERS_ALONE
            if start <= at < end and sure and snapshot.nameness[entity] >= _MIN_NAMENESS:
                best = max(best, (end - start, snapshot.written[entity], edit))
    return best[2]


def _edits(word: str) -> set[str]:
    """With a letter dropped, added or changed, or two swapped. The first letter is seldom wrong, and stays."""
    edits = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits.update(head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:]))
    return edits - {word}
