"""Listing, counting and reading documents."""

from bisect import bisect_right
from collections.abc import Callable

from graphsvc.options.exploring import DocumentsOptions
from graphsvc.options.filters import Condition, conditions_of
from graphsvc.results import DocumentInfo, DocumentPage, DocumentReference, StoredDocument
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.references import RELATIONS
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.tokens import storable


def list_documents(store: Store, view_of: Callable[[], View], options: DocumentsOptions) -> DocumentPage:
    """A plain listing is read from the store, and waits for no snapshot."""
    require_head(store)
    after, limit, counts, reason = storable(options.after), options.limit, None, None
    if options.filter or options.count_by:
        conditions, view = conditions_of(options.filter), view_of()
        snapshot, passing = view.snapshot, view.snapshot.by_id[view.passing(conditions).take(view.snapshot.by_id)]
        total, later = len(passing), passing[bisect_right(passing, after, key=snapshot.document_id) :]
        found = map(snapshot.document, later[: limit + 1].tolist())
        fields = [(d["document_id"], d["title"], d["source"], d["metadata"]) for d in found]
        counts = view.metadata.counts(passing, options.count_by) if options.count_by else None
        asked = [Condition(options.count_by, ())] if options.count_by else []
        reason = view.metadata.remark([*conditions, *asked])
    else:
        total = store.counts().documents
        fields = [(d.id, d.title, d.source, dict(d.metadata)) for d in store.listing(after, limit + 1)]
    page = [DocumentInfo(id=id, title=title, source=source, metadata=own) for id, title, source, own in fields[:limit]]
    return DocumentPage(
        documents=page, next=page[-1].id if len(fields) > limit else None, total=total, counts=counts, reason=reason
    )


def read_document(store: Store, view_of: Callable[[], View], id: str) -> StoredDocument:
    require_head(store)
    id = storable(id)
    for indexed in store.documents([id]):
        d, edges = indexed.document, _references(view_of().snapshot, id)
        return StoredDocument(
            id=d.id,
            title=d.title,
            source=d.source,
            metadata=dict(d.metadata),
            text=d.text,
            references=[edge for edge in edges if edge.document_id == id],
            referenced_by=[edge for edge in edges if edge.target_id == id],
        )
    raise _unknown(id)


def opening_of(snapshot: Snapshot, id: str) -> int:
    """The first passage of a document that may be searched."""
    if (opening := snapshot.opening_of(id := storable(id))) is None:
        raise _unknown(id)
    return opening


def _unknown(id: str) -> NotFoundError:
    return NotFoundError(f"No document has the id {id!r}. List the ids with `graphsvc documents`.")


def _references(snapshot: Snapshot, id: str) -> list[DocumentReference]:
    passages, edges = snapshot.segment.passages, snapshot.references.values
    if (opening := snapshot.opening_of(id)) is None or not snapshot.related[opening]:
        return []
    own = (edges["source"] == opening) | (edges["target"] == opening)
    rows = sorted(
        (
            *map(snapshot.document_id, (source, target)),
            RELATIONS[relation],
            passages.id[passage].decode(),
        )
        for passage, source, target, relation, _ in edges[own].tolist()
    )
    return [DocumentReference(document_id=a, target_id=b, relation=kind, passage_id=at) for a, b, kind, at in rows]
