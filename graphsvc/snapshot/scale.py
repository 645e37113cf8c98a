"""Where search turns approximate, and how far it then looks. docs/scale.md says what each limit costs."""

EXACT_PASSAGES = 50_000  # a collection with this many is large, and the rest applies to it

SCANNED_VECTORS = 131_072  # the sign bits that a question is compared with, from the nearest cells
SCANNED_POSTINGS = 100_000  # from its rarest terms
SHORTLIST = 1000  # the best of each scan, which are then scored in full. No fewer than a search may ask for
POOL = 250  # the best of each shortlist, which are scored by both
HUB_EDGES = 500  # the passages that the walk follows from one entity, and as many facts

# Changes are laid over a large snapshot, and merged into it once they reach this many passages. A service goes on
# laying them over while it merges, up to the second number.
DELTA_PASSAGES = 2000
MOST_DELTA_PASSAGES = 5000
SCOPE_PASSAGES = 10_000  # that a key may see, up to which they get a snapshot of their own
