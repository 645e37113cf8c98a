"""The jobs that write to a collection: indexing, rebuilding and deleting."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from graphsvc_core.progress import Progress
from graphsvc_core.records import Failure
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_ingest.batches import plan_batch
from graphsvc_ingest.collection import choose_extractor, new_settings, require_compatible
from graphsvc_ingest.job import Job
from graphsvc_ingest.readers.records import Input
from graphsvc_ingest.selection import Extras, Outcome, Task, document_mark, select_tasks
from graphsvc_ingest.synonyms import find_synonyms
from graphsvc_ingest.workers import Models, Workers, load_extractor

_DELETE_BATCH = 200  # documents

log = logging.getLogger("graphsvc")


def index_documents(
    store: Store, source: Input, wanted: Settings, extras: Extras, models: Models, progress: Progress
) -> Outcome:
    outcome = Outcome()
    if extras.summaries:
        models.llm.require("--summaries")
    proposed = None
    if store.head() is None:
        # Models first: a collection must not come into being with settings that cannot work.
        proposed = new_settings(wanted, models.encoder())
        load_extractor(proposed, models)
    with writing(store) as commit:
        if proposed and store.head() is None:
            commit(Batch(settings=proposed))
        settings = require_head(store).settings
        require_compatible(wanted, settings)
        progress.begin("Indexing", "passages", source.size)
        with closing(Workers(settings, models)) as workers:
            tasks = select_tasks(store, source.items, settings.passage_words, extras, outcome, progress)
            Job(store, commit, workers, outcome, progress).run(tasks)
            outcome.usage = workers.usage
        if extras.triples:
            outcome.usage |= extras.triples.counts()
            if unmatched := outcome.usage["unmatched_triples"]:
                log.warning("%s triples belong to no document that was read, and were left out.", f"{unmatched:,}")
        find_synonyms(store, commit, progress)
        outcome.revision = require_head(store).revision
    return outcome


def rebuild_extractions(store: Store, wanted: Settings, models: Models, progress: Progress) -> Outcome:
    """Extract every passage that `wanted`'s extractor has not, from the stored text. Vectors and summaries stay."""
    outcome = Outcome()
    require_head(store)
    with writing(store) as commit:
        extractor, spacy_model = choose_extractor(wanted)
        settings = replace(require_head(store).settings, extractor=extractor, spacy_model=spacy_model)
        load_extractor(settings, models)
        progress.begin("Rebuilding", "passages", store.counts().documents)
        with closing(Workers(settings, models)) as workers:
            Job(store, commit, workers, outcome, progress, settings).run(_outdated(store, workers, outcome, progress))
            outcome.usage = workers.usage
        if not outcome.failed and require_head(store).settings != settings:  # there was no document to commit
            commit(Batch(settings=settings))
        find_synonyms(store, commit, progress)
        outcome.revision = require_head(store).revision
    return outcome


def delete_documents(store: Store, ids: Sequence[str], progress: Progress) -> Outcome:
    require_head(store)
    with writing(store) as commit:
        ids = list(dict.fromkeys(ids))
        known = store.fingerprints(ids)
        present = [id for id in ids if id in known]
        for start in range(0, len(present), _DELETE_BATCH):
            commit(plan_batch(store, [], present[start : start + _DELETE_BATCH], lambda names: []))
        find_synonyms(store, commit, progress)
        missing = [Failure(id, "not_found", f"No document has the id {id!r}.") for id in ids if id not in known]
        return Outcome(deleted=len(present), failed=missing, revision=require_head(store).revision)


def _outdated(store: Store, workers: Workers, outcome: Outcome, progress: Progress) -> Iterator[Task]:
    for indexed in store.documents():
        document, own = indexed.document, [passage for passage in indexed.passages if not passage.summary]
        if indexed.fingerprint and all(p.content == workers.content_key(document.heading, p.text) for p in own):
            outcome.unchanged += 1
            progress.advance(0, 1)
        else:
            marks = tuple(indexed.fingerprint.split()) or (document_mark(document),)
            yield Task(document, marks, [(p.start, p.end) for p in own], 1, is_new=False, previous=indexed)
