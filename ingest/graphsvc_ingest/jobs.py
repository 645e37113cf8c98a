"""The jobs that write to a collection: indexing, rebuilding, updating and deleting.

Each holds the collection's lease while it runs. pipeline.py has the steps that a document goes through.
"""

import logging
import time
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from graphsvc_core.curation import Statement
from graphsvc_core.metadata import Metadata
from graphsvc_core.patience import patient
from graphsvc_core.progress import Progress
from graphsvc_core.records import GRAPH_VERSION, OLD_GRAPH, CollectionSettings, Failure
from graphsvc_core.schema import Schema, dump_schema
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.lease import Commit, writing
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_ingest.collection import choose_extractor, new_settings, require_compatible, with_encoder
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, has_default_pipeline
from graphsvc_ingest.maintenance.overlays import Overlays
from graphsvc_ingest.maintenance.reencoding import reencode
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.pipeline import Pipeline
from graphsvc_ingest.plan.changes import record_tasks
from graphsvc_ingest.plan.file_memo import FileMemo
from graphsvc_ingest.plan.origins.stored import answer_questions
from graphsvc_ingest.plan.planning import make_plan
from graphsvc_ingest.plan.survey import FileJob, take_survey
from graphsvc_ingest.plan.tasks import Extras, Task, document_mark, import_marks
from graphsvc_ingest.readers.records import Input
from graphsvc_ingest.resolution.synonyms.linking import find_synonyms
from graphsvc_ingest.run.batches import remove_documents
from graphsvc_ingest.run.files import carry_out
from graphsvc_ingest.run.ray.connection import connected
from graphsvc_ingest.run.workers import Models, Workers, load_extractor

if TYPE_CHECKING:
    from graphsvc_ingest.run.ray.datasets import Cluster

log = logging.getLogger("graphsvc")


def index_records(
    store: Store, source: Input, wanted: Settings, extras: Extras, models: Models, progress: Progress
) -> Outcome:
    outcome = Outcome()
    with _indexing(store, wanted, extras, models, outcome, progress) as commit:
        tasks = record_tasks(store, source.items, extras, outcome, progress)
        with closing(Workers(require_head(store).settings, models)) as workers:
            resolver = Overlays(store, commit, workers, progress).resolver(extras.vocabulary)
            progress.begin("Indexing", "passages", source.size)
            Pipeline(store, commit, workers, resolver, outcome, progress).run(tasks)
            outcome.usage = workers.usage
    return outcome


def index_files(store: Store, job: FileJob, models: Models, progress: Progress, ray: str | None = None) -> Outcome:
    outcome = Outcome()
    extras = job.extras
    with (
        _joined(ray, job.settings) as cluster,
        _indexing(store, job.settings, extras, models, outcome, progress) as commit,
    ):
        memo = FileMemo(store.cache_dir, job.listings)
        plan = make_plan(take_survey(store, job, outcome, memo, progress, cluster.read if cluster else None))
        if plan.losses.refusal:
            raise plan.losses.refusal
        if any(seen.file.options.summaries for seen in plan.survey.wanted):
            models.llm.require("A source that was indexed with --summaries (--unset summaries ends that)")
        memo.save()
        outcome.announce()
        with closing(Workers(require_head(store).settings, models)) as workers:
            carry_out(plan, store, commit, workers, progress, cluster)
        if extras.triples:
            outcome.usage |= extras.triples.counts()
            if unmatched := outcome.usage["unmatched_triples"]:
                log.warning("%s triples belong to no document that was read, and were left out.", f"{unmatched:,}")
    return outcome


def rebuild_graph(
    store: Store, wanted: Settings | None, schema: Schema | None, models: Models, progress: Progress
) -> Outcome:
    """Extract every stored passage that `wanted`'s extractor has not. Vectors, summaries and imports stay.

    With no `wanted` the extractor stays too. What an LLM found is then only resolved again.
    """
    outcome = Outcome()
    require_head(store)
    with _job(store, outcome, models, progress) as commit:
        require_usable(require_head(store))
        _keep_schema(store, commit, schema)
        settings = replace(require_head(store).settings, conforming=False)
        if wanted:
            extractor, spacy_model = choose_extractor(wanted)
            settings = replace(settings, extractor=extractor, spacy_model=spacy_model)
            load_extractor(settings, models)
        with closing(Workers(settings, models)) as workers:
            overlays = Overlays(store, commit, workers, progress)
            resolver = overlays.resolver()
            extracted = set[str]()
            if wanted or settings.extractor != "llm":
                pipeline = Pipeline(store, commit, workers, resolver, outcome, progress, settings)
                progress.begin("Rebuilding", "passages", store.counts().documents)
                pipeline.run(_outdated(store, workers, extracted, progress))
            if not outcome.failed and require_head(store).settings != settings:  # there was no document to commit
                commit(Batch(settings=settings))
            renewed = overlays.renew() - extracted
            outcome.updated += len(renewed)
            outcome.unchanged = store.counts().documents - len(extracted | renewed)
            outcome.usage = workers.usage
    return outcome


def curate(
    store: Store, edit: Callable[[tuple[Statement, ...]], list[Statement]], models: Models, progress: Progress
) -> list[Statement]:
    """Store the edited curation, and apply it. Returns the statements that came or went."""
    require_usable(require_head(store))
    with (
        _job(store, Outcome(), models, progress) as commit,
        closing(Workers(require_head(store).settings, models)) as workers,
    ):
        return Overlays(store, commit, workers, progress).curate(edit)


def rebuild_vectors(store: Store, models: Models, progress: Progress) -> Outcome:
    """Encode every passage and name with the encoder that `models` wants. Extractions stay."""
    outcome = Outcome()
    require_head(store)
    with _job(store, outcome, models, progress) as commit:
        before = require_head(store).settings
        settings = with_encoder(before, models.wanted)
        if settings == before:
            outcome.unchanged = store.counts().documents
        else:
            with closing(Workers(settings, models)) as workers:
                outcome.failed = reencode(store, commit, settings, workers.vectors, progress)
                outcome.updated = store.counts().documents
                outcome.usage = workers.usage
    return outcome


def update_documents(
    store: Store, ids: Sequence[str], changes: Metadata, models: Models, progress: Progress
) -> Outcome:
    """An id may also be the handle of a document in doubt, whose question this answers."""
    outcome = Outcome()
    settings = require_usable(require_head(store)).settings
    with _job(store, outcome, models, progress) as commit, closing(Workers(settings, models)) as workers:
        known = store.described(set(ids))
        changed = Overlays(store, commit, workers, progress).update(known, changes)
        stored = {document.id for document in known}
        answered = answer_questions(store, commit, [id for id in ids if id not in stored], changes)
        outcome.updated = changed + len(answered)
        outcome.unchanged = len(known) - changed
        outcome.failed = _unknown(ids, stored | answered)
    return outcome


def delete_documents(store: Store, ids: Sequence[str], models: Models, progress: Progress) -> Outcome:
    outcome = Outcome()
    require_usable(require_head(store))
    with _job(store, outcome, models, progress) as commit:
        ids = list(dict.fromkeys(ids))
        known = store.stamps(ids)
        outcome.deleted = remove_documents(store, commit, [id for id in ids if id in known])
        outcome.failed = _unknown(ids, known)
    return outcome


def _unknown(ids: Iterable[str], known: Container[str]) -> list[Failure]:
    return [Failure(id, "not_found", f"No document has the id {id!r}.") for id in dict.fromkeys(ids) if id not in known]


@contextmanager
def _joined(address: str | None, wanted: Settings) -> Iterator["Cluster | None"]:
    if address is None:
        yield None
        return
    with connected(address):
        from graphsvc_ingest.run.ray.datasets import Cluster

        yield Cluster(wanted.models)


@contextmanager
def _job(store: Store, outcome: Outcome, models: Models, progress: Progress) -> Iterator[Commit]:
    """Holds the lease, and ends with the synonym pass."""
    with writing(store) as commit:
        yield commit
        find_synonyms(store, commit, models.wanted.models, progress)
        outcome.revision = require_head(store).revision
    if outcome.deleted or outcome.updated:
        time.sleep(store.poll_seconds)  # after which every searcher asks the store before it answers


@contextmanager
def _indexing(
    store: Store, wanted: Settings, extras: Extras, models: Models, outcome: Outcome, progress: Progress
) -> Iterator[Commit]:
    """A job on a collection that has the wanted settings, and is made if there is none."""
    if extras.summaries:
        models.llm.require("--summaries")
    proposed: CollectionSettings | None = None
    if store.head() is None:
        # Models first: a collection must not come into being with settings that cannot work.
        with patient():
            proposed = with_encoder(new_settings(wanted), wanted)
        # Ready triples may leave the default parser nothing to do, and it takes seconds to load.
        if not (extras.triples and proposed.spacy_model == DEFAULT_SPACY_MODEL and has_default_pipeline(wanted.models)):
            load_extractor(proposed, models)
    with _job(store, outcome, models, progress) as commit:
        if proposed and store.head() is None:
            commit(Batch(settings=proposed))
        require_compatible(wanted, stored := require_usable(require_head(store)).settings)
        if stored.graph_version < GRAPH_VERSION:
            log.warning("%s", OLD_GRAPH)
        _keep_schema(store, commit, extras.schema)
        yield commit


def _keep_schema(store: Store, commit: Commit, schema: Schema | None) -> None:
    """Store a schema that was given. `Overlays` then applies it to the stored documents."""
    settings = require_head(store).settings
    if schema is not None and dump_schema(schema) != settings.schema:
        commit(Batch(settings=replace(settings, schema=dump_schema(schema), conforming=True)))


def _outdated(store: Store, workers: Workers, given: set[str], progress: Progress) -> Iterator[Task]:
    """Adds the id of each to `given`."""
    for indexed in store.documents():
        document = indexed.document
        passages = [passage for passage in indexed.passages if not passage.summary]
        spans = [(passage.start, passage.end) for passage in passages]
        is_done = [passage.content for passage in passages] == workers.content_keys(document, spans)
        if indexed.fingerprint and (is_done or import_marks(indexed.fingerprint)):
            progress.advance(0, 1)
        else:
            given.add(document.id)
            marks = tuple(indexed.fingerprint.split()) or (document_mark(document),)
            yield Task(document, marks, 1, is_new=False, spans=spans, previous=indexed)
