"""Which documents a deletion by filter removes, and the guard against removing more than was meant."""

import math
from collections import Counter
from collections.abc import Sequence

from graphsvc.options.filters import Filter, conditions_of
from graphsvc.snapshot.view import View
from graphsvc_core.errors import MassDeletionError, UsageError
from graphsvc_ingest.plan.losses import DEFAULT_SHARE, HANDFUL


def doomed(view: View, ids: Sequence[str], filter: Filter, max_delete: float | None) -> list[str]:
    """Return the ids of the documents that pass; if `ids` are given, only of those."""
    if not (conditions := conditions_of(filter)):
        raise UsageError("The filter is empty. To remove everything, use `graphsvc collections drop`.")
    if max_delete is not None and not 0 <= max_delete <= 1:
        raise UsageError("--max-delete is a share between 0 and 1.")
    named = set(ids)
    passing = map(view.snapshot.document, view.documents(conditions).tolist())
    chosen = [own for own in passing if not named or own["document_id"] in named]
    totals = Counter(view.snapshot.document(row)["source"] for row in view.documents([]).tolist()) if chosen else {}
    for source, count in Counter(own["source"] for own in chosen).items():
        total = totals[source]
        allowed = max(DEFAULT_SHARE * total, HANDFUL) if max_delete is None else max_delete * total
        if count > round(allowed, 6):
            raise MassDeletionError(
                f"The filter passes {count:,} of the {total:,} documents of the source {source!r}, so nothing was "
                f"deleted. List them with `graphsvc documents`; if that is right, add --max-delete "
                f"{math.ceil(100 * count / total) / 100:g}."
            )
    return [own["document_id"] for own in chosen]
