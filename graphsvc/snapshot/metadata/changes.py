"""Whether what a snapshot has of a document's metadata still holds, as far as a filter is concerned."""

from collections.abc import Iterable

from graphsvc.options.filters import Condition
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.dates.documents import DATE_KEY, dating_of
from graphsvc_core.metadata import changed_keys, folded
from graphsvc_core.records import Document

LOST_VALUE = ""  # among the changed keys of a document that no longer has some value, whatever its key


def keys_of(conditions: Iterable[Condition]) -> set[str]:
    """Return every key that the conditions may mean, as `changed_since` names them."""
    return {prefix + folded(condition.key) for condition in conditions for prefix in ("", "metadata.")}


def changed_since(snapshot: Snapshot, document: Document) -> set[str]:
    """Return the keys in which a stored document differs from the snapshot's, with LOST_VALUE if it lost a value."""
    opening = snapshot.opening_of(document.id)
    if opening is None:
        return set()
    stored = snapshot.document(opening)
    dating = dating_of(document)
    before = {"source": stored["source"], "metadata": stored["metadata"], DATE_KEY: stored["dated"] or []}
    after = {"source": document.source, "metadata": document.current_metadata, DATE_KEY: dating.text if dating else []}
    changed = changed_keys(before, after)
    has_lost = not changed.isdisjoint(changed_keys(before, {}))
    return changed | {LOST_VALUE} if has_lost else changed
