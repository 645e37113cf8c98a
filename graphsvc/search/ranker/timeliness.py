"""How the candidates' dates move their scores. bench/train_timeliness.py fits the weights.

Each dated candidate is compared with the likely answers: is it later or earlier, and does it speak of the same matter?
What that is worth depends on the question's *tense*. A candidate with no date keeps its score.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, shares, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.cells import units
from graphsvc_router.archive import unpacked

TIMELINESS_FILE = "timeliness.npz"
TENSES = ("present", "bygone", "latest", "earliest", "before", "period")
# Those down to "near the question" are positive for a candidate that is later than the likely answers.
SIGNALS = (
    "under the same heading",
    "with a like vector",
    "with the same terms",
    "than one with the same terms",
    "than all with the same terms",
    "at all",
    "near the question",
    "is the last on the matter",
    "is the first on the matter",
    "is not the very first",
    "inside the period",
    "not after the period",
)

_LIKELY_ANSWERS = 20
_SOME_TERMS = 0.25  # of the question's terms in the best candidate, by weight
_SOON = 14  # days
_UNSURE = (0.25, 0.6)  # the probabilities between which a question is partly of a tense


@cache
def timeliness_weights() -> Array:
    """Return the weights by [tense, signal]."""
    with unpacked(files(__package__).joinpath(TIMELINESS_FILE).read_bytes(), TIMELINESS_FILE) as (_, arrays):
        return arrays["weights"]


def timely_scores(snapshot: Snapshot, query: Query, passages: Array, signals: Signals, scores: Array) -> Array:
    """Return the ranker's `scores` as the dates move them. The best is as high as before."""
    measured = measure_time(snapshot, query, passages, signals, scores)
    if measured is None:
        return scores
    moved = scores * np.exp(measured @ (tenses_of(query) @ timeliness_weights()))
    return np.asarray(shares(moved) * scores.max())


def tenses_of(query: Query) -> Array:
    """Return how far the question is of each of TENSES. One that asks how something has changed is of none."""
    if query.period:
        return np.array([0, 0, 0, 0, 0, 1.0])
    kinds = query.kinds
    before = max(kinds.past - kinds.earliest, 0)
    cued = np.interp([kinds.latest, kinds.earliest, before], _UNSURE, (0, 1))
    cued /= max(cued.sum(), 1)
    plain = (1 - cued.sum()) * np.array([1 - kinds.bygone, kinds.bygone])
    return np.asarray(np.array([*plain, *cued, 0]) * (1 - kinds.change))


def measure_time(snapshot: Snapshot, query: Query, passages: Array, signals: Signals, scores: Array) -> Array | None:
    """Return the SIGNALS by [candidate, signal]; or `None` if no candidate has a date, or no dates differ."""
    span = snapshot.dated_span
    if not span:
        return None
    first, last = snapshot.dates["passage"][passages].T
    is_dated = first > 0
    if not is_dated.any():
        return None
    period = query.period or span
    # A later passage may tell of the period: soon after a few days, or by naming it.
    grace = _SOON if period.last - period.first < _SOON else 0
    is_after = is_dated & (first > period.last + grace) & (signals.alone[:, names.VALUES] == 0)
    is_inside = is_dated & ~is_after & (last >= period.first)
    is_in_time = is_dated & (first <= period.last)

    likely = top(scores * ~is_after, _LIKELY_ANSWERS)
    standing = shares(scores) ** 0.25  # the ranker is surer of its order than passages on one matter deserve
    likelihoods = (standing**2 * ~is_after)[likely]
    likelihoods *= is_dated[likely] / max(likelihoods.sum(), 1e-9)
    # The tables are by [candidate, likely answer].
    are_comparable = is_in_time[:, None] & is_in_time[likely]
    is_later = are_comparable & (first[:, None] > last[likely])
    is_earlier = are_comparable & (last[:, None] < first[likely])
    order = is_later * 1.0 - is_earlier

    headings = snapshot.segment.passages.heading[passages]
    vectors = units(snapshot.segment.passages.vector[passages])
    centred = units(vectors - vectors.mean(axis=0))
    likeness = np.vecdot(centred[:, None], centred[likely]).clip(0)  # `@` would set BLAS's other threads spinning
    cover = signals.cover_of(likely) ** 2
    rivalry = cover * standing[likely]
    best_cover = signals.cover_of(top(scores, 1))[:, 0]
    is_on_matter = is_in_time & (best_cover >= _SOME_TERMS)
    is_last = is_on_matter & (first == first.max(where=is_on_matter, initial=0))
    # At either end of a matter, a passage makes up part of what the ranker, which knows no dates, holds against it.
    shortfall = 1 - np.log(shares(scores).clip(1e-4)) / 3
    columns = [
        (order * cover * (headings[:, None] == headings[likely]) * (headings[likely] > 0)) @ likelihoods,
        (order * cover * likeness) @ likelihoods,
        (order * cover) @ likelihoods,
        (is_later * rivalry).max(axis=1),
        -(is_earlier * rivalry).max(axis=1),
        order @ likelihoods,
        order @ likelihoods * signals.alone[:, names.COSINE_NEAR_BEST],
        shortfall * is_last * (best_cover == best_cover.max(where=is_last, initial=0)),
        -shortfall * is_on_matter * (first == first.min(where=is_on_matter, initial=span.last)),
        -signals.alone[:, names.OPENING] * (first == span.first),
        is_inside * bool(query.period),
        -1.0 * is_after,
    ]
    return np.array(columns, float).T
