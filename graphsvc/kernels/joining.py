"""The links of the candidates and the hops that join them; and the counts of links that the router asks for."""

import numpy as np

from graphsvc.kernels.common import (
    confidence_of,
    exit_of,
    find,
    hashed,
    highest,
    mark_cued,
    position_in_set,
    reach,
    reach_of,
    strength_of,
    trust_of,
)
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import ABOUT, CANDIDATE_LINK, HOP, Array, Doubles, Flags, Net, Rows, Tallies, wide

_MOST_WAYS = 4000  # links that hops may leave by. Only passages that are whole documents have so many
_FROM_QUESTION = -1  # in place of the candidate that a hop leaves


@helper
def _add_hops(
    net: Net,
    links: Array,
    by_entity: tuple[Array, Array, Array],
    entity: int,
    candidate: int,
    leaves: int,
    offer: float,
    hops: Array,
    count: int,
) -> int:
    """Add a hop from `entity` into each link that another candidate has to it or to a synonym. Return the new count.

    `candidate` is the one that is left, `leaves` the hop's field of that name, and `offer` the strength of the way to
    the entity. Hops that do not fit into `hops` are only counted. `by_entity` holds a linked list of each entity's
    links.
    """
    table, link_entities, following = by_entity
    for step in reach(net, entity):
        other, synonym_weight = reach_of(net, entity, step)
        weight = np.sqrt(synonym_weight)
        at = wide(find(table, link_entities, other))
        while at >= 0 and weight:
            if links[at]["strength"] and links[at]["candidate"] != candidate:
                if count < len(hops):
                    hop = hops[count]
                    hop["leaves"] = leaves
                    hop["enters"] = at
                    hop["weight"] = weight
                    hop["strength"] = offer * weight * links[at]["strength"]
                count += 1
            at = following[at]
    return count


@kernel
def join(
    net: Net,
    passages: Rows,
    searched: int,
    entities: Rows,
    confidences: Doubles,
    cues: Flags,
    cue_weight: float,
    meetings: Rows,
    meeting_strengths: Doubles,
    meetings_apart: Flags,
) -> tuple[Array, Array, Array, Array]:
    """Return the links of the candidate `passages`; the hops from the question; all hops; and their starts by
    candidate.

    `searched` is the number of the passages that may be searched. `entities`, `confidences` and `cues` are the
    question's. The last three arguments are what `find_meetings` gave.
    """
    link_starts = np.zeros(len(passages) + 1, np.int64)
    for candidate, passage in enumerate(passages):
        link_starts[candidate + 1] = link_starts[candidate] + net.link_starts[passage + 1] - net.link_starts[passage]
    links = np.zeros(link_starts[-1], CANDIDATE_LINK)
    link_entities = np.empty(len(links), np.int64)
    are_cued = np.empty(len(links))
    promises = np.empty(len(links))  # the worth of leaving by each link
    log_searched = np.log(searched + 2)
    for candidate, passage in enumerate(passages):
        mark_cued(net, passage, cues, are_cued, link_starts[candidate])
        for offset, stored in enumerate(net.links[net.link_starts[passage] : net.link_starts[passage + 1]]):
            at = link_starts[candidate] + offset
            entity = stored["entity"]
            link = links[at]
            link["candidate"] = candidate
            link["entity"] = entity
            link["places"] = stored["places"]
            link["about"] = stored["kind"] == ABOUT
            link["cued"] = cue_weight * are_cued[at]
            link["trust"] = np.sqrt(trust_of(net, stored))
            link["strength"] = np.sqrt(strength_of(net, stored))
            link["rarity"] = max(1 - net.standing[entity]["log_holders"] / log_searched, 0.0)
            # The question's own entities are no way on: they are counted as entries.
            link["exit"] = link["trust"] * (1 - confidence_of(entities, confidences, entity))
            link_entities[at] = entity
            promises[at] = link["exit"] * exit_of(net, stored)
    if len(links) > _MOST_WAYS:
        for at in highest(promises, passages[:0], len(links))[_MOST_WAYS:]:
            promises[at] = 0.0

    candidates = hashed(passages)
    for meeting, position in enumerate(meetings):
        candidate = find(candidates, passages, wide(net.links[position]["passage"]))
        if candidate >= 0:
            link = links[link_starts[candidate] + position - net.link_starts[passages[candidate]]]
            link["meeting"] = max(link["meeting"], meeting_strengths[meeting])
            link["apart"] = max(link["apart"], meeting_strengths[meeting] * meetings_apart[meeting])

    # The links of one entity form a linked list, which begins at the first of them.
    table = hashed(link_entities)
    following = np.full(len(links), -1, np.int64)
    for at in range(len(links) - 1, -1, -1):
        first = find(table, link_entities, link_entities[at])
        if first != at:
            following[at] = following[first]
            following[first] = at
    by_entity = (table, link_entities, following)

    hop_starts = np.zeros(len(link_starts), np.int64)
    room = 16 * len(links) + 1
    while True:
        hops = np.empty(room, HOP)
        count = 0
        for at in range(len(entities)):
            count = _add_hops(
                net, links, by_entity, entities[at], wide(_FROM_QUESTION), at, confidences[at], hops, count
            )
        hop_starts[0] = count
        for candidate in range(len(passages)):
            for at in range(link_starts[candidate], link_starts[candidate + 1]):
                if promises[at]:
                    offer = np.float64(links[at]["exit"])
                    count = _add_hops(net, links, by_entity, link_entities[at], candidate, at, offer, hops, count)
            hop_starts[candidate + 1] = count
        if count <= room:
            return links, hops[: hop_starts[0]], hops[:count], hop_starts
        room = count  # they did not fit, so they are made again


@kernel
def uses(net: Net, entity: int) -> tuple[int, int, int]:
    """Count an entity's passages, the facts of which it is the subject, and its other facts."""
    holders = net.holders[net.holder_starts[entity] : net.holder_starts[entity + 1]]
    facts = net.statements[net.statement_starts[entity] : net.statement_starts[entity + 1]]
    if len(net.open_links):
        passages = as_subject = as_object = 0
        for position in holders:
            passages += net.open_links[position]
        for position in facts:
            if net.open_facts[position]:
                as_subject += net.facts[position]["subject"] == entity
                as_object += net.facts[position]["subject"] != entity
        return passages, as_subject, as_object
    # The facts of which it is the subject come first, so bisection finds their number.
    low = 0
    high = len(facts)
    while low < high:
        middle = (low + high) // 2
        if net.facts[facts[middle]]["subject"] == entity:
            low = middle + 1
        else:
            high = middle
    return len(holders), low, len(facts) - low


@kernel
def leads(
    net: Net, results: Rows, leading: int, tallies: Tallies, nameness: Doubles, least_nameness: float, allowed: Flags
) -> Array:
    """Return the passages other than `results` that are about a name in the first `leading` results, each once."""
    room = len(results)
    for passage in results[:leading]:
        room += net.link_starts[passage + 1] - net.link_starts[passage]
    # A sparse set that begins with the results, so that these are not added.
    passages = np.empty(room, np.int64)
    slots = np.empty(net.passages, np.int32)
    count = len(results)
    for at, passage in enumerate(results):
        passages[at] = passage
        slots[passage] = at
    for passage in results[:leading]:
        for link in net.links[net.link_starts[passage] : net.link_starts[passage + 1]]:
            home = tallies[link["entity"]]["home"]
            is_lead = home >= 0 and nameness[link["entity"]] >= least_nameness and allowed[home]
            if is_lead and position_in_set(slots, passages, count, home) < 0:
                passages[count] = home
                slots[home] = count
                count += 1
    return passages[len(results) : count]
