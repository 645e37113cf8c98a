"""The passages that hold each term."""

from collections.abc import Iterable

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import POSTING
from graphsvc.snapshot.arrays import Array, Ragged, distinct, locate, records
from graphsvc.snapshot.build.former import Former
from graphsvc.snapshot.indexes import Postings
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import terms

_BLOCK = 1 << 18  # postings that are worked on at once, which bounds the temporary arrays


def spelling(postings: Postings, names: Iterable[str]) -> Array | None:
    """Passages among which are all that spell one of `names`. `None` if a name has only stop words."""
    found = [np.zeros(0, np.int32)]
    for name in names:
        rows = locate(postings.terms, word_hashes(term for word in name_key(name).split() for term in terms([word])))
        if not len(rows):
            return None
        if rows.min() >= 0:
            found.append(min((postings.by_term[row] for row in rows), key=len)["passage"])
    return distinct(np.concatenate(found))


def index_terms(counts: Ragged, former: Former | None) -> Postings:
    """`counts` has the terms of each passage."""
    if former is None:
        return inverted(counts, counts.owners())
    fresh = counts.take(former.fresh_passages)
    values = former.snapshot.postings.by_term.values.view(np.uint64).copy().view(POSTING)
    values["passage"] = former.later_passages[values["passage"]]
    kept = Ragged(former.snapshot.postings.by_term.offsets, values)
    if (former.later_passages < 0).any():
        kept = kept.where(values["passage"] >= 0)
    return _spliced(
        Postings(former.snapshot.postings.terms, kept), inverted(fresh, former.fresh_passages[fresh.owners()])
    )


def inverted(counts: Ragged, passages: Array) -> Postings:
    """`passages` has the passage of each of `counts`' values."""
    values = counts.values
    parts = [values["term"][start : start + _BLOCK] for start in range(0, len(values) or 1, _BLOCK)]
    known = distinct(np.concatenate([distinct(part) for part in parts]))
    rows = np.concatenate(
        [kernels.lexical.positions(known, np.ascontiguousarray(part)).astype(np.int32) for part in parts]
    )
    postings = records(POSTING, passage=passages, count=values["count"], places=values["places"])
    return Postings(known, Ragged.grouped(rows, postings, len(known)))


def _spliced(old: Postings, new: Postings) -> Postings:
    """The postings of both, less the terms that are left with none."""
    which, passages = new.by_term.owners(), old.by_term.values["passage"]
    low, high = (old.by_term.offsets[old.terms.searchsorted(new.terms, side)][which] for side in ("left", "right"))
    while len(unsettled := np.flatnonzero(low < high)):  # a binary search in each term's run, all at once
        middle = (low[unsettled] + high[unsettled]) // 2
        after = passages[middle] < new.by_term.values["passage"][unsettled]
        low[unsettled[after]], high[unsettled[~after]] = middle[after] + 1, middle[~after]
    values = np.insert(old.by_term.values.view(np.uint64), low, new.by_term.values.view(np.uint64))

    lengths = np.concatenate([old.by_term.lengths(), new.by_term.lengths()])
    every = np.concatenate([old.terms, new.terms])[lengths > 0]
    known = distinct(every)
    lengths = np.bincount(kernels.lexical.positions(known, every), lengths[lengths > 0], len(known)).astype(np.int64)
    return Postings(known, Ragged.sized(lengths, values.view(POSTING)))
