"""Joining indexed collections into one, with no model work but the synonym pass."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store, require_head
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch
from graphsvc_ingest.resolution.synonyms.linking import find_synonyms

POOLED = "pooled"


def pool(store: str, names: Sequence[str]) -> None:
    """Into the collection `pooled`, unless it is there. The collections must not share a document id."""
    with closing(open_store(load_settings(store=store, collection=POOLED))) as target:
        if target.head() and not target.has_pending():
            return
        with writing(target) as commit:
            for name in names:
                with closing(open_store(load_settings(store=store, collection=name))) as source:
                    commit(Batch(settings=require_head(source).settings))
                    for entities in portions(source.entities(), 4000):
                        commit(Batch(entities=[replace(entity, pending=True) for entity in entities]))
                    for documents in portions(source.documents(), 500):
                        commit(Batch(documents=documents))
            find_synonyms(target, commit, None, Progress())
