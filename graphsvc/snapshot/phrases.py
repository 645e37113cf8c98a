"""Finding known names in a run of words, by hash. The same code serves a question and a whole corpus."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from graphsvc import kernels
from graphsvc.kernels.layouts import PHRASE_MULTIPLIER
from graphsvc.snapshot.arrays import Array

_SIEVE = 1 << 24
_NO_SIEVE = np.zeros(0, bool)


def word_hash(word: str) -> int:
    return xxh3_64_intdigest(word.encode())


END_OF_TITLE = np.uint64(word_hash(""))  # among a passage's words


def word_hashes(words: Iterable[str]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64)


def phrase_hash(words: Iterable[str]) -> int:
    value = 0
    for word in words:
        value = (value * PHRASE_MULTIPLIER + word_hash(word)) % (1 << 64)
    return value


def sieve_of(table: Array, word_count: int) -> Array:
    """Return a sieve that speeds `find_phrases` up; or an empty one, where that would not pay for so many words."""
    if 100 * word_count < max(len(table), 1e6):
        return _NO_SIEVE
    sieve = np.zeros(_SIEVE, bool)
    sieve[table & np.uint64(_SIEVE - 1)] = True
    return sieve


def find_phrases(words: Array, table: Array, sieve: Array = _NO_SIEVE) -> Array:
    """Return the starts, the ends and the table positions of the runs of `words` whose hashes are in the sorted
    `table`.

    They are sorted by start, and the longest first.
    """
    return kernels.lexical.phrases(words, table, sieve)


def outermost(ends: Array, strong: Array) -> Array:
    """Flag those of `find_phrases`' matches that do not lie inside a longer one that is `strong`."""
    outside = np.ones(len(ends), bool)
    np.greater(ends[1:], np.maximum.accumulate(ends * strong)[:-1], out=outside[1:])
    return outside
