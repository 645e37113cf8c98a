"""The signals of a candidate on its own. Each kernel gives a block of columns, which signal_names.py lists in order."""

import numpy as np

from graphsvc.kernels.common import find, hashed
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import (
    PLACES,
    Array,
    Doubles,
    Floats,
    Hashes,
    Hops,
    Ints,
    OwnLinks,
    PlaceTable,
    Rows,
    RowTable,
    Shorts,
    Table,
    wide,
)

_SOON = 30  # terms into a passage, where one counts for a third
_LEAST_SPREAD = 0.35  # of the way from the mean cosine to 1


@helper
def _best(table: Array, column: int) -> float:
    best = 0.0
    for at in range(len(table)):
        best = max(best, table[at, column])
    return best


@helper
def _as_shares(table: Array, column: int) -> None:
    best = max(_best(table, column), 1e-9)
    for at in range(len(table)):
        table[at, column] /= best


@kernel
def of_terms(scores: Table, places: PlaceTable, weights: Floats, plain: Floats, kinds: Table) -> tuple[Array, Array]:
    """`TERM_SIGNALS`, and `Evidence.sentences`. `kinds` is by [term, how uncommon it is, a value, or a field]."""
    count, width = scores.shape
    block, sentences = np.zeros((count, 10), np.float32), np.zeros((count, PLACES, 2), np.float32)
    adjacent, plain_weight = np.empty(PLACES), 0.0
    for term in range(width):
        plain_weight += weights[term] * plain[term]
    for at in range(count):
        for place in range(PLACES):
            adjacent[place] = 0.0
        for term in range(width):
            score, weight = scores[at, term], weights[term]
            if not score:
                continue
            block[at, 0] += score
            block[at, 1] += score * (1 - plain[term])
            block[at, 2] += score * kinds[term, 0]
            block[at, 3] += weight * kinds[term, 1]
            block[at, 4] += weight * kinds[term, 2]
            block[at, 5] += weight
            for place in range(1, PLACES):
                if places[at, term] >> place & 1:
                    sentences[at, place, 0] += weight
                    sentences[at, place, 1] += weight * plain[term] / max(plain_weight, 1e-9)
                    if term and places[at, term - 1] >> place & 1:
                        adjacent[place] += min(weight, weights[term - 1])
                    block[at, 7] = max(block[at, 7], sentences[at, place, 0])
                    block[at, 8] = max(block[at, 8], adjacent[place])
    cover, sentence = _best(block, wide(5)), max(_best(block, wide(7)), 1e-9)
    for at in range(count):
        block[at, 6], block[at, 9] = cover, np.log1p(min(max(width, 2), 40)) - 2
        for place in range(PLACES):
            sentences[at, place, 0] /= sentence
    for column in (2, 7, 8):
        _as_shares(block, column)
    return block, sentences


@kernel
def of_order(starts: Rows, stems: Shorts, passages: Rows, terms: Hashes, weights: Floats) -> Array:
    """`ORDER_SIGNALS`. A pair is two terms that follow each other, whatever stop words stand between them."""
    count, width, used = len(passages), len(terms), 0
    block, keys = np.zeros((count, 3), np.float32), np.empty(width, np.int64)
    for term in range(width):
        keys[term], used = terms[term] & np.uint64(0xFFFF), used + (weights[term] > 0)
    pairs, holding = np.zeros((count, width), np.bool_), np.zeros(width, np.int64)
    table, seen_in = hashed(keys), np.full(width, -1, np.int64)
    for at, passage in enumerate(passages):
        before = -2
        for offset, stem in enumerate(stems[starts[passage] : starts[passage + 1]]):
            term = find(table, keys, wide(stem))
            if term >= 0 and seen_in[term] != at:
                seen_in[term] = at
                block[at, 2] += weights[term] * np.exp(-offset / _SOON)
            if term > 0 and before == term - 1 and not pairs[at, before]:
                pairs[at, before] = True
                holding[before] += 1
            before = term
    for at in range(count):
        for term in range(width - 1):
            if pairs[at, term]:
                block[at, 0] += min(weights[term], weights[term + 1])
                block[at, 1] += np.log(max(count, 30) / holding[term]) / (4 * used + 1)
    _as_shares(block, wide(2))
    return block


@kernel
def word_pairs(starts: Rows, words: Hashes, passages: Rows, asked: Hashes, content: Floats) -> Array:
    """By [candidate, two adjacent words of the question]. A pair counts less for stop words, and if many hold it."""
    width, factor = max(len(asked) - 1, 0), np.uint64(31)
    found, keys, holding = np.zeros((len(passages), width), np.float32), np.empty(width, np.uint64), np.zeros(width)
    for pair in range(width):
        keys[pair] = asked[pair] * factor + asked[pair + 1]
    table, best = hashed(keys), 1e-9
    for at, passage in enumerate(passages):
        for position in range(starts[passage], starts[passage + 1] - 1):
            pair = find(table, keys, words[position] * factor + words[position + 1])
            if pair >= 0 and not found[at, pair]:
                found[at, pair] = 1
                holding[pair] += 1
    for at in range(len(passages)):
        total = 0.0
        for pair in range(width):
            if found[at, pair]:
                found[at, pair] = (content[pair] + content[pair + 1]) / np.sqrt(holding[pair])
                total += found[at, pair]
        best = max(best, total)
    for at in range(len(passages)):
        for pair in range(width):
            found[at, pair] /= best
    return found


@kernel
def spots(passages: Rows, openings: Ints, positions: Ints, starts: Rows) -> tuple[Array, int]:
    """`Evidence.spots`, and the size of the longest of those documents."""
    found, longest = np.empty((len(passages), 3), np.int64), 0
    for at, passage in enumerate(passages):
        document = openings[passage]
        found[at, 0], found[at, 1] = document, positions[passage] - starts[document]
        found[at, 2] = starts[document + 1] - starts[document]
        longest = max(longest, found[at, 2])
    return found, longest


@kernel
def of_context(spots: RowTable, with_neighbours: Doubles, support: Doubles, opening: Doubles) -> Array:
    """`CONTEXT_SIGNALS`. A long text names its topic once, and goes on about it."""
    block, size, weight = np.zeros((len(spots), 5), np.float32), 0.0, 0.0
    for at in range(len(spots)):
        size, weight = size + opening[at] ** 2 * np.log(spots[at, 2]), weight + opening[at] ** 2
    for at in range(len(spots)):
        block[at, 0], block[at, 1], block[at, 2] = with_neighbours[at], support[at], opening[at]
        for other in range(len(spots) if spots[at, 2] > 1 else 0):
            if spots[other, 0] == spots[at, 0]:
                block[at, 2] = max(block[at, 2], opening[other])
        block[at, 3], block[at, 4] = (spots[at, 2] > 1) / (1 + spots[at, 1]), min(size / (3 * weight + 1e-9), 1.0)
    for column in (0, 1):
        _as_shares(block, column)
    return block


@kernel
def of_match(cosines: Doubles, best: float, mean: float, opening: Doubles, mass: Doubles) -> Array:
    """`MATCH_SIGNALS`. Cosines are taken from their mean, which is near 0 with one encoder and 0.75 with another.

    Where all passages are about as near, as in a few alike notes, their small differences are not blown up.
    """
    block, lead = np.empty((len(cosines), 7), np.float32), max(best - mean, 1e-9)
    spread = max(lead, _LEAST_SPREAD * (1 - mean))
    for at in range(len(cosines)):
        close = min(max(1 - (best - cosines[at]) / spread, -0.5), 1.0)
        block[at, 0], block[at, 1], block[at, 2] = close, max(close, 0.0) ** 4, lead / max(1 - mean, 1e-6)
        block[at, 3], block[at, 4] = opening[at], opening[at] ** 4
        block[at, 5], block[at, 6] = np.sqrt(mass[at]), np.log(mass[at] + 1e-4) / 5 + 1
    return block


@kernel
def of_links(links: OwnLinks, hops: Hops, confidences: Doubles, count: int) -> tuple[Array, Array, float]:
    """`LINK_SIGNALS`, `Evidence.entries` and `Evidence.best_apart`. `hops` are those from the question."""
    block, entries = np.zeros((count, 10), np.float32), np.zeros((count, len(confidences), 3), np.float32)
    for hop in hops:
        link, sure = links[hop["enters"]], confidences[hop["leaves"]] * hop["weight"]
        own = entries[link["owner"], hop["leaves"]]
        own[0], own[1], own[2] = max(own[0], hop["strength"]), max(own[1], sure * link["about"]), max(own[2], sure)
    for link in links:
        block[link["owner"], 5] = max(block[link["owner"], 5], link["meeting"])
        block[link["owner"], 7] = max(block[link["owner"], 7], link["apart"])
    total = 0.0
    for confidence in confidences:
        total += confidence
    for at in range(count):
        for own in entries[at]:
            block[at, 0], block[at, 1] = max(block[at, 0], own[0]), max(block[at, 1], own[1])
            block[at, 2] += own[2] / max(total, 1.0)
            block[at, 9] = max(block[at, 9], own[2])  # whether it names one, until the end
    strength, about, named = _best(block, wide(0)), _best(block, wide(1)), _best(block, wide(9))
    meeting, apart = _best(block, wide(5)), _best(block, wide(7))
    for at in range(count):
        block[at, 3], block[at, 4] = about, (1 - strength) * named
        block[at, 6], block[at, 8] = (block[at, 5] / max(meeting, 1e-9)) ** 2, (block[at, 7] / max(apart, 1e-9)) ** 2
        block[at, 9] *= block[at, 8] * (1 - block[at, 0]) ** 4
    return block, entries, max(apart, 1e-9)
