"""The walk's edges, and one round of pushing along them. Nodes are the passages' rows, then the entities' rows.

Where a kernel takes `entities`, `confidences` and `cues`, they are those of the question.
"""

import numpy as np

from graphsvc.kernels.common import (
    confidence_of,
    exit_of,
    holders_end,
    is_cued,
    is_open,
    mark_cued,
    position_in_set,
    reach,
    reach_of,
    strength_of,
)
from graphsvc.kernels.compiling import helper, kernel
from graphsvc.kernels.layouts import ABOUT, UNREACHED, Array, Doubles, Flags, Floats, Net, Rows, Slots


@helper
def _add_fact_edges(
    net: Net, entity: int, cues: Array, share: float, cue_weight: float, targets: Array, weights: Array, count: int
) -> int:
    """Add an edge to the other end of each of an entity's facts, after the `count` there are. Return the new count.

    Before cues are counted, these edges weigh at most `share` together. One to what is nowhere a name weighs 0.
    """
    first = count
    for position in net.statements[net.statement_starts[entity] : net.statement_starts[entity + 1]]:
        if is_open(net.open_facts, position):
            fact = net.facts[position]
            other = fact["object"] if fact["subject"] == entity else fact["subject"]
            is_name = net.standing[other]["derived"] > 0
            targets[count] = net.passages + other
            weights[count] = is_name * (1 + cue_weight * is_cued(fact, cues))
            count += 1
            if count - first == net.most_edges:
                break
    for edge in range(first, count):
        weights[edge] *= share / (count - first)
    return count


@kernel
def linked_passages(net: Net, entities: Rows, confidences: Doubles) -> tuple[Array, Array, Array]:
    """Return the passages that the entities or their synonyms lead to, and how strongly, as the fields of `Sparse`."""
    passages = np.empty(net.passages, np.int64)
    scores = np.empty(net.passages)
    slots = np.empty(net.passages, np.int32)
    count = 0
    for named, confidence in zip(entities, confidences):  # noqa: B905  (Numba's zip has no `strict`)
        for step in reach(net, named):
            entity, weight = reach_of(net, named, step)
            for position in net.holders[net.holder_starts[entity] : holders_end(net, entity, net.most_edges)]:
                if is_open(net.open_links, position):
                    link = net.links[position]
                    at = position_in_set(slots, passages, count, link["passage"])
                    if at < 0:
                        at = count
                        passages[at] = link["passage"]
                        scores[at] = 0.0
                        slots[link["passage"]] = at
                        count += 1
                    scores[at] = max(scores[at], confidence * np.sqrt(weight * strength_of(net, link)))
    return passages[:count], scores[:count], slots


@kernel
def ways_in(net: Net, nodes: Rows) -> tuple[Array, Array, Array]:
    """Return the passages that the entities among `nodes` lead to, how strongly, and where those of each node start."""
    room = 0
    for node in nodes:
        entity = node - net.passages
        if entity >= 0:
            room += min(net.holder_starts[entity + 1] - net.holder_starts[entity], net.most_edges)
    passages = np.empty(room, np.int64)
    strengths = np.empty(room)
    starts = np.zeros(len(nodes) + 1, np.int64)
    count = 0
    for at, node in enumerate(nodes):
        entity = node - net.passages
        if entity >= 0:
            for position in net.holders[net.holder_starts[entity] : net.holder_starts[entity + 1]]:
                if is_open(net.open_links, position):
                    link = net.links[position]
                    passages[count] = link["passage"]
                    strengths[count] = strength_of(net, link)
                    count += 1
                    if count - starts[at] == net.most_edges:
                        break
        starts[at + 1] = count
    return passages[:count], strengths[:count], starts


@kernel
def edges(
    net: Net,
    nodes: Rows,
    passages: Rows,
    strengths: Doubles,
    passage_starts: Rows,
    steering: Doubles,
    entities: Rows,
    confidences: Doubles,
    cues: Flags,
    backtrack: float,
    cued_link: float,
    fact_share: float,
    fact_cue: float,
) -> tuple[Array, Array, Array]:
    """Return the targets and the weights of the edges that leave `nodes`, and where those of each node start.

    `passages`, `strengths` and `passage_starts` are what `ways_in` gave for the nodes. `steering` is the log of a
    factor for each of those passages. search/graph/tuning.py explains the last four arguments.
    """
    room = len(passages)
    for node in nodes:
        entity = node - net.passages
        if entity < 0:
            room += net.link_starts[node + 1] - net.link_starts[node]
        else:
            room += min(net.statement_starts[entity + 1] - net.statement_starts[entity], net.most_edges)
            room += net.synonym_starts[entity + 1] - net.synonym_starts[entity]
    targets = np.empty(room, np.int64)
    weights = np.empty(room)
    starts = np.zeros(len(nodes) + 1, np.int64)
    count = 0
    for at, node in enumerate(nodes):
        entity = node - net.passages
        if entity < 0:
            # A passage leads to its entities. Their weights first hold the marks of those in a cued fact.
            mark_cued(net, node, cues, weights, count)
            for link in net.links[net.link_starts[node] : net.link_starts[node + 1]]:
                leads_back = link["kind"] == ABOUT or confidence_of(entities, confidences, link["entity"]) > 0.5
                cue_factor = 1 + cued_link * weights[count]
                targets[count] = net.passages + link["entity"]
                weights[count] = exit_of(net, link) * (backtrack if leads_back else 1.0) * cue_factor
                count += 1
        else:
            # An entity leads to its passages, which weigh 1 in all; to its synonyms; and along its facts.
            first = count
            total = 0.0
            for way in range(passage_starts[at], passage_starts[at + 1]):
                targets[count] = passages[way]
                weights[count] = strengths[way] * np.exp(steering[way])
                total += weights[count]
                count += 1
            for edge in range(first, count):
                weights[edge] /= max(total, 1e-12)
            for synonym in range(net.synonym_starts[entity], net.synonym_starts[entity + 1]):
                targets[count] = net.passages + net.synonyms[synonym]["entity"]
                weights[count] = net.synonym_weights[synonym]
                count += 1
            count = _add_fact_edges(net, entity, cues, fact_share, fact_cue, targets, weights, count)
        starts[at + 1] = count
    return targets[:count], weights[:count], starts


@kernel
def push(
    nodes: Rows,
    scores: Doubles,
    residuals: Doubles,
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
    """Push the residual of each node of `frontier` along its edges: one round of personalized PageRank.

    `nodes` are those reached so far, as a sparse set with `slots`. The seeds come first, and `restart` has their
    shares. `targets`, `weights` and `starts` are the frontier's edges. Returns the new `nodes`, `scores`, `residuals`
    and `parents`, and the next frontier: the nodes whose residual exceeds `threshold` times their cost.
    """
    known = count = len(nodes)
    room = known + len(targets)
    new_nodes = np.empty(room, np.int64)
    new_scores = np.zeros(room)
    new_residuals = np.zeros(room)
    new_parents = np.empty(room, np.int64)
    for at in range(known):
        new_nodes[at] = nodes[at]
        new_scores[at] = scores[at]
        new_residuals[at] = residuals[at]
        new_parents[at] = parents[at]
    for node in frontier:
        new_residuals[slots[node]] = 0.0

    greatest_inflow = np.zeros(room)
    stranded = 0.0  # the mass at nodes with no way out, which restarts
    for source, node in enumerate(frontier):
        mass = residuals[slots[node]]
        new_scores[slots[node]] += (1 - damping) * mass
        total = 0.0
        for edge in range(starts[source], starts[source + 1]):
            total += weights[edge]
        if not total:
            stranded += mass
            continue
        for edge in range(starts[source], starts[source + 1]):
            flow = weights[edge] * (damping * mass / total)
            if flow > 0:
                at = position_in_set(slots, new_nodes, count, targets[edge])
                if at < 0:
                    at = count
                    new_nodes[at] = targets[edge]
                    new_parents[at] = UNREACHED
                    slots[targets[edge]] = at
                    count += 1
                new_residuals[at] += flow
                if at >= known and flow >= greatest_inflow[at]:
                    greatest_inflow[at] = flow
                    new_parents[at] = node
    for seed in range(len(restart)):
        new_residuals[seed] += damping * stranded * restart[seed]

    next_frontier = np.empty(count, np.int64)
    size = 0
    for at in range(count):
        # A cost is at least 1, so the first test spares most nodes the lookup.
        if new_residuals[at] > threshold and new_residuals[at] > threshold * costs[new_nodes[at]]:
            next_frontier[size] = new_nodes[at]
            size += 1
    return new_nodes[:count], new_scores[:count], new_residuals[:count], new_parents[:count], next_frontier[:size]
