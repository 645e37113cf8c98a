"""Keeping what `update` has set with its text, where a row or a file takes the place, and so the id, of another."""

from collections.abc import Collection
from dataclasses import replace

from graphsvc_core.metadata import carried_over
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.plan.identity import text_hash
from graphsvc_ingest.plan.tasks import Task


class MovedOverlays:
    """`unsettled` are the stored documents that a job replaces or no longer sees, and `texts` those that it brings."""

    def __init__(self, store: Store | None, unsettled: Collection[str], texts: Collection[str]) -> None:
        overlaid = store.documents([own.id for own in store.described(unsettled) if own.overlay]) if store else ()
        hashed = ((text_hash(indexed.document), indexed.document) for indexed in overlaid)
        self._by_text = {text: replace(document, text="") for text, document in hashed if text in texts}
        self._left = {document.id for document in self._by_text.values()}

    def following(self, task: Task) -> Task:
        """For a document whose id says only where it stands."""
        new = task.document
        if self._by_text and (old := self._by_text.get(text_hash(new))):
            return task._replace(document=replace(new, overlay=carried_over(old.overlay, old.metadata, new.metadata)))
        return task._replace(document=replace(new, overlay={})) if new.id in self._left else task
