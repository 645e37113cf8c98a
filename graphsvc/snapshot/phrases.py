"""Finding known names in a run of words, by hash. The same code serves a question and a whole corpus."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from graphsvc.snapshot.arrays import Array, locate

MAX_PHRASE_WORDS = 20
_MULTIPLIER = 0x9E3779B97F4A7C15  # any odd number with well-mixed bits
# [i, j]: what the word at place i is multiplied by, in the hash of a run that ends at place j.
_POWERS = np.array(
    [
        [pow(_MULTIPLIER, j - i, 1 << 64) if i <= j else 0 for j in range(MAX_PHRASE_WORDS)]
        for i in range(MAX_PHRASE_WORDS)
    ],
    np.uint64,
)
_SIEVE_BITS = 24
_SIEVE_FROM = 10_000  # words; below this, building the sieve costs more than it saves


@lru_cache(maxsize=1 << 16)
def word_hash(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest())


def word_hashes(words: Iterable[str]) -> Array:
    return np.array([word_hash(word) for word in words], np.uint64)


def phrase_hash(words: Iterable[str]) -> int:
    value = 0
    for word in words:
        value = (value * _MULTIPLIER + word_hash(word)) % (1 << 64)
    return value


def find_phrases(words: Array, table: Array) -> tuple[Array, Array, Array]:
    """The start, end and table position of each run of `words` whose hash is in the sorted `table`.

    Sorted by start, and the longest first.
    """
    starts, ends, hashes = _every_run(words) if len(words) < _SIEVE_FROM else _likely_runs(words, table)
    positions = locate(table, hashes)
    starts, ends, positions = (column[positions >= 0] for column in (starts, ends, positions))
    order = np.lexsort((-ends, starts))
    return starts[order], ends[order], positions[order]


def _every_run(words: Array) -> tuple[Array, Array, Array]:
    padded = np.concatenate([words, np.zeros(MAX_PHRASE_WORDS, np.uint64)])
    places = np.arange(len(words))[:, None] + np.arange(MAX_PHRASE_WORDS)
    starts, lasts = (places < len(words)).nonzero()
    return starts, starts + lasts + 1, (padded[places] @ _POWERS)[starts, lasts]


def _likely_runs(words: Array, table: Array) -> tuple[Array, Array, Array]:
    """Those that pass a sieve of the table's hashes."""
    shift = np.uint64(64 - _SIEVE_BITS)
    sieve = np.zeros(1 << _SIEVE_BITS, bool)
    sieve[table >> shift] = True
    hashes = np.zeros(len(words) + 1, np.uint64)
    runs = []
    for length in range(1, MAX_PHRASE_WORDS + 1):
        hashes = hashes[:-1] * np.uint64(_MULTIPLIER) + words[length - 1 :]
        starts = np.flatnonzero(sieve[hashes >> shift])
        runs.append((starts, starts + length, hashes[starts]))
    starts, ends, hashes = map(np.concatenate, zip(*runs, strict=True))
    return starts, ends, hashes


def outermost(ends: Array, strong: Array) -> Array:
    """Which of `find_phrases`' matches do not lie inside a longer one that is `strong`."""
    reach = np.maximum.accumulate(np.where(strong, ends, 0))
    outside: Array = ends > np.concatenate([[0], reach])[:-1]
    return outside
