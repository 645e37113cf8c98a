"""Passes over a snapshot's links and entities, for a new revision or a new filter."""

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
)

_SYNONYM_FLOOR = 0.75  # the score at which a synonym edge would weigh nothing


@kernel
def tally(tallies: Annotated[Array, TALLY, 1, "written"], links: Links, change: int) -> None:
    """Count `links` in, or with a `change` of -1, out. `home` is left as it is then."""
    for link in links:
        own, kind = tallies[link["entity"]], link["kind"]
        own["named"] += change * (kind <= NAME)
        own["mentioned"] += change * (kind < DERIVED)
        own["titled"] += change * (kind == ABOUT and link["repeat"])
        if kind == ABOUT and change > 0:
            own["home"] = link["passage"]
        if link["repeat"] or kind == VALUE:
            continue
        if kind == ABOUT:
            own["about"] += change
        elif kind == PHRASE:
            own["phrase"] += change
        elif kind == DERIVED:
            own["derived"] += change
        else:
            own["name"] += change


@kernel
def weigh(
    tallies: Annotated[Array, TALLY, 1],
    nameness: Doubles,
    holder_starts: Rows,
    synonym_starts: Rows,
    synonyms: Synonyms,
    pulls: Floats,
    synonym: float,
    sharpness: float,
    passages: int,
) -> tuple[Array, Array, Array]:
    """Each entity's standing, each synonym's weight, and what pushing each node of the walk costs."""
    standing, weights = np.empty(len(tallies), STANDING), np.empty(len(synonyms), np.float32)
    costs = np.ones(passages + len(tallies), np.float32)
    for entity, own in enumerate(tallies):
        standing[entity]["derived"] = derived = np.sqrt(nameness[entity])
        # A document counts once, so the passages of a long one do not thin each other out. A weak link stays weak
        # when it is the only one, hence the floor of 1.
        total = pulls[ABOUT] * own["about"] + own["name"] + pulls[PHRASE] * own["phrase"] + derived * own["derived"]
        standing[entity]["total"] = max(total, 1.0)
    for entity in range(len(tallies)):
        holders = max(holder_starts[entity + 1] - holder_starts[entity], 1)  # a filter may leave it none
        onward = holders - 1.0
        for at in range(synonym_starts[entity], synonym_starts[entity + 1]):
            likeness = min(max((synonyms[at]["score"] - _SYNONYM_FLOOR) / (1 - _SYNONYM_FLOOR), 0.0), 1.0) ** sharpness
            # A name with passages of its own has less need of a synonym's.
            other = standing[synonyms[at]["entity"]]["total"]
            weights[at] = synonym * likeness * other / (other + standing[entity]["total"])
            onward += weights[at]
        # The way out of a passage: rare entities first, and none that leads nowhere else. A hub costs more to push.
        costs[passages + entity] = root = np.sqrt(holders)
        standing[entity]["exit"] = min(onward, 1.0) / root
        standing[entity]["log_holders"] = np.log(holders) if holders > 1 else 0.0
    return standing, weights, costs


@kernel
def mentioned(starts: Rows, links: Links, passages: Rows, entities: int) -> Array:
    """For each entity, whether it was extracted in one of `passages`."""
    flags = np.zeros(entities + 1, np.bool_)
    for passage in passages:
        for link in links[starts[passage] : starts[passage + 1]]:
            flags[link["entity"] if link["kind"] < DERIVED else entities] = True
    return flags[:entities]


@kernel
def of_rows(starts: Rows, rows: Rows) -> Array:
    """For each value of a table, whether it is in one of `rows`."""
    flags = np.zeros(starts[-1], np.bool_)
    for row in rows:
        for at in range(starts[row], starts[row + 1]):
            flags[at] = True
    return flags


@kernel
def cued(facts: Annotated[Array, FACT, 1], cue: int) -> Array:
    """Those whose predicate has this cue, or has more words than were kept."""
    found, count = np.empty(len(facts) + 1, np.int64), 0
    for at in range(len(facts)):
        found[count], is_found = at, facts[at]["cues"][CUES - 1] > 0
        for word in range(CUES - 1):
            is_found |= facts[at]["cues"][word] == cue
        count += is_found
    return found[:count]


@kernel
def spliced(
    starts: Rows, values: Ints, thinned: Flags, kept: Flags, owners: Rows, added: Ints, in_front: Flags
) -> tuple[Array, Array]:
    """A table with a row for each of `thinned`. A row that it flags keeps only the values that `kept` flags.

    `added` go to the rows `owners`, which are sorted, and in each of which those that go `in_front` come first.
    """
    offsets, later = np.zeros(len(thinned) + 1, np.int64), np.empty(len(values) + len(added), np.int32)
    size = new = 0
    for row in range(len(thinned)):
        while new < len(added) and owners[new] == row and in_front[new]:
            later[size], size, new = added[new], size + 1, new + 1
        if row < len(starts) - 1:
            for value in values[starts[row] : starts[row + 1]]:
                later[size] = value
                size += not thinned[row] or kept[value]
        while new < len(added) and owners[new] == row:
            later[size], size, new = added[new], size + 1, new + 1
        offsets[row + 1] = size
    return offsets, later[:size]
