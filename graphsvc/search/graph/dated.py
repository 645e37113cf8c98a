"""Candidates that are there for their dates: of a hundred alike minutes, the last may not match best."""

import numpy as np

from graphsvc.search.graph.seeds import Openings
from graphsvc.search.query.kinds import LIKELY
from graphsvc.search.query.reading import Query
from graphsvc.snapshot.arrays import NO_ROWS, Array
from graphsvc.snapshot.indexes import Snapshot

_LOOKED_AT = 300  # the best matches
_NEARLY = 0.65  # of the best one's score
_EACH = 4  # passages that are taken for each reason


def best_by_date(snapshot: Snapshot, query: Query, openings: Openings) -> Array:
    """Return the latest good matches up to the question's period, the best inside that, and perhaps the first."""
    if not snapshot.dated_span:
        return NO_ROWS
    passages, scores = openings.best(_LOOKED_AT)
    first, last = snapshot.dates["passage"][passages].T
    are_good = (scores >= _NEARLY * scores[0]) & (first > 0)
    found = []
    if period := query.period:
        are_good &= first <= period.last
        found.append(passages[(first <= period.last) & (last >= period.first)][:_EACH])
    found.append(passages[are_good][np.argsort(-first[are_good], kind="stable")[:_EACH]])
    if query.kinds.earliest >= LIKELY:
        found.append(passages[are_good][np.argsort(first[are_good], kind="stable")[:_EACH]])
    return np.concatenate(found)
