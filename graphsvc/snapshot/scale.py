"""Where search turns approximate, and how far it then looks. docs/scale.md says what each limit costs."""

from typing import NamedTuple

EXACT_PASSAGES = 50_000  # a collection with this many is large, and the rest applies to it

SCANNED_VECTORS = 131_072  # the sign bits that a question is compared with, from the nearest cells
SCANNED_POSTINGS = 100_000  # from its rarest terms
SHORTLIST = 1000  # the best of each scan, which are then scored in full. No fewer than a search may ask for
POOL = 250  # the best of each shortlist, which are scored by both
HUB_EDGES = 500  # the passages that the walk follows from one entity, and as many facts
LONG_RUN = 20_000  # postings, among which a few that are no longer there hardly move an idf

# Changes are laid over a large snapshot, and merged into it once they reach this many passages. A service goes on
# laying them over while it merges, up to the second number.
DELTA_PASSAGES = 2000
MOST_DELTA_PASSAGES = 5000
SCOPE_PASSAGES = 10_000  # that a key may see, up to which they get a snapshot of their own


class Limits(NamedTuple):
    """All that depends on a snapshot's size. Other modules ask for one of these fields, and never for the size."""

    scans_all: bool  # whether a search scores every passage, and so is exact
    hub_edges: int | None  # the most that a walk follows from one entity
    long_run: int | None  # postings of a term, from which those of deleted passages are not counted out
    delta_passages: int  # that may be laid over it in place of a merge
    masks_filters: bool  # whether a filter only masks passages, and the graph's counts are not taken again
    waits_for_disk: bool  # whether it is too large to be sure to be in memory


def limits_of(*, is_large: bool) -> Limits:
    if is_large:
        return Limits(False, HUB_EDGES, LONG_RUN, MOST_DELTA_PASSAGES, masks_filters=True, waits_for_disk=True)
    return Limits(True, None, None, 0, masks_filters=False, waits_for_disk=False)
