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
    if not may_be_broad(question.words):
        return None
    counts = zip(question.terms, question.bm25.document_frequency.tolist(), strict=True)
    if any(term.startswith((VALUE, FIELD)) and count < _LOOKED_AT for term, count in counts):
        return None  # it names a day, a code or a file
    rows, scores = question.best_flat(_LOOKED_AT)
    if len(distinct(snapshot.openings[rows[scores >= _NEARLY * np.max(scores)]])) < _MANY:
        return None
    return "It names a subject that many documents share, so passages that cover different points are chosen."
