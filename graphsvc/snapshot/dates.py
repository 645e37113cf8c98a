"""The dates of a snapshot's passages and documents. A date is a first and a last day, or two zeros."""

import numpy as np

from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.phrases import word_hash
from graphsvc_core.dates.days import Days
from graphsvc_core.dates.documents import Dating
from graphsvc_core.text.values import Conventions

_DAYS_FIRST = 1
_MONTHS_FIRST = 2
_NONE = Days(0, 0)

# `either` has both readings of a document's date that is in doubt. Others of its `batch` may `show` which is meant.
DATES = np.dtype(
    [("passage", "i4", (2,)), ("document", "i4", (2,)), ("either", "i4", (2,)), ("shows", "u1"), ("batch", "u8")]
)


def dates_row(dating: Dating | None, section: Days | None) -> bytes:
    """Return the DATES of one passage."""
    if dating is None:
        return np.array([(section or _NONE, _NONE, _NONE, 0, 0)], DATES).tobytes()
    own = dating.days or _NONE
    either = _NONE if dating.days else [reading.first for reading in dating.readings]
    shown = Conventions()
    shown.see(dating.text)
    shows = _DAYS_FIRST * shown.days_first | _MONTHS_FIRST * shown.months_first
    return np.array([(section or own, own, either, shows, word_hash(dating.batch))], DATES).tobytes()


def settled(dates: Array) -> Array:
    """Return the DATES with each that is in doubt read as the rest of its batch is written, if that shows it."""
    doubtful = np.flatnonzero(dates["either"][:, 0])
    if not len(doubtful):
        return dates
    batches = dates["batch"][doubtful]
    has_days_first = np.isin(batches, dates["batch"][dates["shows"] == _DAYS_FIRST])
    has_months_first = np.isin(batches, dates["batch"][dates["shows"] == _MONTHS_FIRST])
    is_clear = has_days_first != has_months_first
    rows = doubtful[is_clear]
    days = dates["either"][rows, has_months_first[is_clear].astype(int)][:, None]
    result = dates.copy()
    result["document"][rows] = days
    result["passage"][rows] = np.where(dates["passage"][rows] > 0, dates["passage"][rows], days)
    result["either"][rows] = 0
    return result


def written_by(dates: Array, day: int) -> Array:
    """Flag the passages that are not known to be later than `day`."""
    first = dates["passage"][:, 0]
    return np.asarray(np.where(first > 0, first, dates["either"].min(axis=1)) <= day)


def days_of(pair: Array) -> Days | None:
    return Days(*pair.tolist()) if pair[0] else None


def iso_of(pair: Array) -> str | None:
    days = days_of(pair)
    return days.iso if days else None
