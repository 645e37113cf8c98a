"""Where short walks from two things that the question names meet. Those things are the *starts*.

A set of starts is one byte, so there can be no more than eight.
"""

import numpy as np

from graphsvc.kernels.common import (
    exit_after,
    find,
    hashed,
    holders_end,
    is_open,
    places_of,
    position_in_set,
    reach,
    reach_of,
)
from graphsvc.kernels.compiling import kernel
from graphsvc.kernels.layouts import HEAD, Array, Doubles, Net, Rows

_UNLINKED = 0.8  # the weight of a passage that has the words of a start, and no link to it


@kernel
def passages_of_start(
    net: Net, entity: int, confidence: float, written: Rows, written_places: Rows, most: int
) -> tuple[Array, Array, Array]:
    """Return the passages that name a start, how surely each does, and at which places.

    First come up to `most` that link to the entity, and as many for each synonym. Then come those that have its words
    and no link to the entity itself, which `written` and `written_places` give. So a passage may come several times.
    """
    room = len(written)
    for step in reach(net, entity):
        other, _ = reach_of(net, entity, step)
        room += min(net.holder_starts[other + 1] - net.holder_starts[other], most)
    passages = np.empty(room, np.int64)
    weights = np.empty(room)
    places = np.empty(room, np.int64)
    count = 0

    written_table = hashed(written)
    is_linked = np.zeros(len(written) + 1, np.bool_)  # the last flag takes the -1 of a passage that is not written
    for step in reach(net, entity):
        other, weight = reach_of(net, entity, step)
        for position in net.holders[net.holder_starts[other] : holders_end(net, other, most)]:
            if is_open(net.open_links, position) and weight:
                link = net.links[position]
                passages[count] = link["passage"]
                weights[count] = confidence * weight
                places[count] = places_of(link)
                if other == entity and places[count]:
                    is_linked[find(written_table, written, passages[count])] = True
                count += 1
    for at in range(len(written)):
        if not is_linked[at]:
            passages[count] = written[at]
            weights[count] = confidence * _UNLINKED
            places[count] = written_places[at] & ~HEAD
            count += 1
    return passages[:count], weights[:count], places[:count]


@kernel
def find_meetings(
    net: Net, starts: Rows, barred: Rows, passages: Rows, weights: Doubles, places: Rows, start_of: Rows
) -> tuple[Array, Array, Array]:
    """Return the links that lead from one start's passage to an entity which another start reaches by another passage.

    With them come their strengths, and whether the two starts are apart: named together by no passage.
    `passages`, `weights` and `places` are what `passages_of_start` gave for all starts, and `start_of` says for which.
    No meeting is at a `barred` entity, at a start or at a start's synonym.
    """
    # Sets of starts, as bits: those that each passage names, and those that reach each entity in two steps.
    named_in = np.zeros(net.passages, np.uint8)
    reached_by = np.zeros(len(net.present), np.uint8)
    room = 0
    for at, passage in enumerate(passages):
        named_in[passage] |= 1 << start_of[at]
        for link in net.links[net.link_starts[passage] : net.link_starts[passage + 1]]:
            reached_by[link["entity"]] |= 1 << start_of[at]
            room += 1
    for entity in barred:
        reached_by[entity] = 0
    for entity in starts:
        for step in reach(net, entity):
            other, _ = reach_of(net, entity, step)
            reached_by[other] = 0

    links = np.empty(room, np.int64)
    origins = np.empty(room, np.int64)  # positions in `passages`
    strengths = np.empty(room)
    count = 0
    # The entities at which starts meet, as a sparse set; and the strongest way to each from each start.
    met = np.empty(room, np.int64)
    slots = np.empty(len(reached_by), np.int32)
    met_count = 0
    strongest = np.empty((room, len(starts)))
    named_beside = np.zeros(len(starts), np.int64)  # for each start, the set of those that share a passage with it
    for at, passage in enumerate(passages):
        start = start_of[at]
        named_beside[start] |= named_in[passage]
        for position in range(net.link_starts[passage], net.link_starts[passage + 1]):
            entity = net.links[position]["entity"]
            if reached_by[entity] & ~named_in[passage]:
                if position_in_set(slots, met, met_count, entity) < 0:
                    met[met_count] = entity
                    slots[entity] = met_count
                    for other in range(len(starts)):
                        strongest[met_count, other] = 0.0
                    met_count += 1
                strength = weights[at] * exit_after(net, places[at], net.links[position])
                strongest[slots[entity], start] = max(strongest[slots[entity], start], strength)
                links[count] = position
                origins[count] = at
                strengths[count] = strength
                count += 1

    # A meeting's strength is the geometric mean of this way's and the strongest other start's.
    are_apart = np.empty(count, np.bool_)
    for at in range(count):
        entity = net.links[links[at]]["entity"]
        others = reached_by[entity] & ~named_in[passages[origins[at]]]
        partner = 0
        partner_strength = 0.0
        for other in range(len(starts)):
            if others >> other & 1 and strongest[slots[entity], other] > partner_strength:
                partner = other
                partner_strength = strongest[slots[entity], other]
        strengths[at] = np.sqrt(strengths[at] * partner_strength)
        are_apart[at] = not named_beside[start_of[origins[at]]] >> partner & 1
    return links[:count], strengths[:count], are_apart


@kernel
def exits_after(net: Net, entered: Rows, links: Rows) -> Array:
    """Return `exit_after` for each of the positions `links`, with the places by which its passage was `entered`."""
    weights = np.empty(len(links))
    for at in range(len(links)):
        weights[at] = exit_after(net, entered[at], net.links[links[at]])
    return weights
