"""Whether `auto` takes the `broad` route. It goes by the question's kind, so it holds with any router."""

import numpy as np

from graphsvc.search.query.linking import SURE
from graphsvc.search.query.reading import Query
from graphsvc.snapshot.arrays import distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import FIELD, VALUE

# The probability that a question is broad. Where it is only possible, the collection decides.
_SURELY = 0.6
_SURELY_IF_BARE = 0.45  # a few keywords give the model less to go by
_SURELY_IF_NO_SUBJECT = 0.1  # no other route has anything to look for
_SURELY_IF_NAMED = 0.9  # there is seldom much to say of a name that few passages have
_FEW_PASSAGES = 3
_POSSIBLY = 0.3
_LOOKED_AT = 40  # passages
_NEARLY = 0.75  # of the best one's flat score
_BEST = 8  # passages
_SEVERAL = 4  # documents
_MANY = 12  # documents


def why_broad(snapshot: Snapshot, query: Query) -> str | None:
    """Return the reason to take that route, or `None` if there is none."""
    if query.kinds.broad >= _least_probability(snapshot, query) and not _is_in_one_document(snapshot, query):
        return "It asks for many things at once, so passages that cover different points are chosen."
    if query.scope or not (query.wording.is_bare_subject or query.kinds.broad >= _POSSIBLY):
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


def _least_probability(snapshot: Snapshot, query: Query) -> float:
    if query.wording.is_of_the_whole:
        return _SURELY_IF_NO_SUBJECT
    entities = query.linked.entities[query.linked.confidences > SURE]
    if (snapshot.tallies["mentioned"][entities] <= _FEW_PASSAGES).any():
        return _SURELY_IF_NAMED
    return _SURELY_IF_BARE if query.wording.is_bare_subject else _SURELY


def _is_in_one_document(snapshot: Snapshot, query: Query) -> bool:
    """Whether one document of several has most of the best matches, as one meeting has all of a discussion."""
    if not query.wording.subject or snapshot.document_count < _SEVERAL:
        return False
    _, counts = np.unique(snapshot.openings[query.matcher.best_flat(_BEST).rows], return_counts=True)
    return bool(2 * counts.max() >= _BEST)
