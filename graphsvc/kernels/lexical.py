"""Terms, BM25 and phrases.

Terms and words are hashes. Where a kernel takes `weights`, they are by term, such as idf.
"""

import numpy as np

from graphsvc.kernels.common import find, find_sorted, frequency, hashed, position_in_set, postings_range, saturated
from graphsvc.kernels.compiling import helper, kernel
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
_TERMS_PER_PASSAGE = 60  # about; it only decides which of two ways to the same result is taken


@helper
def _first_posting_from(postings: Array, low: int, high: int, passage: int) -> int:
    """Return the first position from `low` to `high` whose posting is of this passage or a later one."""
    while low < high:
        middle = (low + high) // 2
        if postings[middle]["passage"] < passage:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def positions(hashes: Hashes, wanted: Hashes) -> Array:
    """Return the position of each of `wanted` among the sorted `hashes`, or -1."""
    found = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        found[at] = find_sorted(hashes, wanted[at])
    return found


@kernel
def phrases(words: Hashes, table: Hashes, sieve: Flags) -> Array:
    """Find every run of `words` whose hash is in the sorted `table`. They are sorted by start, and the longest first.

    Returns three rows: the runs' starts, their ends, and their positions in the table. `sieve`, unless it is empty,
    flags the low bits of the table's hashes, which spares most runs the search. Its length is a power of 2.
    """
    found = np.empty((3, len(words) + MAX_PHRASE_WORDS), np.int64)
    count = 0
    run_hashes = np.empty(MAX_PHRASE_WORDS, np.uint64)  # of the runs from one start, by length less 1
    for start in range(len(words)):
        if count + MAX_PHRASE_WORDS > found.shape[1]:
            larger = np.empty((3, 2 * found.shape[1]), np.int64)
            for row in range(3):
                for at in range(count):
                    larger[row, at] = found[row, at]
            found = larger
        longest = min(MAX_PHRASE_WORDS, len(words) - start)
        run_hash = np.uint64(0)
        for last in range(longest):
            run_hash = run_hash * _MULTIPLIER + words[start + last]
            run_hashes[last] = run_hash
        for last in range(longest - 1, -1, -1):
            if not len(sieve) or sieve[run_hashes[last] & np.uint64(len(sieve) - 1)]:
                position = find_sorted(table, run_hashes[last])
                if position >= 0:
                    found[0, count] = start
                    found[1, count] = start + last + 1
                    found[2, count] = position
                    count += 1
    return found[:, :count]


@kernel
def frequencies(index: Index, terms: Hashes, searched: int) -> Array:
    """Return the number of the passages that hold each term. `searched` is the number that may be searched."""
    counts = np.empty(len(terms), np.int64)
    for term in range(len(terms)):
        counts[term] = min(frequency(index, terms[term]), searched)
    return counts


@kernel
def scan(index: Index, terms: Hashes, weights: Doubles) -> tuple[Array, Array, Array]:
    """Return the BM25 of every passage that holds a term of some weight, as the fields of `Sparse`."""
    passages = np.empty(len(index.lengths), np.int64)
    scores = np.empty(len(index.lengths))
    slots = np.empty(len(index.lengths), np.int32)
    count = 0
    for term in range(len(terms)):
        if not weights[term]:
            continue
        for level in (index.base, index.recent):
            first, last = postings_range(level, terms[term])
            for posting in level.postings[first:last]:
                passage = posting["passage"]
                if index.allowed[passage]:
                    at = position_in_set(slots, passages, count, passage)
                    if at < 0:
                        at = count
                        passages[at] = passage
                        scores[at] = 0.0
                        slots[passage] = at
                        count += 1
                    length = index.lengths[passage] / index.mean_length
                    scores[at] += weights[term] * saturated(float(posting["count"]), length)
    return passages[:count], scores[:count], slots


@kernel
def scores(index: Index, terms: Hashes, weights: Doubles, passages: Rows) -> Array:
    """Return the BM25 of these passages, from their own lists of terms."""
    found = np.zeros(len(passages))
    table = hashed(terms)
    for at, passage in enumerate(passages):
        length = index.lengths[passage] / index.mean_length
        for held in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            term = find(table, terms, held["term"])
            if term >= 0:
                found[at] += weights[term] * saturated(float(held["count"]), length)
    return found


@kernel
def tables(index: Index, terms: Hashes, weights: Doubles, passages: Rows) -> tuple[Array, Array]:
    """Return two tables by [passage, term]: the term's part of the passage's BM25, and its places there."""
    parts = np.zeros((len(passages), len(terms)), np.float32)
    places = np.zeros((len(passages), len(terms)), np.uint16)
    table = hashed(terms)
    for at, passage in enumerate(passages):
        length = index.lengths[passage] / index.mean_length
        for held in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            term = find(table, terms, held["term"])
            if term >= 0:
                parts[at, term] = weights[term] * saturated(float(held["count"]), length)
                places[at, term] = held["places"]
    return parts, places


@kernel
def mixture_scores(index: Index, terms: Hashes, weights: Doubles, mixtures: RowTable, shares: Doubles) -> Array:
    """Return the BM25 of texts that are each mixed from a row of passages, in which -1 is none.

    The words of the passage in column i count `shares[i]` each. Lengths are taken relative to the mean mixture's.
    """
    counts = np.zeros((len(mixtures), len(terms)))
    lengths = np.zeros(len(mixtures))
    all_shares = 0.0
    table = hashed(terms)
    for text in range(len(mixtures)):
        for column, passage in enumerate(mixtures[text]):
            if passage >= 0:
                all_shares += shares[column]
                lengths[text] += shares[column] * index.lengths[passage]
                for held in index.terms[index.starts[passage] : index.starts[passage + 1]]:
                    term = find(table, terms, held["term"])
                    if term >= 0:
                        counts[text, term] += shares[column] * held["count"]
    found = np.zeros(len(mixtures))
    for text in range(len(mixtures)):
        length = lengths[text] * len(mixtures) / all_shares / index.mean_length
        for term in range(len(terms)):
            found[text] += weights[term] * saturated(counts[text, term], length)
    return found


@kernel
def in_documents(
    index: Index, terms: Hashes, postings: int, documents: Rows, openings: Ints, sibling_starts: Rows, siblings: Ints
) -> Array:
    """Return a table by [document, term], with 1 where a passage of the document holds the term.

    `documents` are first passages, and may repeat. `postings` is the number that the terms have: the kernel reads those
    or the documents' own terms, whichever are fewer. The last three arguments are the snapshot's fields.
    """
    held = np.zeros((len(documents), len(terms)), np.float32)
    document_table = hashed(documents)
    passages = 0
    for at, document in enumerate(documents):
        if find(document_table, documents, document) == at:
            passages += sibling_starts[document + 1] - sibling_starts[document]

    # Fill the first row of each document.
    if passages * _TERMS_PER_PASSAGE <= postings:
        term_table = hashed(terms)
        for at, document in enumerate(documents):
            if find(document_table, documents, document) == at:
                for passage in siblings[sibling_starts[document] : sibling_starts[document + 1]]:
                    for entry in index.terms[index.starts[passage] : index.starts[passage + 1]]:
                        term = find(term_table, terms, entry["term"])
                        if term >= 0:
                            held[at, term] = 1
    else:
        for term in range(len(terms)):
            for level in (index.base, index.recent):
                first, last = postings_range(level, terms[term])
                for posting in level.postings[first:last]:
                    at = find(document_table, documents, wide(openings[posting["passage"]]))
                    if at >= 0:
                        held[at, term] = 1

    for at, document in enumerate(documents):
        first = find(document_table, documents, document)
        for term in range(len(terms)):
            held[at, term] = held[first, term]
    return held


@kernel
def written_together(index: Index, terms: Hashes, rarest: int, most: int) -> tuple[Array, Array]:
    """Return the passages that have all `terms` at one place, such as one sentence, and those places.

    `rarest` is the position of the term with the fewest passages, and `most` is their number.
    """
    passages = np.empty(most, np.int64)
    places = np.empty(most, np.int64)
    count = 0
    # For each term, the range of its postings that has not been passed yet.
    lows = np.empty(len(terms), np.int64)
    highs = np.empty(len(terms), np.int64)
    for level in (index.base, index.recent):
        for term in range(len(terms)):
            lows[term], highs[term] = postings_range(level, terms[term])
        for posting in level.postings[lows[rarest] : highs[rarest]]:
            passage = wide(posting["passage"])
            shared = wide(posting["places"]) * index.allowed[passage]
            for term in range(len(terms)):
                if not shared:
                    break
                at = _first_posting_from(level.postings, lows[term], highs[term], passage)
                lows[term] = at
                is_held = at < highs[term] and level.postings[at]["passage"] == passage
                shared &= level.postings[at]["places"] if is_held else 0
            if shared and count < most:
                passages[count] = passage
                places[count] = shared
                count += 1
    return passages[:count], places[:count]
