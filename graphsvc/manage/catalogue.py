"""What a store holds, read from the store itself: its collections and their sizes."""

from contextlib import closing
from dataclasses import asdict, replace

from graphsvc.results import CollectionInfo, FailedPassage, Stats
from graphsvc_core.errors import NotFoundError, StoreError
from graphsvc_core.records import GRAPH_VERSION, OLD_GRAPH
from graphsvc_core.settings import Settings
from graphsvc_core.stores import open_store, require_head
from graphsvc_core.stores.protocol import Store

_LISTED_FAILURES = 1000


def describe_collection(settings: Settings, name: str) -> CollectionInfo:
    with closing(open_store(settings.model_copy(update={"collection": name}))) as store:
        try:
            built = require_head(store).settings
            counts = store.counts()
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
    from graphsvc_ingest.plan.origins.stored import outdated_documents

    head = require_head(store)
    counts = store.counts()
    outdated = [(id, "", cause) for id, cause in outdated_documents(store)]
    return Stats(
        collection=store.collection,
        **asdict(replace(counts, failed=counts.failed + len(outdated))),
        revision=head.revision,
        settings=asdict(head.settings),
        advice=OLD_GRAPH if head.settings.graph_version < GRAPH_VERSION else None,
        failures=[
            FailedPassage(document_id=document, passage_id=id, message=cause)
            for document, id, cause in [*outdated, *store.failures(_LISTED_FAILURES)][:_LISTED_FAILURES]
        ],
    )
