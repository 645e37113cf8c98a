"""The jobs that write to a collection: indexing, rebuilding, updating and deleting."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from graphsvc_core.curation import Statement
from graphsvc_core.errors import BudgetSpentError
from graphsvc_core.metadata import Metadata, updated
from graphsvc_core.patience import patient
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.records import GRAPH_VERSION, OLD_GRAPH, CollectionSettings, Failure
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head, require_usable
from graphsvc_core.stores.lease import Commit, writing
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_ingest.collection import choose_extractor, new_settings, require_compatible, with_encoder
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, has_default_pipeline
from graphsvc_ingest.maintenance.overlays import Overlays
from graphsvc_ingest.maintenance.reencoding import reencode
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.changes import record_tasks
from graphsvc_ingest.plan.file_memo import FileMemo
from graphsvc_ingest.plan.losses import plan_losses
from graphsvc_ingest.plan.origins.stored import ORIGINS_ARTIFACT, Origin, dump_origins
from graphsvc_ingest.plan.survey import FileJob, take_survey
from graphsvc_ingest.plan.tasks import Extras, Task, document_mark, import_marks
from graphsvc_ingest.readers.records import Input
from graphsvc_ingest.resolution.synonyms.linking import find_synonyms
from graphsvc_ingest.run.batches import plan_batch
from graphsvc_ingest.run.job import Job
from graphsvc_ingest.run.ray.connection import connected
from graphsvc_ingest.run.workers import Models, Workers, load_extractor

if TYPE_CHECKING:
    from graphsvc_ingest.run.ray.datasets import Cluster

_BATCH = 200  # documents that need no model work
_REFILED = 5000

log = logging.getLogger("graphsvc")


def index_records(
    store: Store, source: Input, wanted: Settings, extras: Extras, models: Models, progress: Progress
) -> Outcome:
    outcome = Outcome()
    with _indexing(store, wanted, extras, models, outcome, progress) as commit:
        words = require_head(store).settings.passage_words
        tasks = record_tasks(store, source.items, words, extras, outcome, progress)
        _index(store, commit, tasks, source.size, extras, models, outcome, progress)
    return outcome


def index_files(store: Store, job: FileJob, models: Models, progress: Progress, ray: str | None = None) -> Outcome:
    """Documents are added before any is deleted, so a moved one reuses its model work and is never absent."""
    outcome, extras = Outcome(), job.extras
    with (
        _joined(ray, job.settings) as cluster,
        _indexing(store, job.settings, extras, models, outcome, progress) as commit,
    ):
        memo = FileMemo(store.cache_dir, job.listings)
        survey = take_survey(store, job, outcome, memo, progress, cluster.read if cluster else None)
        gone, moved, refusal = plan_losses(survey)
        if refusal:
            raise refusal
        if any(seen.file.options.summaries for seen in survey.wanted):
            models.llm.require("A source that was indexed with --summaries (--unset summaries ends that)")
        memo.save()
        outcome.announce()
        _save_origins(store, commit, survey.found.origins, survey.refiled)
        settings = require_head(store).settings
        tasks = survey.tasks(settings.passage_words, partial(cluster.prepare, survey, settings) if cluster else None)
        _index(store, commit, tasks, survey.size, extras, models, outcome, progress, cluster)
        if not any(failure.code == BudgetSpentError.code for failure in outcome.failed):
            arrived = store.stamps(set(moved.values()))
            outcome.deleted = _delete(store, commit, [*gone, *(old for old, new in moved.items() if new in arrived)])
            for claim in survey.found.claims.values():
                claim.origin.renumbered &= bool(claim.unread)
            _save_origins(store, commit, survey.found.origins, {})
        if extras.triples:
            outcome.usage |= extras.triples.counts()
            if unmatched := outcome.usage["unmatched_triples"]:
                log.warning("%s triples belong to no document that was read, and were left out.", f"{unmatched:,}")
    return outcome


def rebuild_graph(store: Store, wanted: Settings | None, models: Models, progress: Progress) -> Outcome:
    """Extract every stored passage that `wanted`'s extractor has not. Vectors, summaries and imports stay.

    With no `wanted` the extractor stays too. What an LLM found is then only resolved again.
    """
    outcome = Outcome()
    require_head(store)
    with _job(store, outcome, progress) as commit:
        settings = require_usable(require_head(store)).settings
        if wanted:
            extractor, spacy_model = choose_extractor(wanted)
            settings = replace(settings, extractor=extractor, spacy_model=spacy_model)
            load_extractor(settings, models)
        with closing(Workers(settings, models)) as workers:
            overlays, extracted = Overlays(store, commit, workers.vectors, progress), set[str]()
            if wanted or settings.extractor != "llm":
                job = Job(store, commit, workers, overlays.resolver(), outcome, progress, settings)
                progress.begin("Rebuilding", "passages", store.counts().documents)
                job.run(_outdated(store, workers, extracted, progress))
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
    with _job(store, Outcome(), progress) as commit, closing(Workers(require_head(store).settings, models)) as workers:
        return Overlays(store, commit, workers.vectors, progress).curate(edit)


def rebuild_vectors(store: Store, models: Models, progress: Progress) -> Outcome:
    """Encode every passage and name with the encoder that `models` wants. Extractions stay."""
    outcome = Outcome()
    require_head(store)
    with _job(store, outcome, progress) as commit:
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


def update_documents(store: Store, ids: Sequence[str], changes: Metadata, progress: Progress) -> Outcome:
    """In one commit, so that no search sees some of them changed."""
    outcome = Outcome()
    require_usable(require_head(store))
    with _job(store, outcome, progress) as commit:
        known = {document.id: document for document in store.described(set(ids))}
        overlays = {id: updated(old.metadata, old.overlay, changes) for id, old in known.items()}
        if overlays := {id: new for id, new in overlays.items() if repr(new) != repr(known[id].overlay)}:  # 1 == True
            commit(Batch(overlays=overlays))
        outcome.updated, outcome.unchanged = len(overlays), len(known) - len(overlays)
        outcome.failed = _unknown(ids, known)
    return outcome


def delete_documents(store: Store, ids: Sequence[str], progress: Progress) -> Outcome:
    outcome = Outcome()
    require_usable(require_head(store))
    with _job(store, outcome, progress) as commit:
        ids = list(dict.fromkeys(ids))
        known = store.stamps(ids)
        outcome.deleted = _delete(store, commit, [id for id in ids if id in known])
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
def _job(store: Store, outcome: Outcome, progress: Progress) -> Iterator[Commit]:
    """Holds the lease, and ends with the synonym pass."""
    with writing(store) as commit:
        yield commit
        find_synonyms(store, commit, progress)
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
    with _job(store, outcome, progress) as commit:
        if proposed and store.head() is None:
            commit(Batch(settings=proposed))
        require_compatible(wanted, stored := require_usable(require_head(store)).settings)
        if stored.graph_version < GRAPH_VERSION:
            log.warning("%s", OLD_GRAPH)
        yield commit


def _index(
    store: Store,
    commit: Commit,
    tasks: Iterable[Task],
    size: float | None,
    extras: Extras,
    models: Models,
    outcome: Outcome,
    progress: Progress,
    cluster: "Cluster | None" = None,
) -> None:
    settings = require_head(store).settings
    with closing(Workers(settings, models)) as workers:
        resolver = Overlays(store, commit, workers.vectors, progress).resolver(extras.vocabulary)
        progress.begin("Indexing", "passages", size)
        Job(store, commit, workers, resolver, outcome, progress).run(cluster.with_work(tasks) if cluster else tasks)
        elsewhere = cluster.usage if cluster else Counter()
        outcome.usage = {name: count + elsewhere[name] for name, count in workers.usage.items()}


def _save_origins(
    store: Store, commit: Commit, known: Sequence[Origin], refiled: Mapping[str, tuple[str, str]]
) -> None:
    """The list comes last: a run that is stopped before it decides the same again."""
    for portion in portions(refiled.items(), _REFILED):
        commit(Batch(refiled=dict(portion), quiet=True))
    if (data := dump_origins(known)) != store.artifacts().get(ORIGINS_ARTIFACT):
        commit(Batch(artifacts={ORIGINS_ARTIFACT: data}, quiet=True))


def _delete(store: Store, commit: Commit, ids: Sequence[str]) -> int:
    for portion in portions(ids, _BATCH):
        commit(plan_batch(store, [], portion, lambda names: []))
    return len(ids)


def _outdated(store: Store, workers: Workers, given: set[str], progress: Progress) -> Iterator[Task]:
    """Adds the id of each to `given`."""
    for indexed in store.documents():
        document, own = indexed.document, [passage for passage in indexed.passages if not passage.summary]
        is_done = all(p.content == workers.content_key(document.heading, p.text) for p in own)
        if indexed.fingerprint and (is_done or import_marks(indexed.fingerprint)):
            progress.advance(0, 1)
        else:
            given.add(document.id)
            marks = tuple(indexed.fingerprint.split()) or (document_mark(document),)
            yield Task(document, marks, [(p.start, p.end) for p in own], 1, is_new=False, previous=indexed)
