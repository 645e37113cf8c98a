"""The nodes that explain a hit, and the edges between them. Nodes are the passages' rows, then the entities' rows."""

import numpy as np

from graphsvc.kernels.common import is_cued, is_open, link_between
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import (
    ABOUT,
    BY_REFERENCE,
    BY_SYNONYM,
    CITED,
    Array,
    CandidateLinks,
    Doubles,
    Flags,
    Hops,
    Net,
    Rows,
    wide,
)

_ENTRY_WEIGHT = 0.66  # of a link from the question, beside one from an earlier passage
_NONE = -1
# How a member of a chain is reached: in which turn, from which member, and by leaving and entering which entities.
_STEP = np.dtype([("turn", "i8"), ("follows", "i8"), ("left", "i8"), ("entered", "i8")])


@helper
def _best_entry(
    member: int, chain: Array, steps: Array, entities: Array, links: Array, entries: Array
) -> tuple[float, int, int]:
    """Return the strongest way from the question to a member: its strength, and the entities left and entered.

    An entity of the question counts only as far as it leads more strongly here than to the members already reached.
    """
    best = 0.0
    left = entered = _NONE
    for entry in entries:
        link = links[entry["enters"]]
        if link["candidate"] != chain[member]:
            continue
        spent = 0.0
        for other in entries:
            if other["leaves"] == entry["leaves"]:
                for earlier in range(len(chain)):
                    if steps[earlier]["turn"] != _NONE and links[other["enters"]]["candidate"] == chain[earlier]:
                        spent = max(spent, other["strength"])
        strength = _ENTRY_WEIGHT * max(entry["strength"] - spent, 1e-3 * entry["strength"])
        if strength > best or (strength == best and link["entity"] < entered):
            best = strength
            left = entities[entry["leaves"]]
            entered = link["entity"]
    return best, left, entered


@helper
def _best_way(
    member: int,
    chain: Array,
    steps: Array,
    turns: int,
    entities: Array,
    links: Array,
    entries: Array,
    hops: Array,
    hop_starts: Array,
) -> tuple[float, tuple[int, int, int]]:
    """Return the strongest way to a member, from the question or from one of those reached in the first `turns`.

    The way is the member that it follows, and the entities left and entered. Each is -1 if there is none.
    """
    best, left, entered = _best_entry(member, chain, steps, entities, links, entries)
    follows = _NONE
    for turn in range(turns):
        earlier = 0
        while steps[earlier]["turn"] != turn:
            earlier += 1
        for hop in hops[hop_starts[chain[earlier]] : hop_starts[chain[earlier] + 1]]:
            leaves = links[hop["leaves"]]
            enters = links[hop["enters"]]
            strength = hop["strength"] * (1 + 0.2 * leaves["cued"]) + leaves["meeting"] / 2
            wins_tie = strength == best and follows == earlier and enters["entity"] < entered
            if enters["candidate"] == chain[member] and (strength > best or wins_tie):
                best = strength
                follows = earlier
                left = leaves["entity"]
                entered = enters["entity"]
    return best, (follows, left, entered)


@helper
def _merit(net: Net, position: int, entity: int, nodes: Array, cues: Array) -> int:
    """Return how well the fact at `position` would explain a step to `entity` on the path `nodes`, or -1 if it cannot.

    Best is a fact between two entities of the path; then one whose predicate is asked for; then one between names.
    """
    fact = net.facts[position]
    if entity not in (fact["subject"], fact["object"]) or not is_open(net.open_facts, position):
        return _NONE
    has_subject = has_object = False
    for node in nodes:
        has_subject |= node - net.passages == fact["subject"]
        has_object |= node - net.passages == fact["object"]
    are_names = net.standing[fact["subject"]]["derived"] > 0 and net.standing[fact["object"]]["derived"] > 0
    merit: int = wide(4 * (has_subject and has_object) + 2 * is_cued(fact, cues) + are_names)
    return merit


@helper
def _link_edge(net: Net, passage: int, entity: int, nodes: Array, cues: Array) -> tuple[int, int]:
    """Return the kind of the link between a passage and an entity, and the best fact to show in its place, or -1."""
    kind = wide(net.links[link_between(net, passage, entity)]["kind"])
    best_merit = best_fact = _NONE
    if kind not in (ABOUT, CITED):
        for position in range(net.fact_starts[passage], net.fact_starts[passage + 1]):
            merit = _merit(net, position, entity, nodes, cues)
            if merit > best_merit:
                best_merit = merit
                best_fact = position
    return kind, best_fact


@helper
def _fact_between(net: Net, entity: int, other: int, nodes: Array, cues: Array) -> int:
    """Return the position of the best fact that joins two entities, or -1 if they are synonyms."""
    for step in range(net.synonym_starts[entity], net.synonym_starts[entity + 1]):
        if net.synonyms[step]["entity"] == other and net.synonym_weights[step] > 0:
            return _NONE
    starts = net.statement_starts
    if starts[other + 1] - starts[other] < starts[entity + 1] - starts[entity]:  # look through the shorter list
        entity, other = other, entity
    best_merit = best_fact = _NONE
    for position in net.statements[starts[entity] : starts[entity + 1]]:
        merit = _merit(net, wide(position), other, nodes, cues)
        if merit > best_merit or (merit == best_merit and position < best_fact):
            best_merit = merit
            best_fact = position
    return best_fact


@kernel
def nodes_to(
    candidate: int,
    chain: Rows,
    passages: Rows,
    openings: Doubles,
    entities: Rows,
    links: CandidateLinks,
    entries: Hops,
    hops: Hops,
    hop_starts: Rows,
    first_entity: int,
) -> Array:
    """Return the nodes on the way from the question to a candidate, through the members of its `chain`.

    The member that matches the question best is reached first. In each later turn, the member with the strongest way
    into it is, until that is the candidate. `passages` and `openings` are by candidate; `entities` are the question's.
    """
    steps = np.empty(len(chain), _STEP)
    for step in steps:
        step["turn"] = _NONE
    turn = 0
    reached = _NONE
    while reached == _NONE or chain[reached] != candidate:
        best = -1.0
        best_way = (_NONE, _NONE, _NONE)
        reached = _NONE
        for member in range(len(chain)):
            if chain[member] != _NONE and steps[member]["turn"] == _NONE:
                strength, way = _best_way(member, chain, steps, turn, entities, links, entries, hops, hop_starts)
                if turn == 0:
                    strength = 0.0
                if strength > best or (strength == best and openings[chain[member]] > openings[chain[reached]]):
                    best = strength
                    best_way = way
                    reached = member
        step = steps[reached]
        step["turn"] = turn
        step["follows"], step["left"], step["entered"] = best_way
        turn += 1

    # Follow the steps back from the candidate, filling the path from its end.
    nodes = np.empty(3 * len(chain), np.int64)
    first = len(nodes)
    while reached != _NONE:
        step = steps[reached]
        first -= 1
        nodes[first] = passages[chain[reached]]
        for entity in (step["entered"], step["left"]):
            if entity != _NONE and first_entity + entity != nodes[first]:
                first -= 1
                nodes[first] = first_entity + entity
        reached = step["follows"]
    return nodes[first:]


@kernel
def edges(net: Net, nodes: Rows, cues: Flags) -> Array:
    """Return a row for each node of a path after the first: the kind of the edge to it, and a fact to show, or -1."""
    found = np.empty((len(nodes) - 1, 2), np.int64)
    for at in range(len(found)):
        lower = min(nodes[at], nodes[at + 1])
        higher = max(nodes[at], nodes[at + 1])
        if higher < net.passages:
            kind = BY_REFERENCE
            fact = _NONE
        elif lower < net.passages:
            kind, fact = _link_edge(net, lower, higher - net.passages, nodes, cues)
        else:
            kind = BY_SYNONYM
            fact = _fact_between(net, nodes[at] - net.passages, nodes[at + 1] - net.passages, nodes, cues)
        found[at, 0] = kind
        found[at, 1] = fact
    return found
