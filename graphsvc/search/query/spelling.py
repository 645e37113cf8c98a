"""Mending a word of the question that no passage holds, where one edit makes it part of a known name."""

from itertools import compress
from string import ascii_lowercase

from graphsvc.search.flat.bm25 import document_frequency
from graphsvc.search.flat.matcher import Matcher
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import names_in
from graphsvc.snapshot.phrases import word_hash, word_hashes
from graphsvc_core.text.tokens import terms
from graphsvc_router.frequency import LEAST_ZIPF, zipf

_MOST_WORDS = 3  # of one question: each costs some hundred hashes
_LETTERS = range(4, 21)
_LETTERS_ALONE = 7  # for a name of one word. Shorter ones are too often an edit away from an ordinary word
_MIN_NAMENESS = 0.5


def respelt(snapshot: Snapshot, matcher: Matcher) -> Matcher:
    """Return the matcher with its misspelt names mended; or the same one, if it has none."""
    absent_terms = set(compress(matcher.terms, matcher.bm25.document_frequency == 0))
    if not absent_terms:
        return matcher
    unknown = [
        position
        for position, word in enumerate(matcher.words)
        if len(word) in _LETTERS and word.isascii() and word.isalpha() and not absent_terms.isdisjoint(terms([word]))
    ]
    words = list(matcher.words)
    for position in unknown[:_MOST_WORDS]:
        # A small collection lacks most English words, and "contract" is no slip for the name "Contact".
        if zipf(words[position]) == LEAST_ZIPF:
            words[position] = _mended(snapshot, words, position)
    return matcher if words == matcher.words else matcher.with_words(words)


def _mended(snapshot: Snapshot, words: list[str], position: int) -> str:
    """Return the edit of a word that gives the longest name, and of those the commonest; or else the word itself."""
    hashes = word_hashes(words)
    stems = {edit: stem for edit in _edits(words[position]) for stem in terms([edit])}
    known_edits = compress(stems, document_frequency(snapshot, list(stems.values())))
    best = (0, 0, words[position])
    for edit in known_edits:
        hashes[position] = word_hash(edit)
        for start, end, entity in zip(*names_in(snapshot, hashes), strict=True):
            is_telling = len(terms(words[start:end])) > 1 or len(edit) >= _LETTERS_ALONE
            if start <= position < end and is_telling and snapshot.nameness[entity] >= _MIN_NAMENESS:
                best = max(best, (end - start, snapshot.written[entity], edit))
    _, _, word = best
    return word


def _edits(word: str) -> set[str]:
    """Return the word with a letter dropped, added or changed, or two swapped. The first is seldom wrong, and stays."""
    edits = set()
    for cut in range(1, len(word) + 1):
        head = word[:cut]
        tail = word[cut:]
        edits.add(head + tail[1:])
        edits.add(head + tail[1:2] + tail[:1] + tail[2:])
        edits.update(head + letter + tail for letter in ascii_lowercase)
        edits.update(head + letter + tail[1:] for letter in ascii_lowercase)
    return edits - {word}
