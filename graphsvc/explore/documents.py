"""Listing, counting and reading documents."""

from bisect import bisect_right
from collections.abc import Set
from dataclasses import replace

from graphsvc.options.exploring import DocumentOptions, DocumentsOptions
from graphsvc.options.filters import Condition, conditions_of
from graphsvc.results import DocumentInfo, DocumentPage, DocumentReference, StoredDocument
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.changes import changed_since
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.references import RELATIONS
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.tokens import storable


def stored_documents(store: Store, options: DocumentsOptions) -> DocumentPage:
    """A plain listing, which waits for no snapshot."""
    require_head(store)
    found = store.listing(storable(options.after), options.limit + 1)
    listed = [DocumentInfo(id=d.id, title=d.title, source=d.source, metadata=dict(d.current_metadata)) for d in found]
    return _page(listed, options.limit, store.counts().documents)


def list_documents(view: View, options: DocumentsOptions) -> DocumentPage:
    snapshot = view.snapshot
    conditions = conditions_of(options.filter)
    key = options.count_by
    passing = view.documents(conditions)
    later = passing[bisect_right(passing, storable(options.after), key=snapshot.document_id) :]
    listed = [
        DocumentInfo(id=d["document_id"], title=d["title"], source=d["source"], metadata=d["metadata"])
        for d in map(snapshot.document, later[: options.limit + 1].tolist())
    ]
    return replace(
        _page(listed, options.limit, len(passing)),
        counts=view.metadata.counts(passing, key)[0] if key else None,
        reason=view.metadata.remark([*conditions, *([Condition(key, ())] if key else [])]),
    )


def read_document(
    store: Store, snapshot: Snapshot, id: str, options: DocumentOptions, keys: Set[str]
) -> StoredDocument:
    """`keys` are those of the filters that made `snapshot`. The store may be ahead of it, and must agree in them."""
    id = storable(id)
    for document in (indexed.document for indexed in store.documents([id])):
        opening = snapshot.opening_of(id)
        if keys and (opening is None or keys & changed_since(snapshot, document)):
            break
        edges = _references(snapshot, opening)
        later = [] if opening is None else sorted(map(snapshot.document_id, snapshot.successors(opening)))
        return StoredDocument(
            id=id,
            title=document.title,
            source=document.source,
            metadata=dict(document.current_metadata),
            text=document.text[options.start :][: options.length],
            characters=len(document.text),
            superseded_by=later[: options.limit],
            references=[edge for edge in edges if edge.document_id == id][: options.limit],
            referenced_by=[edge for edge in edges if edge.target_id == id][: options.limit],
        )
    raise _unknown(id)


def opening_of(snapshot: Snapshot, id: str) -> int:
    """The first passage of a document that may be searched."""
    if (opening := snapshot.opening_of(id := storable(id))) is None:
        raise _unknown(id)
    return opening


def _page(listed: list[DocumentInfo], limit: int, total: int) -> DocumentPage:
    return DocumentPage(
        documents=listed[:limit], next=listed[limit - 1].id if len(listed) > limit else None, total=total
    )


def _unknown(id: str) -> NotFoundError:
    return NotFoundError(f"No document has the id {id!r}. List the ids with `graphsvc documents`.")


def _references(snapshot: Snapshot, opening: int | None) -> list[DocumentReference]:
    passages = snapshot.segment.passages
    edges = snapshot.references.values
    if opening is None or not snapshot.related[opening]:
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
