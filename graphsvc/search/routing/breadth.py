"""Whether `auto` takes the `broad` route. It is a rule, so it holds with any router."""

import numpy as np

from graphsvc.search.question import Question
from graphsvc.search.wording import is_broad, may_be_broad
from graphsvc.snapshot.arrays import distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import FIELD, VALUE

_LOOKED_AT = 40  # passages
_NEARLY = 0.75  # of the best one's flat score
_MANY = 12  # documents


def why_broad(snapshot: Snapshot, question: Question) -> str | None:
    if is_broad(question.words):
        return "It asks for many things at once, so passages that cover different points are chosen."
    if not may_be_broad(question.words) or any(term.startswith((VALUE, FIELD)) for term in question.terms):
        return None
    rows, scores = question.best_flat(_LOOKED_AT)
    if len(distinct(snapshot.openings[rows[scores >= _NEARLY * np.max(scores)]])) < _MANY:
        return None
    return "It names a subject that many documents share, so passages that cover different points are chosen."
