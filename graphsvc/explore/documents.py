"""Listing, counting and reading documents."""

from bisect import bisect_right
from collections.abc import Set
from dataclasses import replace

import numpy as np

from graphsvc.explore.sorting import metadata_key_of, sorted_documents
from graphsvc.options.exploring import DocumentOptions, DocumentsOptions
from graphsvc.options.filters import Condition, conditions_of
from graphsvc.results import DocumentInfo, DocumentPage, DocumentReference, StoredDocument
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.dates import iso_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata.changes import changed_since
from graphsvc.snapshot.view import View
from graphsvc_core.dates.documents import dating_of
from graphsvc_core.errors import NotFoundError
from graphsvc_core.records import Document
from graphsvc_core.references import RELATIONS
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.tokens import storable


def stored_documents(store: Store, options: DocumentsOptions) -> DocumentPage | None:
    """A plain listing, which waits for no snapshot; or `None` if only a snapshot can tell one of the dates."""
    require_head(store)
    listed = []
    for document in store.listing(storable(options.after), options.limit + 1):
        dating = dating_of(document)
        if dating and not dating.days:
            return None
        date = dating.readings[0].iso if dating else None
        metadata = dict(document.current_metadata)
        listed.append(
            DocumentInfo(id=document.id, title=document.title, source=document.source, metadata=metadata, date=date)
        )
    return _page(listed, options.limit, store.counts().documents)


def list_documents(view: View, options: DocumentsOptions) -> DocumentPage:
    snapshot = view.snapshot
    conditions = conditions_of(options.filter)
    passing = view.documents(conditions)
    after = storable(options.after)
    if options.sort:
        ordered = sorted_documents(view, passing, options.sort)
        later = ordered[_position_after(snapshot, ordered, after) :]
    else:
        later = passing[bisect_right(passing, after, key=snapshot.document_id) :]
    listed = [_info(snapshot, opening) for opening in later[: options.limit + 1].tolist()]
    keys = [options.count_by, metadata_key_of(options.sort)]
    return replace(
        _page(listed, options.limit, len(passing)),
        counts=view.metadata.counts(passing, options.count_by)[0] if options.count_by else None,
        reason=view.metadata.remark([*conditions, *(Condition(key, ()) for key in keys if key)]),
    )


def _position_after(snapshot: Snapshot, ordered: Array, id: str) -> int:
    if not id:
        return 0
    positions = np.flatnonzero(ordered == snapshot.opening_of(id))
    if not len(positions):
        raise NotFoundError(f"The document {id!r} is no longer in this list. Begin again without `after`.")
    return int(positions[0]) + 1


def _info(snapshot: Snapshot, opening: int) -> DocumentInfo:
    fields = snapshot.document(opening)
    return DocumentInfo(
        id=fields["document_id"],
        title=fields["title"],
        source=fields["source"],
        metadata=fields["metadata"],
        date=iso_of(snapshot.dates["document"][opening]),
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
            date=_date_of(document, snapshot, opening),
            text=document.text[options.start :][: options.length],
            characters=len(document.text),
            superseded_by=later[: options.limit],
            references=[edge for edge in edges if edge.document_id == id][: options.limit],
            referenced_by=[edge for edge in edges if edge.target_id == id][: options.limit],
        )
    raise _unknown(id)


def _date_of(document: Document, snapshot: Snapshot, opening: int | None) -> str | None:
    dating = dating_of(document)
    if dating and dating.days:
        return dating.days.iso
    return iso_of(snapshot.dates["document"][opening]) if dating and opening is not None else None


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
