"""The walk's edges, and one round of pushing along them. Nodes are the passages' rows, then the entities' rows."""

import numpy as np

from graphsvc.kernels.common import (
    confidence_of,
    exit_of,
    holders_end,
    is_cued,
    is_open,
    mark_cued,
    member,
    reach,
    reach_of,
    strength_of,
)
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import ABOUT, UNREACHED, Array, Doubles, Flags, Floats, Net, Rows, Slots


@helper
def _along_facts(
    net: Net, entity: int, cues: Array, share: float, cue: float, targets: Array, weights: Array, size: int
) -> int:
    """Either way along a fact, to an entity that is a name somewhere."""
    first = size
    for position in net.statements[net.statement_starts[entity] : net.statement_starts[entity + 1]]:
        if is_open(net.open_facts, position):
            fact = net.facts[position]
            other = fact["object"] if fact["subject"] == entity else fact["subject"]
            targets[size] = net.passages + other
            weights[size] = (net.standing[other]["derived"] > 0) * (1 + cue * is_cued(fact, cues))
            size += 1
            if size - first == net.most:
                break
    for at in range(first, size):
        weights[at] *= share / (size - first)
    return size


@kernel
def linked_passages(net: Net, entities: Rows, confidences: Doubles) -> tuple[Array, Array, Array]:
    """Those that the entities or their synonyms lead to, how strongly, and their slots."""
    size = net.passages
    rows, scores, slots, count = np.empty(size, np.int64), np.empty(size), np.empty(size, np.int32), 0
    for origin in range(len(entities)):
        for step in reach(net, entities[origin]):
            entity, weight = reach_of(net, entities[origin], step)
            for position in net.holders[net.holder_starts[entity] : holders_end(net, entity, net.most)]:
                if is_open(net.open_links, position):
                    passage = net.links[position]["passage"]
                    at = member(slots, rows, count, passage)
                    if at < 0:
                        at, rows[count], scores[count], slots[passage] = count, passage, 0.0, count
                        count += 1
                    strength = confidences[origin] * np.sqrt(weight * strength_of(net, net.links[position]))
                    scores[at] = max(scores[at], strength)
    return rows[:count], scores[:count], slots


@kernel
def ways_in(net: Net, nodes: Rows) -> tuple[Array, Array, Array]:
    """The passages that the entities among `nodes` lead to, how strongly, and where those of each node start."""
    first_entity, size = net.passages, 0
    for node in nodes:
        if node >= first_entity:
            size += min(net.holder_starts[node - first_entity + 1] - net.holder_starts[node - first_entity], net.most)
    passages, strengths, starts = np.empty(size, np.int64), np.empty(size), np.zeros(len(nodes) + 1, np.int64)
    size = 0
    for at, node in enumerate(nodes):
        entity = node - first_entity
        if entity >= 0:
            for position in net.holders[net.holder_starts[entity] : net.holder_starts[entity + 1]]:
                if is_open(net.open_links, position):
                    link = net.links[position]
                    passages[size], strengths[size] = link["passage"], strength_of(net, link)
                    size += 1
                    if size - starts[at] == net.most:
                        break
        starts[at + 1] = size
    return passages[:size], strengths[:size], starts


@kernel
def edges(
    net: Net,
    nodes: Rows,
    passages: Rows,
    strengths: Doubles,
    starts: Rows,
    steering: Doubles,
    entities: Rows,
    confidences: Doubles,
    cues: Flags,
    backtrack: float,
    cued_link: float,
    fact_share: float,
    fact_cue: float,
) -> tuple[Array, Array, Array]:
    """The targets and weights of the edges of `nodes`, and where those of each start.

    The three after `nodes` are what `ways_in` gave, and `steering` is the log of a factor for each of those passages.
    """
    first_entity, size = net.passages, len(passages)
    for node in nodes:
        entity = node - first_entity
        if entity < 0:
            size += net.link_starts[node + 1] - net.link_starts[node]
        else:
            size += min(net.statement_starts[entity + 1] - net.statement_starts[entity], net.most)
            size += net.synonym_starts[entity + 1] - net.synonym_starts[entity]
    targets, weights, bounds = np.empty(size, np.int64), np.empty(size), np.zeros(len(nodes) + 1, np.int64)
    size = 0
    for at, node in enumerate(nodes):
        entity = node - first_entity
        if entity < 0:
            mark_cued(net, node, cues, weights, size)
            for link in net.links[net.link_starts[node] : net.link_starts[node + 1]]:
                is_back = link["kind"] == ABOUT or confidence_of(entities, confidences, link["entity"]) > 0.5
                weight = exit_of(net, link) * (backtrack if is_back else 1.0) * (1 + cued_link * weights[size])
                targets[size], weights[size] = first_entity + link["entity"], weight
                size += 1
        else:
            first, total = size, 0.0
            for own in range(starts[at], starts[at + 1]):
                targets[size], weights[size] = passages[own], strengths[own] * np.exp(steering[own])
                total += weights[size]
                size += 1
            for own in range(first, size):  # an entity's passages weigh 1 in all
                weights[own] /= max(total, 1e-12)
            for own in range(net.synonym_starts[entity], net.synonym_starts[entity + 1]):
                targets[size], weights[size] = first_entity + net.synonyms[own]["entity"], net.synonym_weights[own]
                size += 1
            size = _along_facts(net, entity, cues, fact_share, fact_cue, targets, weights, size)
        bounds[at + 1] = size
    return targets[:size], weights[:size], bounds


@kernel
def push(
    nodes: Rows,
    scores: Doubles,
    residual: Doubles,
    parents: Rows,
    slots: Slots,
    frontier: Rows,
    targets: Rows,
    weights: Doubles,
    starts: Rows,
    restart: Doubles,
    damping: float,
    costs: Floats,
    threshold: float,
) -> tuple[Array, Array, Array, Array, Array]:
    """The first four after `frontier` has been pushed along its edges, and the next frontier. The seeds come first."""
    known = count = len(nodes)
    size = known + len(targets)
    rows, kept, waiting, senders = np.empty(size, np.int64), np.zeros(size), np.zeros(size), np.empty(size, np.int64)
    for at in range(known):
        rows[at], kept[at], waiting[at], senders[at] = nodes[at], scores[at], residual[at], parents[at]
    for node in frontier:
        waiting[slots[node]] = 0.0
    most, stranded = np.zeros(size), 0.0
    for source, node in enumerate(frontier):
        mass, total = residual[slots[node]], 0.0
        kept[slots[node]] += (1 - damping) * mass
        for edge in range(starts[source], starts[source + 1]):
            total += weights[edge]
        stranded += mass * (total == 0)
        for edge in range(starts[source], starts[source + 1] if total else 0):
            flow = weights[edge] * (damping * mass / total)
            if flow > 0:
                at = member(slots, rows, count, targets[edge])
                if at < 0:
                    at, rows[count], senders[count], slots[targets[edge]] = count, targets[edge], UNREACHED, count
                    count += 1
                waiting[at] += flow
                if at >= known and flow >= most[at]:
                    most[at], senders[at] = flow, node
    for at in range(len(restart)):
        waiting[at] += damping * stranded * restart[at]
    later, size = np.empty(count, np.int64), 0
    for at in range(count):
        later[size] = rows[at]
        size += waiting[at] > threshold and waiting[at] > threshold * costs[rows[at]]
    return rows[:count], kept[:count], waiting[:count], senders[:count], later[:size]
