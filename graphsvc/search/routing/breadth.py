"""Whether `auto` takes the `broad` route. It is a rule, so it holds with any router."""

import numpy as np

from graphsvc.search.query.reading import Query
from graphsvc.snapshot.arrays import distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import FIELD, VALUE

_LOOKED_AT = 40  # passages
_NEARLY = 0.75  # of the best one's flat score
_MANY = 12  # documents


def why_broad(snapshot: Snapshot, query: Query) -> str | None:
    """Return the reason to take that route, or `None` if there is none."""
    if query.wording.is_broad:
        return "It asks for many things at once, so passages that cover different points are chosen."
    if not query.wording.may_be_broad:
        return None
    matcher = query.matcher
    counts = zip(matcher.terms, matcher.bm25.document_frequency.tolist(), strict=True)
    if any(term.startswith((VALUE, FIELD)) and count < _LOOKED_AT for term, count in counts):
        return None  # it names a day, a code or a file
    passages, scores = matcher.best_flat(_LOOKED_AT)
    nearly_best = passages[scores >= _NEARLY * np.max(scores)]
    if len(distinct(snapshot.openings[nearly_best])) < _MANY:
        return None
    return "It names a subject that many documents share, so passages that cover different points are chosen."
