"""Terms, BM25 and phrases."""

import numpy as np

from graphsvc.kernels.common import find, find_sorted, frequency, hashed, member, run_of, saturated
from graphsvc.kernels.compiling import kernel
from graphsvc.kernels.layouts import (
    MAX_PHRASE_WORDS,
    PHRASE_MULTIPLIER,
    Array,
    Doubles,
    Flags,
    Hashes,
    Index,
    Ints,
    Rows,
    RowTable,
    wide,
)

_MULTIPLIER = np.uint64(PHRASE_MULTIPLIER)
_TERMS_PER_PASSAGE = 60  # about


@kernel
def positions(hashes: Hashes, wanted: Hashes) -> Array:
    """Of each of `wanted` among sorted hashes, or -1."""
    found = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        found[at] = find_sorted(hashes, wanted[at])
    return found


@kernel
def phrases(words: Hashes, table: Hashes, sieve: Flags) -> Array:
    """By [start, end or position in `table`, match]: sorted by start, and the longest first.

    `sieve`, unless it is empty, flags the table's hashes by their remainders. Its length is a power of 2.
    """
    found, count = np.empty((3, len(words) + MAX_PHRASE_WORDS), np.int64), 0
    hashes = np.empty(MAX_PHRASE_WORDS, np.uint64)
    for start in range(len(words)):
        if count + MAX_PHRASE_WORDS > found.shape[1]:
            former, found = found, np.empty((3, 2 * found.shape[1]), np.int64)
            for at in range(count):
                found[0, at], found[1, at], found[2, at] = former[0, at], former[1, at], former[2, at]
        longest, value = min(MAX_PHRASE_WORDS, len(words) - start), np.uint64(0)
        for at in range(longest):
            hashes[at] = value = value * _MULTIPLIER + words[start + at]
        for at in range(longest - 1, -1, -1):
            if not len(sieve) or sieve[hashes[at] & np.uint64(len(sieve) - 1)]:
                found[0, count], found[1, count] = start, start + at + 1
                found[2, count] = find_sorted(table, hashes[at])
                count += found[2, count] >= 0
    return found[:, :count]


@kernel
def frequencies(index: Index, terms: Hashes, searched: int) -> Array:
    counts = np.empty(len(terms), np.int64)
    for at in range(len(terms)):
        counts[at] = min(frequency(index, terms[at]), searched)
    return counts


@kernel
def scan(index: Index, terms: Hashes, weights: Doubles) -> tuple[Array, Array, Array]:
    """The passages that hold a term of some weight, their scores, and their slots."""
    size = len(index.lengths)
    rows, scores, slots, count = np.empty(size, np.int64), np.empty(size), np.empty(size, np.int32), 0
    for term in range(len(terms)):
        for level in (index.base, index.recent):
            first, last = run_of(level, terms[term]) if weights[term] else (0, 0)
            for posting in level.postings[first:last]:
                passage = posting["passage"]
                if index.allowed[passage]:
                    at = member(slots, rows, count, passage)
                    if at < 0:
                        at, rows[count], scores[count], slots[passage] = count, passage, 0.0, count
                        count += 1
                    length = index.lengths[passage] / index.mean_length
                    scores[at] += weights[term] * saturated(float(posting["count"]), length)
    return rows[:count], scores[:count], slots


@kernel
def scores(index: Index, terms: Hashes, weights: Doubles, passages: Rows) -> Array:
    found, table = np.zeros(len(passages)), hashed(terms)
    for at, passage in enumerate(passages):
        for own in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            term = find(table, terms, own["term"])
            if term >= 0:
                found[at] += weights[term] * saturated(float(own["count"]), index.lengths[passage] / index.mean_length)
    return found


@kernel
def tables(index: Index, terms: Hashes, weights: Doubles, passages: Rows) -> tuple[Array, Array]:
    """By [passage, term]: the score, and the places."""
    found, table = np.zeros((len(passages), len(terms)), np.float32), hashed(terms)
    places = np.zeros((len(passages), len(terms)), np.uint16)
    for at, passage in enumerate(passages):
        for own in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            term = find(table, terms, own["term"])
            if term >= 0:
                length = index.lengths[passage] / index.mean_length
                found[at, term] = weights[term] * saturated(float(own["count"]), length)
                places[at, term] = own["places"]
    return found, places


@kernel
def mixture_scores(index: Index, terms: Hashes, weights: Doubles, members: RowTable, shares: Doubles) -> Array:
    """Of texts that are each a row of `members`, whose words count by `shares`. -1 is no passage."""
    counts, lengths, total = np.zeros((len(members), len(terms))), np.zeros(len(members)), 0.0
    found, table = np.zeros(len(members)), hashed(terms)
    for at in range(len(members)):
        for step in range(len(shares)):
            passage = members[at, step]
            if passage >= 0:
                total += shares[step]
                lengths[at] += shares[step] * index.lengths[passage]
                for own in index.terms[index.starts[passage] : index.starts[passage + 1]]:
                    term = find(table, terms, own["term"])
                    if term >= 0:
                        counts[at, term] += shares[step] * own["count"]
    for at in range(len(members)):
        length = lengths[at] * len(members) / total / index.mean_length
        for term in range(len(terms)):
            found[at] += weights[term] * saturated(counts[at, term], length)
    return found


@kernel
def in_documents(
    index: Index, terms: Hashes, postings: int, documents: Rows, openings: Ints, starts: Rows, siblings: Ints
) -> Array:
    """By [document, term]: 1 if a passage of it holds the term. `postings` is the number that the terms have."""
    held, known, passages = np.zeros((len(documents), len(terms)), np.float32), hashed(documents), 0
    for at, document in enumerate(documents):
        passages += (starts[document + 1] - starts[document]) * (find(known, documents, document) == at)
    if passages * _TERMS_PER_PASSAGE <= postings:
        table = hashed(terms)
        for at, document in enumerate(documents):
            is_first = find(known, documents, document) == at
            for passage in siblings[starts[document] : starts[document + is_first]]:
                for own in index.terms[index.starts[passage] : index.starts[passage + 1]]:
                    term = find(table, terms, own["term"])
                    if term >= 0:
                        held[at, term] = 1
    else:
        for term in range(len(terms)):
            for level in (index.base, index.recent):
                first, last = run_of(level, terms[term])
                for posting in level.postings[first:last]:
                    at = find(known, documents, wide(openings[posting["passage"]]))
                    if at >= 0:
                        held[at, term] = 1
    for at, document in enumerate(documents):
        first = find(known, documents, document)
        for term in range(len(terms)):
            held[at, term] = held[first, term]
    return held


@kernel
def written_together(index: Index, terms: Hashes, rarest: int, count: int) -> tuple[Array, Array]:
    """The passages that have all `terms` in one place, and those places. The `rarest` is in `count` passages."""
    rows, places, size = np.empty(count, np.int64), np.empty(count, np.int64), 0
    lows, highs = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    for level in (index.base, index.recent):
        for term in range(len(terms)):
            lows[term], highs[term] = run_of(level, terms[term])
        for posting in level.postings[lows[rarest] : highs[rarest]]:
            passage = posting["passage"]
            shared = wide(posting["places"]) * index.allowed[passage]
            for term in range(len(terms)):
                low, high = lows[term], highs[term]
                while shared and low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if level.postings[middle]["passage"] < passage else (low, middle)
                is_there = low < highs[term] and level.postings[low]["passage"] == passage
                lows[term], shared = low, shared & level.postings[low]["places"] if is_there else 0
            if shared and size < count:
                rows[size], places[size] = passage, shared
                size += 1
    return rows[:size], places[:size]
