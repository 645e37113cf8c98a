"""Ordering documents by their date, their title or a key of their metadata."""

import numpy as np

from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.view import View
from graphsvc_core.dates.documents import DATE_KEY
from graphsvc_core.metadata import folded

_TITLE = "title"


def metadata_key_of(sort: str | None) -> str | None:
    """Return the key of the metadata that `sort` names, if it names one."""
    key = (sort or "").removeprefix("-")
    return key if key and folded(key) not in (DATE_KEY, _TITLE) else None


def sorted_documents(view: View, documents: Array, sort: str) -> Array:
    """Order `documents`, which stand in the order of their ids. Those with no value come last, either way."""
    snapshot = view.snapshot
    key = sort.removeprefix("-")
    if folded(key) == _TITLE:
        titles = [folded(snapshot.document(opening)["title"]) for opening in documents.tolist()]
        rank_of = {title: rank for rank, title in enumerate(sorted(set(titles) - {""}))}
        keys = [np.array([rank_of.get(title, np.nan) for title in titles], float)]
    elif folded(key) == DATE_KEY:
        days = snapshot.dates["document"][documents, 0]
        keys = [view.metadata.ranks(DATE_KEY)[documents], np.where(days > 0, days, np.nan)]  # times part a day's
    else:
        keys = [view.metadata.ranks(key)[documents]]
    sign = -1 if sort.startswith("-") else 1
    return np.asarray(documents[np.lexsort([sign * own for own in keys])])
