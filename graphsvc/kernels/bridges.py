"""The signals of a candidate after others: what it adds to them, and how they lead to it."""

import numpy as np

from graphsvc.kernels.common import find, frequency, hashed
from graphsvc.kernels.compiling import allocating_helper, helper, kernel
from graphsvc.kernels.layouts import (
    FIRST_SENTENCE,
    HEAD,
    PLACES,
    Array,
    Evidence,
    Floats,
    Hashes,
    Index,
    Rows,
    RowTable,
    wide,
)

_COVERED = 2  # how much a word's score in a chain cancels its score in a next passage
_LEAST_OPEN = 0.05  # of the question: a smaller rest is not scaled up to a whole
_AFTER, _BRIDGES = 17, 15


@allocating_helper
def _open_terms(evidence: Evidence, members: Array, signals: Array) -> None:
    """The first eleven of `AFTER`, less the word pairs. A term is open while no member of the chain holds it."""
    scores, places, weights = evidence.scores, evidence.places, evidence.weights
    width, left, rarest = len(weights), 0.0, 0.0
    covered, in_document, in_head, sentences = np.zeros(width), np.empty(width), np.empty(width), np.zeros(PLACES)
    for term in range(width):
        in_document[term] = in_head[term] = weights[term]
        for member in members:
            covered[term] = max(covered[term], scores[member, term])
            in_document[term] *= 1 - evidence.in_document[member, term]
            in_head[term] *= not places[member, term] & HEAD
        if not covered[term]:
            left, rarest = left + weights[term], max(rarest, evidence.uniqueness[term])
    for at in range(len(scores)):
        fresh = plain = better = still_open = sentence = document = head = own_rarest = 0.0
        for term in range(width):
            document += in_document[term] * evidence.in_document[at, term]
            if not scores[at, term]:
                continue
            new = max(scores[at, term] - _COVERED * covered[term], 0.0)
            fresh, plain = fresh + new, plain + new * evidence.plain[term]
            better += max(scores[at, term] - covered[term], 0.0)
            head += in_head[term] * (places[at, term] & HEAD)
            if not covered[term]:
                weight = weights[term] / max(left, _LEAST_OPEN)
                still_open, own_rarest = still_open + weight, max(own_rarest, evidence.uniqueness[term])
                for place in range(1, PLACES):
                    sentences[place] += weight * (places[at, term] >> place & 1)
        for place in range(1, PLACES if still_open else 0):
            sentence, sentences[place] = max(sentence, sentences[place]), 0.0
        own = signals[at]
        own[0], own[1], own[2], own[3], own[4] = fresh, plain, better, still_open, sentence
        own[5], own[6], own[8], own[9], own[10] = document, head, own_rarest, rarest, left


@helper
def _unused(evidence: Evidence, members: Array, signals: Array) -> None:
    """The rest of `AFTER`."""
    pairs, entries = evidence.pairs, evidence.entries
    for pair in range(pairs.shape[1]):
        is_open = True
        for member in members:
            is_open &= not pairs[member, pair]
        for at in range(len(signals) if is_open else 0):
            signals[at, 7] += pairs[at, pair]
    for entity in range(entries.shape[1]):
        for kind in range(3):
            used = np.float32(0)
            for member in members:
                used = max(used, entries[member, entity, kind])
            for at in range(len(signals)):
                signals[at, 11 + kind] = max(signals[at, 11 + kind], entries[at, entity, kind] - used)
    for at in range(len(signals)):
        for step in range(min(len(members), 3)):
            signals[at, 14 + step] = 1


@helper
def _bridges(evidence: Evidence, member: int, signals: Array) -> None:
    """Raises `BRIDGES` to what `member` gives. A hop counts for more if its sentence is what is asked."""
    links, spots = evidence.links, evidence.spots
    for hop in evidence.hops[evidence.hop_starts[member] : evidence.hop_starts[member + 1]]:
        leaves, enters = links[hop["leaves"]], links[hop["enters"]]
        if spots[enters["owner"], 0] == spots[member, 0]:
            continue
        matched = relation = np.float32(0)
        for place in range(1, PLACES):
            if leaves["places"] >> place & 1:
                matched = max(matched, evidence.sentences[member, place, 0])
                relation = max(relation, evidence.sentences[member, place, 1])
        strength, trust = hop["strength"], leaves["exit"] * hop["weight"] * enters["trust"]
        rare = trust * min(leaves["rarity"], enters["rarity"]) ** 2
        values = (
            np.float64(strength),
            np.float64(trust * (enters["about"] > leaves["about"])),
            np.float64(strength * leaves["cued"]),
            np.float64(strength * matched),
            np.float64(strength * relation),
            np.float64(rare),
            np.float64(rare * leaves["cued"]),
            np.float64(rare * matched),
            np.float64(rare * (leaves["places"] & FIRST_SENTENCE > 0 and not leaves["about"])),
            np.float64(trust * (min(leaves["apart"], enters["apart"]) / evidence.best_apart) ** 2),
        )
        _raise(signals, enters["owner"], _AFTER, values)
    for at in range(len(signals)):
        named = evidence.named[member, at]
        if spots[at, 0] == spots[member, 0]:
            signals[at, _AFTER + 13] = 1
            signals[at, _AFTER + 14] = max(signals[at, _AFTER + 14], abs(spots[at, 1] - spots[member, 1]) == 1)
        elif named:
            share = np.float64(named / evidence.subjects[at, 0])
            _raise(signals, at, _AFTER + 10, (share, (share + evidence.subjects[at, 1]) ** 4, min(named, 1.5)))


@helper
def _raise(signals: Array, candidate: int, first: int, values: tuple[float, ...]) -> None:
    for at in range(len(values)):
        signals[candidate, first + at] = max(signals[candidate, first + at], values[at])


@kernel
def subjects(index: Index, searched: int, passages: Rows, asked: Hashes) -> tuple[Array, Array, Array]:
    """`SUBJECT_SIGNALS`, `Evidence.named` and `Evidence.subjects`, from the words of what each candidate is about.

    They join passages where names are spelt too differently to link.
    """
    count, size = len(passages), 0
    for passage in passages:
        size += index.starts[passage + 1] - index.starts[passage]
    keys, owners, weights, size = np.empty(size, np.uint64), np.empty(size, np.int64), np.empty(size), 0
    block, wholes = np.empty((count, 2), np.float32), np.empty((count, 2), np.float32)
    table = hashed(asked)
    for at, passage in enumerate(passages):
        whole = share = 0.0
        for own in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            if own["places"] & HEAD:
                holding = min(frequency(index, own["term"]), searched)
                weight = np.log1p((searched - holding + 0.5) / (holding + 0.5)) / np.log1p(searched)
                whole += weight
                if find(table, asked, own["term"]) >= 0:
                    share += weight
                else:
                    keys[size], owners[size], weights[size] = own["term"], at, weight
                    size += 1
        whole = max(whole, 1e-9)
        wholes[at, 0], wholes[at, 1] = whole, share / whole
        block[at, 0], block[at, 1] = share / whole, (share / whole) ** 4 * min(whole, 1.0)

    named, table, following = np.zeros((count, count), np.float32), hashed(keys[:size]), np.full(size, -1, np.int64)
    for at in range(size):
        first = find(table, keys, keys[at])
        if first != at:
            following[at], following[first] = following[first], at
    for at, passage in enumerate(passages):
        for own in index.terms[index.starts[passage] : index.starts[passage + 1]]:
            head = wide(find(table, keys, own["term"]))
            while head >= 0:
                named[at, owners[head]] += weights[head]
                head = following[head]
    return block, named, wholes


@kernel
def onward(evidence: Evidence, lengths: Floats) -> Array:
    """`LAST_SIGNALS`: its best bridge to a candidate of another document with fresh words, and its length."""
    scores, count = evidence.scores, len(evidence.scores)
    block, bridges = np.zeros((count, 2), np.float32), np.zeros(count, np.float32)
    for at in range(count):
        for hop in evidence.hops[evidence.hop_starts[at] : evidence.hop_starts[at + 1]]:
            other = evidence.links[hop["enters"]]["owner"]
            bridges[other] = max(bridges[other], hop["strength"])
        for other in range(count):
            if bridges[other] and evidence.spots[other, 0] != evidence.spots[at, 0]:
                fresh = np.float32(0)
                for term in range(scores.shape[1]):
                    fresh += max(scores[other, term] - np.float32(_COVERED) * scores[at, term], np.float32(0))
                block[at, 0] = max(block[at, 0], bridges[other] * fresh)
            bridges[other] = 0
        block[at, 1] = np.log1p(min(max(lengths[at], 8.0), 300.0)) / 2 - 2
    return block


@kernel
def after(evidence: Evidence, chains: RowTable) -> Array:
    """By [chain, candidate, one of `AFTER` and `BRIDGES`], for the chains whose members are the rows of `chains`."""
    signals = np.zeros((len(chains), len(evidence.scores), _AFTER + _BRIDGES), np.float32)
    for at in range(len(chains)):
        _open_terms(evidence, chains[at], signals[at])
        _unused(evidence, chains[at], signals[at])
        for member in chains[at]:
            _bridges(evidence, member, signals[at])
    return signals
