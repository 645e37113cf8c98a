"""The route `deep`: the judge reads the best candidates, and its opinion joins their signals."""

from dataclasses import replace

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.models.encoders.encoder import passage_input

JUDGED = 14  # candidates

_NEAREST = 3  # of them by cosine alone, for the ranker undervalues a passage that shares no word with the question
_LOGIT_RANGE = 10  # below the best, at which a candidate counts as unrelated


def choose_judged(signals: Signals, scores: Array) -> Array:
    """Return the candidates that the judge is to read. `scores` are the ranker's without it."""
    alone = signals.alone
    nearness = alone[:, names.SUBJECT_COSINE if alone[0, names.HAS_SCOPE] else names.COSINE]
    is_nearest = np.zeros(len(scores))
    is_nearest[top(nearness, _NEAREST)] = 1
    return top(scores + is_nearest, JUDGED)


def texts_to_judge(snapshot: Snapshot, query: Query, passages: Array) -> tuple[str, list[str]]:
    """Return the question and the passages as the judge is to read them. Under a scope, it gets the subject alone."""
    records = map(snapshot.passage, passages.tolist())
    if query.subject and query.subject.text != query.mended.text:
        return query.subject.text, [record["text"] for record in records]
    return query.mended.text, [passage_input(record["title"], record["text"]) for record in records]


def with_opinions(signals: Signals, judged: Array, logits: Array) -> Signals:
    """Return the signals with the judge's columns filled in."""
    alone = signals.alone.copy()
    inside = alone[judged, names.IN_SCOPE]
    best = logits[inside > 0].max() if inside.any() else logits.max()
    behind = np.maximum(best - logits, 0)
    alone[judged, names.JUDGED] = 1
    alone[judged, names.JUDGE] = np.maximum(1 - behind / _LOGIT_RANGE, 0)
    alone[judged, names.JUDGE_NEAR_BEST] = np.exp(-behind / 2)
    alone[judged, names.JUDGE_SURE] = 1 / (1 + np.exp(-logits / 2))
    alone[:, names.BEST_JUDGE] = 1 / (1 + np.exp(-best / 3))
    return replace(signals, alone=alone)
