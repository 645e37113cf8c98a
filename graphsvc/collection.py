"""An open collection: the object that `KnowledgeGraph`, the service, evaluation and training all work on."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any

from graphsvc.answer.drafting import Draft
from graphsvc.answer.pipeline import ask
from graphsvc.answer.readers.choice import no_reader, open_reader, writer_settings
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.summaries.pipeline import summarize
from graphsvc.explore.connections import connect
from graphsvc.explore.documents import list_documents, read_document, stored_documents
from graphsvc.explore.topics.tree import list_topics, topic_tree
from graphsvc.manage.synonyms import Edit
from graphsvc.options.exploring import ConnectOptions, DocumentOptions, DocumentsOptions, SummaryOptions, TopicsOptions
from graphsvc.options.files import IndexOptions, Paths
from graphsvc.options.filters import Condition, Filter, conditions_of
from graphsvc.options.search import AskOptions, RouteOptions, SearchOptions, checked_question
from graphsvc.options.updating import checked_changes
from graphsvc.results import (
    AskResult,
    Change,
    Connection,
    DocumentPage,
    IndexResult,
    RouteResult,
    SearchResult,
    StoredDocument,
    Summary,
    Topic,
)
from graphsvc.search.follower import Follower
from graphsvc.search.pipeline import route_for, search
from graphsvc.search.revision import Revision
from graphsvc.search.routing.choice import Routing
from graphsvc.snapshot.metadata.changes import keys_of
from graphsvc.snapshot.view import View
from graphsvc_core.curation import Statement
from graphsvc_core.errors import ForbiddenError, LlmError, NoCollectionError, UsageError
from graphsvc_core.lazy import lazy
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.signatures import taking
from graphsvc_core.stores import open_store
from graphsvc_core.stores.lease import store_artifact
from graphsvc_core.stores.protocol import Store

if TYPE_CHECKING:
    from graphsvc_ingest.outcome import Outcome
    from graphsvc_ingest.run.workers import Models

ONLY_PART = "This key has a filter, so it may only search and explore the documents that pass it."

log = logging.getLogger("graphsvc")


class Collection:
    """Its store, the revision that searches see, and its models. Threads may share it.

    The service follows the store in its own way, and lends one `reader` to all its collections.
    """

    def __init__(
        self,
        settings: Settings,
        progress: Progress | None = None,
        *,
        follower: type[Follower] = Follower,
        reader: Callable[[], Reader | None] | None = None,
    ) -> None:
        self.settings = settings
        self._store = open_store(settings)
        self._scope: Sequence[Condition] = ()
        self.progress = progress or Progress()
        self.follower = follower(self.store, settings, self.progress)
        self._lent_reader = reader
        self._search_llm: Llm | None = None
        self._editing = threading.Lock()  # so that this process's own edits do not find the collection busy

    def within(self, scope: Sequence[Condition]) -> "Collection":
        """For a caller to whom only the documents that meet `scope` exist. It needs no closing."""
        if not scope:
            return self
        part = copy(self)
        part._scope = (*self._scope, *scope)
        return part

    @property
    def store(self) -> Store:
        """It knows no filter, so all that writes to it or reports on it is refused within a scope."""
        if self._scope:
            raise ForbiddenError(ONLY_PART)
        return self._store

    def revision(self) -> Revision:
        return self.follower.current().within(self._scope) if self._scope else self.follower.current()

    def view(self, filter: Filter | None = None, as_of: str | None = None) -> View:
        """Return the graph as it is shown, in which a short name is its one bearer."""
        return self.revision().view.filtered(conditions_of(filter, as_of)).with_bearers()

    @taking(SearchOptions)
    def search(self, question: str, options: SearchOptions) -> SearchResult:
        return search(self.revision, question, options)

    @taking(AskOptions)
    def ask(self, question: str, options: AskOptions) -> AskResult:
        return ask(
            self.revision, question, options, self.reader, self._writer, self._store.replies, self.settings.models
        )

    def summarize(self, options: SummaryOptions) -> Summary:
        return summarize(self.revision(), options, self._writer(options.max_tokens))

    def topics(self, options: TopicsOptions) -> list[Topic]:
        conditions = conditions_of(options.filter)
        revision = self.revision()
        name = None if options.topic is None else checked_question(options.topic, "topic")
        view = revision.view.filtered(conditions).with_bearers()
        return list_topics(view.snapshot, topic_tree(view, revision.layers), name)

    def connect(self, a: str, b: str, options: ConnectOptions) -> Connection:
        conditions = conditions_of(options.filter)
        revision = self.revision()
        return connect(revision.view.filtered(conditions), revision.id, a, b, options.k)

    def documents(self, options: DocumentsOptions) -> DocumentPage:
        is_plain = not (options.filter or options.count_by or options.sort or self._scope)
        page = stored_documents(self.store, options) if is_plain else None
        return page or list_documents(self.revision().view, options)

    def document(self, id: str, options: DocumentOptions) -> StoredDocument:
        conditions = conditions_of(options.filter)
        snapshot = self.revision().view.filtered(conditions).snapshot
        return read_document(self._store, snapshot, id, options, keys_of([*self._scope, *conditions]))

    @taking(RouteOptions)
    def route(self, question: str, options: RouteOptions) -> RouteResult:
        text = checked_question(question)
        conditions = conditions_of(options.filter)
        routing, view = self.routing()
        is_allowed = options.allow_direct and not (view and conditions)
        draft = Draft(self.reader if is_allowed and routing.router.needs_drafts else None, text)
        direct = draft.uncertainty if is_allowed else None
        if view is None:
            choice = routing.choose_unseen(text, direct)
        else:
            choice = route_for(self.revision, text, options.filter, direct)
        draft.require_reader()
        return RouteResult(
            question=text, route=choice.route, reason=choice.why, features=choice.features, llm_calls=draft.llm_calls
        )

    def routing(self) -> tuple[Routing, View | None]:
        """A router also works with no collection, and then has no view."""
        try:
            revision = self.revision()
        except NoCollectionError:
            if self.settings.collection:  # a name that was given may be mistyped
                raise
            return Routing({}, self.settings), None
        return revision.routing, revision.view

    @taking(IndexOptions)
    def index(self, paths: Paths, options: IndexOptions) -> IndexResult:
        from graphsvc.manage.file_jobs import file_job
        from graphsvc_ingest.jobs import index_files
        from graphsvc_ingest.plan.dry_run import list_changes, plan_only

        job = file_job(self.store, self.settings, paths, options)
        if options.dry_run:
            outcome, changes = list_changes(plan_only(self.store, job, self.progress))
            return IndexResult(**vars(outcome), changes=[Change(id=id, action=action) for id, action in changes])
        result = self.write(partial(index_files, self.store, job, ray=options.ray), options.max_tokens)
        self.revision()  # which builds the snapshot
        return result

    def update(self, ids: Iterable[str] | str, changes: Mapping[str, Any]) -> IndexResult:
        from graphsvc_ingest.jobs import update_documents
        from graphsvc_ingest.readers.records import as_ids, plain

        wanted = as_ids(ids)
        changes = plain(checked_changes(changes))
        with self._editing:
            result = self.write(partial(update_documents, self.store, wanted, changes))
        self.revision()  # which saves the snapshot, for other processes to take at once
        return result

    def delete(
        self, ids: Iterable[str] | str, filter: Filter | None = None, max_delete: float | None = None
    ) -> IndexResult:
        from graphsvc.manage.deleting import doomed
        from graphsvc_ingest.jobs import delete_documents
        from graphsvc_ingest.readers.records import as_ids

        wanted = as_ids(ids)
        with self._editing:
            if filter is not None:
                wanted = doomed(self.revision().view, wanted, filter, max_delete)
            return self.write(partial(delete_documents, self.store, wanted))

    def curate(self, edit: Edit) -> list[Statement]:
        """Returns the statements that came or went."""
        from graphsvc_ingest.jobs import curate
        from graphsvc_ingest.run.workers import Models

        with self._editing, closing(Llm(self.settings, self.store.replies)) as llm:
            try:
                return curate(self.store, edit, Models(self.settings, llm), self.progress)
            finally:
                self.follower.expire()

    def write(
        self,
        job: "Callable[[Models, Progress], Outcome]",
        max_tokens: int | None = None,
        wanted: Settings | None = None,
    ) -> IndexResult:
        from graphsvc_ingest.run.workers import Models

        if max_tokens is not None and max_tokens < 0:
            raise UsageError("--max-tokens cannot be negative.")
        with closing(Llm(self.settings, self.store.replies, max_tokens)) as llm:
            try:
                return IndexResult(**vars(job(Models(wanted or self.settings, llm), self.progress)))
            except (LlmError, KeyboardInterrupt):
                if (usage := llm.usage).get("llm_calls"):
                    spent = usage["llm_calls"], usage["input_tokens"], usage["output_tokens"]
                    log.info("The job had made %d LLM calls (%d tokens in, %d out), whose replies are kept.", *spent)
                raise
            finally:
                self.follower.expire()

    def keep(self, name: str, data: bytes) -> None:
        """Store a calibration, a router or the like."""
        store_artifact(self.store, name, data)
        self.follower.expire()

    @property
    def reader(self) -> Reader | None:
        return self._lent_reader() if self._lent_reader else self._own_reader

    def reader_for(self, purpose: str) -> Reader:
        if (reader := self.reader) is None:
            raise no_reader(purpose)
        return reader

    def search_llm(self) -> Llm:
        if self._search_llm is None or self._search_llm.has_stopped:
            self._search_llm = Llm(self.settings, self.store.replies)
        self._search_llm.require("--llm-steps")
        return self._search_llm

    def close(self) -> None:
        for part in (self._search_llm, vars(self).get("_own_reader"), self.follower, self.store):
            if part:
                part.close()

    def _writer(self, max_tokens: int | None = None) -> Llm | None:
        settings = writer_settings(self.settings)
        return Llm(settings, self._store.replies, max_tokens) if settings else None

    @lazy
    def _own_reader(self) -> Reader | None:
        return open_reader(self.settings)
