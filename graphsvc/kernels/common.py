"""What several kernels use: hash tables, the best k of some scores, BM25's parts, and the weights of a link."""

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

# BM25's constants, as in Lucene.
_K1 = 1.2
_B = 0.75
# How far two entities of a passage are tied to each other if they share no sentence. See `exit_after`.
_LIKELY = 0.4
_ASIDE = 0.1
_MIX = np.uint64(PHRASE_MULTIPLIER)

TERM_COVERED = 2  # how many times over a term's score in a chain cancels its score in a next passage


@allocating_helper
def hashed(keys: Array) -> Array:
    """Return a hash table of positions in `keys`, for `find`. It is sparse, because most lookups are for other keys."""
    size = 1024
    while size < 4 * len(keys):
        size *= 2
    table = np.full(size, -1, np.int32)
    for position in range(len(keys) - 1, -1, -1):
        table[_slot(table, keys, keys[position])] = position
    return table


@helper
def find(table: Array, keys: Array, key: Any) -> int:
    """Return the first position of `key` in `keys`, or -1. `table` is `hashed(keys)`."""
    return int(table[_slot(table, keys, key)])


@helper
def _slot(table: Array, keys: Array, key: Any) -> int:
    """Return the slot of the hash table that has `key`, or else the free one that would get it."""
    slot = wide((np.uint64(key) * _MIX) >> np.uint64(32)) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@helper
def find_sorted(hashes: Array, key: Any) -> int:
    """Return the first position of `key` among sorted hashes, or -1."""
    if not len(hashes):
        return -1
    # Hashes are spread evenly, so three interpolations come close.
    density = len(hashes) / 2.0**64
    guess = 0
    for _ in range(3):
        guess += int((float(key) - float(hashes[guess])) * density)
        guess = min(max(guess, 0), len(hashes) - 1)
    # Widen the guess to a range that holds the key, and bisect that.
    low = high = guess
    step = 1
    while low > 0 and hashes[low] >= key:
        low = max(low - step, 0)
        step *= 2
    while high < len(hashes) - 1 and hashes[high] < key:
        high = min(high + step, len(hashes) - 1)
        step *= 2
    while low < high:
        middle = (low + high) // 2
        if hashes[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if hashes[low] == key else -1


@helper
def position_in_set(slots: Array, rows: Array, count: int, row: int) -> int:
    """Return the position of `row` among the first `count` of `rows`, or -1.

    This is the sparse set of Briggs and Torczon (1993): `slots` has each member's position by its row, and junk
    elsewhere. It needs no clearing, because what it says is checked.
    """
    position = slots[row]
    return int(position) if 0 <= position < count and rows[position] == row else -1


@allocating_helper
def highest(scores: Array, ties: Array, k: int) -> Array:
    """Return the positions of the `k` highest scores, the best first.

    Of equal scores, the one with the lower value in `ties` is better; or, if `ties` is empty, the earlier one.
    """
    k = min(k, len(scores))
    heap = np.empty(k, np.int64)  # the worst on top
    if not k:
        return heap
    for position in range(k):
        heap[position] = position
    for parent in range(k // 2 - 1, -1, -1):
        _sift_down(heap, parent, k, scores, ties)
    for position in range(k, len(scores)):
        if scores[position] >= scores[heap[0]] and _is_worse(heap[0], position, scores, ties):
            heap[0] = position
            _sift_down(heap, wide(0), k, scores, ties)
    for size in range(k - 1, 0, -1):
        heap[0], heap[size] = heap[size], heap[0]
        _sift_down(heap, wide(0), size, scores, ties)
    return heap


@helper
def _is_worse(first: int, second: int, scores: Array, ties: Array) -> bool:
    if scores[first] != scores[second]:
        return bool(scores[first] < scores[second])
    return bool(ties[first] > ties[second]) if len(ties) else first > second


@helper
def _sift_down(heap: Array, parent: int, size: int, scores: Array, ties: Array) -> None:
    """Move the item at `parent` down the heap until no child of it is worse."""
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        if child + 1 < size and _is_worse(heap[child + 1], heap[child], scores, ties):
            child += 1
        if not _is_worse(heap[child], heap[parent], scores, ties):
            return
        heap[parent], heap[child] = heap[child], heap[parent]
        parent = child


@helper
def raise_to(signals: Array, candidate: int, column: int, value: float) -> None:
    """Set a candidate's signal to `value`, unless it is higher already."""
    signals[candidate, column] = max(signals[candidate, column], value)


@helper
def column_max(signals: Array, column: int) -> float:
    """Return the greatest value of a signal among the candidates, and at least 0."""
    best = 0.0
    for candidate in range(len(signals)):
        best = max(best, signals[candidate, column])
    return best


@helper
def scale_to_best(signals: Array, column: int) -> None:
    """Turn a signal into each candidate's share of its greatest value."""
    best = max(column_max(signals, column), 1e-9)
    for candidate in range(len(signals)):
        signals[candidate, column] /= best


@helper
def postings_range(level: Level, term: Any) -> tuple[int, int]:
    """Return where a term's postings start and end. The range is empty for an unknown term."""
    row = find_sorted(level.terms, term)
    return (level.starts[row], level.starts[row + 1]) if row >= 0 else (0, 0)


@helper
def frequency(index: Index, term: Any) -> int:
    """Return the number of the passages that hold a term, among those that may be searched."""
    count = 0
    for level in (index.base, index.recent):
        first, last = postings_range(level, term)
        if last - first >= index.counted_below:
            count += last - first
        else:
            for position in range(first, last):
                count += index.allowed[level.postings[position]["passage"]]
    return count


@helper
def saturated(count: float, relative_length: float) -> float:
    """Return BM25's factor for a term that a passage has `count` times. It is below 1."""
    return count / (count + _K1 * (1 - _B + _B * relative_length))


@helper
def trust_of(net: Net, link: Any) -> float:
    """Return how sure it is that a link's passage means its entity. It is 0 for an entity that a filter hides."""
    if not net.present[link["entity"]]:
        return 0.0
    return float(net.standing[link["entity"]]["derived"] if link["kind"] == DERIVED else net.trusts[link["kind"]])


@helper
def strength_of(net: Net, link: Any) -> float:
    """Return the weight of the way from a link's entity to its passage: its share of all the entity's pull."""
    pull = trust_of(net, link) * net.pulls[link["kind"]] * (net.repeat if link["repeat"] else 1.0)
    return float(pull / net.standing[link["entity"]]["total"])


@helper
def exit_of(net: Net, link: Any) -> float:
    """Return the weight of the way from a link's passage to its entity."""
    return float(trust_of(net, link) * net.standing[link["entity"]]["exit"])


@helper
def places_of(link: Any) -> int:
    """Return the places of a link's entity in its passage, with HEAD if it is the subject."""
    return int(link["places"] | (HEAD if link["kind"] == ABOUT else 0))


@helper
def exit_after(net: Net, entered: int, link: Any) -> float:
    """Return `exit_of` for a way that came into the passage by another entity, which stands at the places `entered`.

    The two are fully tied if they share a sentence, or if this one is the subject and the text names it. They are
    likely to be if this one is only the title, which may be "Minutes"; if it is in the first sentence, which later
    pronouns refer to; or if the other is the subject.
    """
    places = link["places"]
    is_subject = link["kind"] == ABOUT
    tying_places = places if is_subject else places & entered
    if tying_places > HEAD:
        return exit_of(net, link)
    is_likely = is_subject or places & FIRST_SENTENCE > 0 or entered & HEAD > 0
    return exit_of(net, link) * (_LIKELY if is_likely else _ASIDE)


@helper
def reach(net: Net, entity: int) -> range:
    """Return the steps for `reach_of`: one for the entity itself, and one for each of its synonyms."""
    return range(net.synonym_starts[entity] - 1, net.synonym_starts[entity + 1])


@helper
def reach_of(net: Net, entity: int, step: int) -> tuple[int, float]:
    """Return the entity and its weight at a step of `reach(net, entity)`."""
    if step < net.synonym_starts[entity]:
        return wide(entity), 1.0
    return wide(net.synonyms[step]["entity"]), float(net.synonym_weights[step])


@helper
def is_open(flags: Array, position: int) -> bool:
    """Whether a filter leaves the link or the fact at `position`. `flags` are `open_links` or `open_facts`."""
    return not len(flags) or bool(flags[position])


@helper
def holders_end(net: Net, entity: int, most: int) -> int:
    """Return the position in `net.holders` up to which the entity has `most` open links, or all that it has."""
    position = net.holder_starts[entity]
    last = net.holder_starts[entity + 1]
    if last - position <= most or not len(net.open_links):
        return int(min(last, position + most))
    while position < last and most:
        most -= net.open_links[net.holders[position]]
        position += 1
    return int(position)


@helper
def is_cued(fact: Any, cues: Array) -> bool:
    """Whether the question has a word of the fact's predicate. `cues` flags the question's words by their cues."""
    found = False
    for word in range(CUES):
        found |= cues[fact["cues"][word]]
    return found


@helper
def link_between(net: Net, passage: int, entity: int) -> int:
    """Return the position in `net.links` of the link that joins these two. There must be one."""
    low = net.link_starts[passage]
    high = net.link_starts[passage + 1] - 1
    while low < high:
        middle = (low + high) // 2
        if net.links[middle]["entity"] < entity:
            low = middle + 1
        else:
            high = middle
    return int(low)


@helper
def mark_cued(net: Net, passage: int, cues: Array, marks: Array, first: int) -> None:
    """Write a mark for each link of the passage, from `marks[first]` on: 1 if its entity is in a cued fact there."""
    offset = first - net.link_starts[passage]
    for position in range(net.link_starts[passage], net.link_starts[passage + 1]):
        marks[offset + position] = 0
    for fact in net.facts[net.fact_starts[passage] : net.fact_starts[passage + 1]]:
        if is_cued(fact, cues):
            marks[offset + link_between(net, passage, wide(fact["subject"]))] = 1
            marks[offset + link_between(net, passage, wide(fact["object"]))] = 1


@helper
def confidence_of(entities: Array, confidences: Array, entity: int) -> float:
    """Return how surely the question names `entity`: 0 if it is none of the question's `entities`."""
    for position in range(len(entities)):
        if entities[position] == entity:
            return float(confidences[position])
    return 0.0
