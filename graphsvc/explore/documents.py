"""Listing, counting and reading documents."""

from collections.abc import Callable

from graphsvc.options.exploring import DocumentsOptions
from graphsvc.options.filters import Condition, Filter, conditions_of
from graphsvc.results import DocumentInfo, DocumentPage, StoredDocument
from graphsvc.snapshot.arrays import distinct
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.tokens import storable


def list_documents(store: Store, view_of: Callable[[Filter | None], View], options: DocumentsOptions) -> DocumentPage:
    """A plain listing is read from the store, and waits for no snapshot."""
    require_head(store)
    after, limit, counts, reason = storable(options.after), options.limit, None, None
    if options.filter or options.count_by:
        view = view_of(options.filter)
        rows = distinct(view.snapshot.openings[view.snapshot.searched]).tolist()
        passing = sorted(map(view.snapshot.document, rows), key=lambda document: document["document_id"])
        total, later = len(passing), [document for document in passing if document["document_id"] > after]
        fields = [(d["document_id"], d["title"], d["source"], d["metadata"]) for d in later[: limit + 1]]
        counts = view.metadata.counts(passing, options.count_by) if options.count_by else None
        asked = [Condition(options.count_by, ())] if options.count_by else []
        reason = view.metadata.remark([*conditions_of(options.filter), *asked])
    else:
        total = store.counts().documents
        fields = [(d.id, d.title, d.source, dict(d.metadata)) for d in store.listing(after, limit + 1)]
    page = [DocumentInfo(id=id, title=title, source=source, metadata=own) for id, title, source, own in fields[:limit]]
    return DocumentPage(
        documents=page, next=page[-1].id if len(fields) > limit else None, total=total, counts=counts, reason=reason
    )


def read_document(store: Store, id: str) -> StoredDocument:
    require_head(store)
    id = storable(id)
    for d in (indexed.document for indexed in store.documents([id])):
        return StoredDocument(id=d.id, title=d.title, source=d.source, metadata=dict(d.metadata), text=d.text)
    raise NotFoundError(f"No document has the id {id!r}.")
