"""What a store holds, read from the store itself: its collections, their sizes and their documents."""

from contextlib import closing
from dataclasses import asdict, replace

from graphsvc.results import CollectionInfo, DocumentInfo, DocumentPage, FailedPassage, Stats, StoredDocument
from graphsvc_core.errors import NotFoundError, StoreError
from graphsvc_core.settings import Settings
from graphsvc_core.stores import open_store, require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.plan.origins.stored import outdated_documents

_LISTED_FAILURES = 1000


def describe_collection(settings: Settings, name: str) -> CollectionInfo:
    with closing(open_store(settings.model_copy(update={"collection": name}))) as store:
        try:
            built, counts = require_head(store).settings, store.counts()
        except (NotFoundError, StoreError) as error:
            return CollectionInfo(name=name, problem=str(error))
    return CollectionInfo(
        name=name,
        documents=counts.documents,
        passages=counts.passages,
        extractor=built.extractor,
        encoder=built.encoder,
    )


def stats_of(store: Store) -> Stats:
    head, counts = require_head(store), store.counts()
    outdated = [(id, "", cause) for id, cause in outdated_documents(store)]
    return Stats(
        collection=store.collection,
        **asdict(replace(counts, failed=counts.failed + len(outdated))),
        revision=head.revision,
        settings=asdict(head.settings),
        failures=[
            FailedPassage(document_id=document, passage_id=id, message=cause)
            for document, id, cause in [*outdated, *store.failures(_LISTED_FAILURES)][:_LISTED_FAILURES]
        ],
    )


def list_documents(store: Store, after: str, limit: int) -> DocumentPage:
    require_head(store)
    rows = store.listing(after, limit + 1)
    listed = [DocumentInfo(id=d.id, title=d.title, source=d.source, metadata=dict(d.metadata)) for d in rows[:limit]]
    return DocumentPage(documents=listed, next=listed[-1].id if len(rows) > limit else None)


def read_document(store: Store, id: str) -> StoredDocument:
    require_head(store)
    for d in (indexed.document for indexed in store.documents([id])):
        return StoredDocument(id=d.id, title=d.title, source=d.source, metadata=dict(d.metadata), text=d.text)
    raise NotFoundError(f"No document has the id {id!r}.")
