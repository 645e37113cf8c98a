"""What several kernels use: lookups, and the weights of a link."""

from typing import Any

import numpy as np

from graphsvc.kernels.compiling import allocating_helper, helper
from graphsvc.kernels.layouts import (
    ABOUT,
    CUES,
    DERIVED,
    FIRST_SENTENCE,
    HEAD,
    PHRASE_MULTIPLIER,
    Array,
    Index,
    Level,
    Net,
    wide,
)

_K1, _B = 1.2, 0.75  # Lucene's defaults
# A second entity of a passage is tied to a first if they share a sentence, or it is the subject and the text names it.
# It is likely to be if it is only the title, which may be "Minutes"; if it is in the first sentence, which later
# pronouns refer to; or if the first is the subject.
_LIKELY, _ASIDE = 0.4, 0.1
_MIX = np.uint64(PHRASE_MULTIPLIER)


@allocating_helper
def hashed(keys: Array) -> Array:
    """A hash table of positions in `keys`, for `find`. It is sparse, because most lookups are for other keys."""
    size = 1024
    while size < 4 * len(keys):
        size *= 2
    table = np.full(size, -1, np.int32)
    for at in range(len(keys) - 1, -1, -1):
        table[_slot(table, keys, keys[at])] = at
    return table


@helper
def find(table: Array, keys: Array, key: Any) -> int:
    """Its first position in `keys`, or -1."""
    return int(table[_slot(table, keys, key)])


@helper
def _slot(table: Array, keys: Array, key: Any) -> int:
    slot = wide((np.uint64(key) * _MIX) >> np.uint64(32)) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@helper
def find_sorted(hashes: Array, key: Any) -> int:
    """Its first position, or -1. Hashes are spread evenly, so a few guesses come close."""
    if not len(hashes):
        return -1
    density, at, step = len(hashes) / 2.0**64, 0, 1
    for _ in range(3):
        at = min(max(at + int((float(key) - float(hashes[at])) * density), 0), len(hashes) - 1)
    low = high = at
    while low > 0 and hashes[low] >= key:
        low, step = max(low - step, 0), 2 * step
    while high < len(hashes) - 1 and hashes[high] < key:
        high, step = min(high + step, len(hashes) - 1), 2 * step
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if hashes[middle] < key else (low, middle)
    return low if hashes[low] == key else -1


@helper
def member(slots: Array, rows: Array, count: int, row: int) -> int:
    """The position of `row` among the first `count` of `rows`, or -1.

    `slots` has it by row, and needs no clearing: what it says is checked (Briggs and Torczon, 1993).
    """
    at = slots[row]
    return int(at) if 0 <= at < count and rows[at] == row else -1


@helper
def run_of(level: Level, term: Any) -> tuple[int, int]:
    row = find_sorted(level.terms, term)
    return (level.starts[row], level.starts[row + 1]) if row >= 0 else (0, 0)


@helper
def frequency(index: Index, term: Any) -> int:
    count = 0
    for level in (index.base, index.recent):
        first, last = run_of(level, term)
        if last - first >= index.counted_below:
            count += last - first
        else:
            for at in range(first, last):
                count += index.allowed[level.postings[at]["passage"]]
    return count


@helper
def saturated(count: float, relative_length: float) -> float:
    return count / (count + _K1 * (1 - _B + _B * relative_length))


@helper
def trust_of(net: Net, link: Any) -> float:
    """0 for an entity that a filter hides."""
    if not net.present[link["entity"]]:
        return 0.0
    return float(net.standing[link["entity"]]["derived"] if link["kind"] == DERIVED else net.trusts[link["kind"]])


@helper
def strength_of(net: Net, link: Any) -> float:
    """Of the way from its entity to its passage."""
    pull = trust_of(net, link) * net.pulls[link["kind"]] * (net.repeat if link["repeat"] else 1.0)
    return float(pull / net.standing[link["entity"]]["total"])


@helper
def exit_of(net: Net, link: Any) -> float:
    """Of the way from its passage to its entity."""
    return float(trust_of(net, link) * net.standing[link["entity"]]["exit"])


@helper
def places_of(link: Any) -> int:
    return int(link["places"] | (HEAD if link["kind"] == ABOUT else 0))


@helper
def exit_after(net: Net, entered: int, link: Any) -> float:
    """`exit_of`, for a way that came into the passage by an entity at the places `entered`."""
    own, is_subject = link["places"], link["kind"] == ABOUT
    if (own if is_subject else own & entered) > HEAD:
        return exit_of(net, link)
    return exit_of(net, link) * (_LIKELY if is_subject or own & FIRST_SENTENCE or entered & HEAD else _ASIDE)


@helper
def reach_of(net: Net, entity: int, at: int) -> tuple[int, float]:
    """For `at` in `reach(net, entity)`: the entity itself, and then each synonym, with its weight."""
    if at < net.synonym_starts[entity]:
        return wide(entity), 1.0
    return wide(net.synonyms[at]["entity"]), float(net.synonym_weights[at])


@helper
def reach(net: Net, entity: int) -> range:
    return range(net.synonym_starts[entity] - 1, net.synonym_starts[entity + 1])


@helper
def is_open(flags: Array, position: int) -> bool:
    return not len(flags) or bool(flags[position])


@helper
def holders_end(net: Net, entity: int, most: int) -> int:
    """The position among the holders up to which the entity has `most` links that are open."""
    at, last = net.holder_starts[entity], net.holder_starts[entity + 1]
    if last - at <= most or not len(net.open_links):
        return int(min(last, at + most))
    while at < last and most:
        most -= net.open_links[net.holders[at]]
        at += 1
    return int(at)


@helper
def is_cued(fact: Any, cues: Array) -> bool:
    found = False
    for at in range(CUES):
        found |= cues[fact["cues"][at]]
    return found


@helper
def link_between(net: Net, passage: int, entity: int) -> int:
    """Its position among the links. There must be one."""
    low, high = net.link_starts[passage], net.link_starts[passage + 1] - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if net.links[middle]["entity"] < entity else (low, middle)
    return int(low)


@helper
def mark_cued(net: Net, passage: int, cues: Array, marks: Array, first: int) -> None:
    """From `first` on, for each link of the passage: 1 if a fact there joins its entity by a predicate asked for."""
    offset = first - net.link_starts[passage]
    for at in range(net.link_starts[passage], net.link_starts[passage + 1]):
        marks[offset + at] = 0
    for at in range(net.fact_starts[passage], net.fact_starts[passage + 1]):
        if is_cued(net.facts[at], cues):
            marks[offset + link_between(net, passage, wide(net.facts[at]["subject"]))] = 1
            marks[offset + link_between(net, passage, wide(net.facts[at]["object"]))] = 1


@helper
def confidence_of(entities: Array, confidences: Array, entity: int) -> float:
    for at in range(len(entities)):
        if entities[at] == entity:
            return float(confidences[at])
    return 0.0


@allocating_helper
def highest(scores: Array, ties: Array, k: int) -> Array:
    """The positions of the `k` highest, best first. A tie goes to the lower of `ties` or, without any, position."""
    k = min(k, len(scores))
    heap = np.empty(k, np.int64)  # the worst on top
    for at in range(k):
        heap[at] = at
    for at in range(k // 2 - 1, -1, -1):
        _sift(heap, at, k, scores, ties)
    for at in range(k, len(scores) if k else 0):
        if scores[at] >= scores[heap[0]] and _is_worse(heap[0], at, scores, ties):
            heap[0] = at
            _sift(heap, wide(0), k, scores, ties)
    for size in range(k - 1, 0, -1):
        heap[0], heap[size] = heap[size], heap[0]
        _sift(heap, wide(0), size, scores, ties)
    return heap


@helper
def _is_worse(first: int, second: int, scores: Array, ties: Array) -> bool:
    if scores[first] != scores[second]:
        return bool(scores[first] < scores[second])
    return bool(ties[first] > ties[second]) if len(ties) else first > second


@helper
def _sift(heap: Array, at: int, size: int, scores: Array, ties: Array) -> None:
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _is_worse(heap[child + 1], heap[child], scores, ties):
            child += 1
        if not _is_worse(heap[child], heap[at], scores, ties):
            return
        heap[at], heap[child] = heap[child], heap[at]
        at = child
