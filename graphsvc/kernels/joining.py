"""Where walks from the question's entities meet, and the hops that join the candidates."""

from typing import Annotated

import numpy as np

from graphsvc.kernels.common import (
    confidence_of,
    exit_after,
    exit_of,
    find,
    hashed,
    highest,
    holders_end,
    is_open,
    mark_cued,
    member,
    places_of,
    reach,
    reach_of,
    strength_of,
    trust_of,
)
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import ABOUT, HEAD, HOP, OWN_LINK, TALLY, Array, Doubles, Flags, Net, Rows, wide

_UNLINKED = 0.8  # for a passage that has the words of a start, and no link to it
_MAX_WAYS = 4000  # links that hops may leave by. Only passages that are whole documents have so many


@helper
def _hop(
    net: Net,
    links: Array,
    lists: tuple[Array, Array, Array],
    entity: int,
    leaves: int,
    offer: float,
    hops: Array,
    size: int,
) -> int:
    """Adds the hops from `entity` to the `size` there are, as far as they fit, and gives their number.

    `leaves` is a link or, with its bits flipped, an entity of the question.
    """
    (table, keys, following), owner = lists, links[leaves]["owner"] if leaves >= 0 else -1
    for step in reach(net, entity):
        other, weight = reach_of(net, entity, step)
        at, weight = wide(find(table, keys, other)), np.sqrt(weight)
        while at >= 0 and weight:
            if links[at]["strength"] and links[at]["owner"] != owner:
                if size < len(hops):
                    hop = hops[size]
                    hop["leaves"], hop["enters"], hop["weight"] = max(leaves, ~leaves), at, weight
                    hop["strength"] = offer * weight * links[at]["strength"]
                size += 1
            at = following[at]
    return size


@kernel
def start_of(
    net: Net, entity: int, confidence: float, written: Rows, written_places: Rows, most: int
) -> tuple[Array, Array, Array]:
    """The passages that link to it or to a synonym, and then the others of `written`; how surely, and where."""
    size = len(written)
    for step in reach(net, entity):
        other = reach_of(net, entity, step)[0]
        size += min(net.holder_starts[other + 1] - net.holder_starts[other], most)
    passages, weights, places = np.empty(size, np.int64), np.empty(size), np.empty(size, np.int64)
    is_placed, table, size = np.zeros(len(written) + 1, np.bool_), hashed(written), 0
    for step in reach(net, entity):
        other, weight = reach_of(net, entity, step)
        for position in net.holders[net.holder_starts[other] : holders_end(net, other, most)]:
            if is_open(net.open_links, position) and weight:
                link = net.links[position]
                passages[size], weights[size], places[size] = link["passage"], confidence * weight, places_of(link)
                if other == entity and places[size]:
                    is_placed[find(table, written, passages[size])] = True
                size += 1
    for at in range(len(written)):
        if not is_placed[at]:
            passages[size], weights[size] = written[at], confidence * _UNLINKED
            places[size] = written_places[at] & ~HEAD
            size += 1
    return passages[:size], weights[:size], places[:size]


@kernel
def meetings(
    net: Net, starts: Rows, barred: Rows, passages: Rows, weights: Doubles, places: Rows, owners: Rows
) -> tuple[Array, Array, Array]:
    """The fields of `Meetings`, from what `start_of` gave for each of `starts`. `owners` says for which."""
    named, reached = np.zeros(net.passages, np.uint8), np.zeros(len(net.present), np.uint8)
    beside, size = np.zeros(len(starts), np.int64), 0
    for at, passage in enumerate(passages):
        named[passage] |= 1 << owners[at]
        for link in net.links[net.link_starts[passage] : net.link_starts[passage + 1]]:
            reached[link["entity"]] |= 1 << owners[at]
            size += 1
    for entity in barred:
        reached[entity] = 0
    for entity in starts:
        for step in reach(net, entity):
            reached[reach_of(net, entity, step)[0]] = 0

    links, origins, strengths, count = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size), 0
    met, slots, known = np.empty(size, np.int64), np.empty(len(reached), np.int32), 0
    best = np.empty((size, len(starts)))
    for at, passage in enumerate(passages):
        beside[owners[at]] |= named[passage]
        for position in range(net.link_starts[passage], net.link_starts[passage + 1]):
            entity = net.links[position]["entity"]
            if reached[entity] & ~named[passage]:
                if member(slots, met, known, entity) < 0:
                    met[known], slots[entity] = entity, known
                    for start in range(len(starts)):
                        best[known, start] = 0.0
                    known += 1
                weight = weights[at] * exit_after(net, places[at], net.links[position])
                best[slots[entity], owners[at]] = max(best[slots[entity], owners[at]], weight)
                links[count], origins[count], strengths[count] = position, at, weight
                count += 1

    apart = np.empty(count, np.bool_)
    for at in range(count):
        entity, partner, strongest = net.links[links[at]]["entity"], 0, 0.0
        others = reached[entity] & ~named[passages[origins[at]]]
        for start in range(len(starts)):
            if others >> start & 1 and best[slots[entity], start] > strongest:
                partner, strongest = start, best[slots[entity], start]
        strengths[at], apart[at] = np.sqrt(strengths[at] * strongest), not beside[owners[origins[at]]] >> partner & 1
    return links[:count], strengths[:count], apart


@kernel
def join(
    net: Net,
    passages: Rows,
    searched: int,
    entities: Rows,
    confidences: Doubles,
    cues: Flags,
    cue: float,
    met: Rows,
    met_strengths: Doubles,
    met_apart: Flags,
) -> tuple[Array, Array, Array, Array]:
    """The fields of `Joined`."""
    firsts, most_holders = np.zeros(len(passages) + 1, np.int64), np.log(searched + 2)
    for at, passage in enumerate(passages):
        firsts[at + 1] = firsts[at] + net.link_starts[passage + 1] - net.link_starts[passage]
    links, promises, keys = np.zeros(firsts[-1], OWN_LINK), np.empty(firsts[-1]), np.empty(firsts[-1], np.int64)
    for owner, passage in enumerate(passages):
        mark_cued(net, passage, cues, promises, firsts[owner])
        for step, link in enumerate(net.links[net.link_starts[passage] : net.link_starts[passage + 1]]):
            own, entity = links[firsts[owner] + step], link["entity"]
            own["owner"], own["entity"], own["places"] = owner, entity, link["places"]
            own["about"], own["cued"] = link["kind"] == ABOUT, cue * promises[firsts[owner] + step]
            own["trust"], own["strength"] = np.sqrt(trust_of(net, link)), np.sqrt(strength_of(net, link))
            own["rarity"] = max(1 - net.standing[entity]["log_holders"] / most_holders, 0.0)
            # The question's own entities are no way on: they are counted as entries.
            own["exit"] = own["trust"] * (1 - confidence_of(entities, confidences, entity))
            promises[firsts[owner] + step], keys[firsts[owner] + step] = own["exit"] * exit_of(net, link), entity
    table = hashed(passages)
    for at, position in enumerate(met):
        owner = find(table, passages, wide(net.links[position]["passage"]))
        if owner >= 0:
            own = links[firsts[owner] + position - net.link_starts[passages[owner]]]
            own["meeting"] = max(own["meeting"], met_strengths[at])
            own["apart"] = max(own["apart"], met_strengths[at] * met_apart[at])
    if len(links) > _MAX_WAYS:
        for at in highest(promises, passages[:0], len(links))[_MAX_WAYS:]:
            promises[at] = 0.0

    # The links of one entity form a list, which begins at the first of them.
    table, following = hashed(keys), np.full(len(links), -1, np.int64)
    for at in range(len(links) - 1, -1, -1):
        first = find(table, keys, keys[at])
        if first != at:
            following[at], following[first] = following[first], at
    lists, starts, room, size = (table, keys, following), np.zeros(len(firsts), np.int64), 0, 16 * len(links) + 1
    while size > room:  # again, if they did not fit
        hops, room, size = np.empty(size, HOP), size, 0
        for at in range(len(entities)):
            size = _hop(net, links, lists, entities[at], ~at, confidences[at], hops, size)
        starts[0] = size
        for owner in range(len(passages)):
            for at in range(firsts[owner], firsts[owner + 1]):
                if promises[at]:
                    size = _hop(net, links, lists, keys[at], at, np.float64(links[at]["exit"]), hops, size)
            starts[owner + 1] = size
    return links, hops[: starts[0]], hops[:size], starts


@kernel
def exits_after(net: Net, entered: Rows, links: Rows) -> Array:
    found = np.empty(len(links))
    for at in range(len(links)):
        found[at] = exit_after(net, entered[at], net.links[links[at]])
    return found


@kernel
def uses(net: Net, entity: int) -> tuple[int, int, int]:
    """The number of its passages, of the facts of which it is the subject, and of its other facts."""
    holders = net.holders[net.holder_starts[entity] : net.holder_starts[entity + 1]]
    facts = net.statements[net.statement_starts[entity] : net.statement_starts[entity + 1]]
    passages = subject = other = 0
    if len(net.open_links):
        for position in holders:
            passages += net.open_links[position]
        for position in facts:
            if net.open_facts[position]:
                subject += net.facts[position]["subject"] == entity
                other += net.facts[position]["subject"] != entity
        return passages, subject, other
    other = len(facts)
    while subject < other:  # those of which it is the subject come first
        middle = (subject + other) // 2
        subject, other = (middle + 1, other) if net.facts[facts[middle]]["subject"] == entity else (subject, middle)
    return len(holders), subject, len(facts) - subject


@kernel
def leads(
    net: Net,
    results: Rows,
    leading: int,
    tallies: Annotated[Array, TALLY, 1],
    nameness: Doubles,
    least: float,
    allowed: Flags,
) -> Array:
    """The passages other than `results` that are about a name in the `leading` ones, each once."""
    size = 0
    for passage in results[:leading]:
        size += net.link_starts[passage + 1] - net.link_starts[passage]
    homes, slots, count = np.empty(len(results) + size, np.int64), np.empty(net.passages, np.int32), len(results)
    for at, passage in enumerate(results):
        homes[at], slots[passage] = passage, at
    for passage in results[:leading]:
        for link in net.links[net.link_starts[passage] : net.link_starts[passage + 1]]:
            home = tallies[link["entity"]]["home"]
            if (
                home >= 0
                and nameness[link["entity"]] >= least
                and allowed[home]
                and member(slots, homes, count, home) < 0
            ):
                homes[count], slots[home] = home, count
                count += 1
    return homes[len(results) : count]
