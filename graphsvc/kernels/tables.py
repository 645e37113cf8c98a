"""Passes over all of a snapshot's links and entities, for a new revision or a new filter."""

from typing import Annotated

import numpy as np

from graphsvc.kernels.compiling import kernel
from graphsvc.kernels.layouts import (
    ABOUT,
    CUES,
    DERIVED,
    FACT,
    NAME,
    PHRASE,
    STANDING,
    TALLY,
    VALUE,
    Array,
    Doubles,
    Flags,
    Floats,
    Ints,
    Links,
    Rows,
    Synonyms,
    Tallies,
)


@kernel
def tally(tallies: Annotated[Array, TALLY, 1, "written"], links: Links, change: int) -> None:
    """Count `links` into their entities' tallies. A `change` of -1 counts them out, and leaves `home` as it is."""
    for link in links:
        counts = tallies[link["entity"]]
        kind = link["kind"]
        counts["named"] += change * (kind <= NAME)
        counts["mentioned"] += change * (kind < DERIVED)
        counts["titled"] += change * (kind == ABOUT and link["repeat"])
        if kind == ABOUT and change > 0:
            counts["home"] = link["passage"]
        if link["repeat"] or kind == VALUE:
            continue
        if kind == ABOUT:
            counts["about"] += change
        elif kind == PHRASE:
            counts["phrase"] += change
        elif kind == DERIVED:
            counts["derived"] += change
        else:
            counts["name"] += change


@kernel
def weigh(
    tallies: Tallies,
    nameness: Doubles,
    holder_starts: Rows,
    synonym_starts: Rows,
    synonyms: Synonyms,
    pulls: Floats,
    synonym_weight: float,
    synonym_floor: float,
    synonym_sharpness: float,
    passages: int,
) -> tuple[Array, Array, Array]:
    """Return each entity's standing, each synonym edge's weight, and what pushing each node of the walk costs.

    `pulls` is by the kind of link. A synonym edge weighs up to `synonym_weight` at a score of 1, and nothing at
    `synonym_floor`. `passages` is their number.
    """
    standing = np.empty(len(tallies), STANDING)
    for entity, counts in enumerate(tallies):
        derived = np.sqrt(nameness[entity])
        standing[entity]["derived"] = derived
        # A document counts once, so the passages of a long one do not thin each other out. A weak link stays weak
        # when it is the only one, hence the floor of 1.
        total = pulls[ABOUT] * counts["about"] + counts["name"] + pulls[PHRASE] * counts["phrase"]
        standing[entity]["total"] = max(total + derived * counts["derived"], 1.0)

    weights = np.empty(len(synonyms), np.float32)
    costs = np.ones(passages + len(tallies), np.float32)
    for entity in range(len(tallies)):
        holders = max(holder_starts[entity + 1] - holder_starts[entity], 1)  # a filter may leave it none
        ways_on = holders - 1.0
        for at in range(synonym_starts[entity], synonym_starts[entity + 1]):
            likeness = min(max((synonyms[at]["score"] - synonym_floor) / (1 - synonym_floor), 0.0), 1.0)
            # A name with passages of its own has less need of a synonym's.
            other_total = standing[synonyms[at]["entity"]]["total"]
            both_totals = other_total + standing[entity]["total"]
            weights[at] = synonym_weight * likeness**synonym_sharpness * other_total / both_totals
            ways_on += weights[at]
        # The way out of a passage: rare entities first, and none that leads nowhere else. A hub costs more to push.
        standing[entity]["exit"] = min(ways_on, 1.0) / np.sqrt(holders)
        standing[entity]["log_holders"] = np.log(holders)
        costs[passages + entity] = np.sqrt(holders)
    return standing, weights, costs


@kernel
def mentioned(link_starts: Rows, links: Links, passages: Rows, entities: int) -> Array:
    """Flag each of so many `entities` that was extracted in one of `passages`."""
    flags = np.zeros(entities + 1, np.bool_)  # the last takes the other links, which is quicker than a branch
    for passage in passages:
        for link in links[link_starts[passage] : link_starts[passage + 1]]:
            flags[link["entity"] if link["kind"] < DERIVED else entities] = True
    return flags[:entities]


@kernel
def in_rows(starts: Rows, rows: Rows) -> Array:
    """Flag each value of a ragged table that is in one of `rows`. `starts` are the table's offsets."""
    flags = np.zeros(starts[-1], np.bool_)
    for row in rows:
        for position in range(starts[row], starts[row + 1]):
            flags[position] = True
    return flags


@kernel
def cued(facts: Annotated[Array, FACT, 1], cue: int) -> Array:
    """Return the positions of the facts whose predicate has this cue, or may have it among the words not kept."""
    positions = np.empty(len(facts) + 1, np.int64)
    count = 0
    for position in range(len(facts)):
        cues = facts[position]["cues"]
        is_found = cues[CUES - 1] > 0
        for word in range(CUES - 1):
            is_found |= cues[word] == cue
        positions[count] = position
        count += is_found
    return positions[:count]


@kernel
def spliced(
    starts: Rows, values: Ints, thinned: Flags, kept: Flags, added_rows: Rows, added: Ints, in_front: Flags
) -> tuple[Array, Array]:
    """Return the offsets and the values of a ragged table after some values were taken out, and others put in.

    The result has a row for each flag of `thinned`. A flagged row keeps only the values v for which `kept[v]` holds.
    `added[i]` goes to the row `added_rows[i]`: before its old values if `in_front[i]`, else after them. The added
    values must be in the order in which they will stand.
    """
    new_starts = np.zeros(len(thinned) + 1, np.int64)
    new_values = np.empty(len(values) + len(added), np.int32)
    count = next_added = 0
    for row in range(len(thinned)):
        while next_added < len(added) and added_rows[next_added] == row and in_front[next_added]:
            new_values[count] = added[next_added]
            count += 1
            next_added += 1
        if row < len(starts) - 1:
            for value in values[starts[row] : starts[row + 1]]:
                if not thinned[row] or kept[value]:
                    new_values[count] = value
                    count += 1
        while next_added < len(added) and added_rows[next_added] == row:
            new_values[count] = added[next_added]
            count += 1
            next_added += 1
        new_starts[row + 1] = count
    return new_starts, new_values[:count]
