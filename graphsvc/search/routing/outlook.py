"""What a graph search shows of its own doubt. The router expects the judge's gain from that."""

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, top
from graphsvc_router.features import Features, in_group

_GROUP = "ranking"
_RESULTS = 5  # whatever k is: a route must not depend on it


def outlook_of(signals: Signals, scores: Array) -> Features:
    """`scores` are the ranker's, by candidate."""
    alone = signals.alone
    best = top(scores, _RESULTS)
    first = alone[best[0]]
    shares = scores / scores.sum()
    found = {
        "first": scores[best[0]],
        "last": np.log10(scores[best[-1]] + 1e-4),
        "left_out": np.log10(max(1 - shares[best].sum(), 1e-4)),
        "entropy": -(shares * np.log(shares + 1e-9)).sum(),
        "cover": first[names.COVER],
        "best_sentence": first[names.BEST_SENTENCE],
        "cosine": first[names.COSINE_NEAR_BEST],
        "best_cosine": first[names.BEST_COSINE],
        "bm25": first[names.BM25],
        "long_documents": first[names.DOCUMENTS_ARE_LONG],
        "scope": first[names.HAS_SCOPE],
        "subject_named": first[names.ANY_IS_ABOUT_ONE],
        "terms": first[names.TERMS],
    }
    return in_group(_GROUP, {name: float(value) for name, value in found.items()})
