"""The nodes that explain a hit, and the edges between them. Nodes are numbered as in the walk."""

import numpy as np

from graphsvc.kernels.common import is_cued, is_open, link_between
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import (
    ABOUT,
    BY_REFERENCE,
    BY_SYNONYM,
    CITED,
    Array,
    Doubles,
    Flags,
    Hops,
    Net,
    OwnLinks,
    Rows,
    wide,
)

_ENTRY = 0.66  # the weight of a link from the question, beside one from an earlier passage
_NONE = -1


@helper
def _step_to(
    at: int,
    chain: Array,
    steps: Array,
    turns: int,
    entities: Array,
    links: Array,
    entries: Array,
    hops: Array,
    hop_starts: Array,
) -> tuple[float, tuple[int, int, int]]:
    """An entity of the question counts as far as it leads more strongly to this member than to those before."""
    best, after, left, entered = 0.0, _NONE, _NONE, _NONE
    for entry in entries:
        link, spent = links[entry["enters"]], 0.0
        if link["owner"] != chain[at]:
            continue
        for other in entries:
            for earlier in range(len(chain) if other["leaves"] == entry["leaves"] else 0):
                if steps[earlier, 0] != _NONE and links[other["enters"]]["owner"] == chain[earlier]:
                    spent = max(spent, other["strength"])
        strength = _ENTRY * max(entry["strength"] - spent, 1e-3 * entry["strength"])
        if strength > best or (strength == best and link["entity"] < entered):
            best, left, entered = strength, entities[entry["leaves"]], link["entity"]
    for turn in range(turns):
        earlier = 0
        while steps[earlier, 0] != turn:
            earlier += 1
        for hop in hops[hop_starts[chain[earlier]] : hop_starts[chain[earlier] + 1]]:
            leaves, link = links[hop["leaves"]], links[hop["enters"]]
            strength = hop["strength"] * (1 + 0.2 * leaves["cued"]) + leaves["meeting"] / 2
            is_better = strength > best or (strength == best and after == earlier and link["entity"] < entered)
            if link["owner"] == chain[at] and is_better:
                best, after, left, entered = strength, earlier, leaves["entity"], link["entity"]
    return best, (after, left, entered)


@helper
def _merit(net: Net, position: int, entity: int, nodes: Array, cues: Array) -> int:
    fact, on_path = net.facts[position], 0
    if entity not in (fact["subject"], fact["object"]) or not is_open(net.open_facts, position):
        return _NONE
    for node in nodes:
        on_path |= (node - net.passages == fact["subject"]) + 2 * (node - net.passages == fact["object"])
    are_names = net.standing[fact["subject"]]["derived"] > 0 and net.standing[fact["object"]]["derived"] > 0
    strength: int = wide(4 * (on_path == 3) + 2 * is_cued(fact, cues) + are_names)
    return strength


@kernel
def nodes_to(
    candidate: int,
    chain: Rows,
    passages: Rows,
    opening: Doubles,
    entities: Rows,
    links: OwnLinks,
    entries: Hops,
    hops: Hops,
    hop_starts: Rows,
    first_entity: int,
) -> Array:
    """From the member of `chain` that matches the question best, each time along the strongest link."""
    # By member: its turn, the member that it follows, and the entities by which it is left and entered.
    steps, turn, last = np.full((len(chain), 4), _NONE, np.int64), 0, _NONE
    while last == _NONE or chain[last] != candidate:
        best, last, step = -1.0, _NONE, (_NONE, _NONE, _NONE)
        for at in range(len(chain)):
            if chain[at] != _NONE and steps[at, 0] == _NONE:
                strength, own = _step_to(at, chain, steps, turn, entities, links, entries, hops, hop_starts)
                strength *= turn > 0
                if strength > best or (strength == best and opening[chain[at]] > opening[chain[last]]):
                    best, last, step = strength, at, own
        steps[last, 0], steps[last, 1], steps[last, 2], steps[last, 3] = turn, step[0], step[1], step[2]
        turn += 1
    nodes, first = np.empty(3 * len(chain), np.int64), 3 * len(chain)
    while last != _NONE:
        first -= 1
        nodes[first] = passages[chain[last]]
        for end in (3, 2):
            if steps[last, end] != _NONE and first_entity + steps[last, end] != nodes[first]:
                first -= 1
                nodes[first] = first_entity + steps[last, end]
        last = steps[last, 1]
    return nodes[first:]


@kernel
def edges(net: Net, nodes: Rows, cues: Flags) -> Array:
    """For each node after the first: the kind of the edge to it, and the fact to show in its place, or -1.

    Of several facts, it is one between two entities of the path; else one that is asked for; else one of names.
    """
    first_entity, found = net.passages, np.full((len(nodes) - 1, 2), _NONE, np.int64)
    for at in range(len(found)):
        low, high = min(nodes[at], nodes[at + 1]), max(nodes[at], nodes[at + 1]) - first_entity
        merit = _NONE
        if high < 0:
            found[at, 0] = BY_REFERENCE
        elif low < first_entity:
            found[at, 0] = kind = net.links[link_between(net, low, high)]["kind"]
            for position in range(net.fact_starts[low], net.fact_starts[low + (kind not in (ABOUT, CITED))]):
                if _merit(net, position, high, nodes, cues) > merit:
                    merit, found[at, 1] = _merit(net, position, high, nodes, cues), position
        else:
            found[at, 0], one, other = BY_SYNONYM, nodes[at] - first_entity, nodes[at + 1] - first_entity
            is_synonym, starts = False, net.statement_starts
            for step in range(net.synonym_starts[one], net.synonym_starts[one + 1]):
                is_synonym |= net.synonyms[step]["entity"] == other and net.synonym_weights[step] > 0
            if starts[other + 1] - starts[other] < starts[one + 1] - starts[one]:
                one, other = other, one
            for position in net.statements[starts[one] : starts[one + (not is_synonym)]]:
                own = _merit(net, wide(position), other, nodes, cues)
                if own > merit or (own == merit and position < found[at, 1]):
                    merit, found[at, 1] = own, position
    return found
