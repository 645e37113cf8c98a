"""Giving stored documents the labels of their paths without reading their files, which may be gone or unreadable."""

from collections.abc import Iterator
from dataclasses import replace

from graphsvc_core.metadata import carried_over
from graphsvc_core.records import IndexedDocument
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.plan.origins.labels import Labels, deciding_labels, is_within, labels_at
from graphsvc_ingest.plan.planning import Plan
from graphsvc_ingest.plan.tasks import document_mark


def relabelled_documents(store: Store, plan: Plan) -> Iterator[IndexedDocument]:
    """Yield, with the new labels of their paths, the stored documents that the run does not get to index again."""
    survey = plan.survey
    done = {
        *(seen.id for seen in survey.seen if not (seen.twin or seen.dispute)),
        *plan.losses.gone,
        *plan.losses.moved,
    }
    files: dict[str, tuple[Labels, str]] = {}
    for origin, path in survey.found.relabelled:
        stamps = store.stamps_from(origin.key, path)
        files |= {id: (origin.labels, stamp.file) for id, stamp in stamps.items() if is_within(stamp.file, path)}
    # Those of a folder that the run takes into another are still stored under their former origin.
    changed = {origin.key for origin, _ in survey.found.relabelled}
    for id, (stamp, claim, _) in survey.held.items():
        if id in survey.refiled and stamp.origin == claim.origin.key and stamp.origin in changed:
            files[id] = claim.origin.labels, stamp.file
    for indexed in store.documents(files.keys() - done):
        if (new := relabelled(indexed, *files[indexed.document.id])) != indexed:
            yield new


def relabelled(indexed: IndexedDocument, labels: Labels, file: str) -> IndexedDocument:
    """Return a stored document with the labels of this file. Its graph has yet to be resolved again."""
    old = indexed.document
    taken_away = [label.key for label in deciding_labels(labels, file).values() if label.value is None]
    # Before format 4, a document did not say which of its keys were labels.
    new = replace(old, label_keys=old.label_keys or tuple(taken_away)).labelled(labels_at(labels, file))
    if new == old:
        return indexed
    new = replace(new, overlay=carried_over(old.overlay, old.metadata, new.metadata))
    marks = indexed.fingerprint.split()
    return replace(indexed, document=new, fingerprint=" ".join([document_mark(new), *marks[1:]] if marks else []))
