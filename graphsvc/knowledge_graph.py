"""`KnowledgeGraph`: one collection, to index into and to search."""

import dataclasses
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from functools import partial
from typing import Any, Literal, Self, TypeAlias, Unpack, cast

from graphsvc.answer.asking import Asking
from graphsvc.answer.readers.choice import open_reader
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.sets.promise import Promise
from graphsvc.explore.drawing import draw, require_neo4j
from graphsvc.explore.neighbourhood import describe_entity
from graphsvc.listener import Listener
from graphsvc.manage.catalogue import describe_collection, list_documents, read_document, stats_of
from graphsvc.manage.export import export_lines
from graphsvc.manage.file_jobs import FileOptions, PathLike, Paths, file_job, terms_in
from graphsvc.manage.synonyms import Synonyms
from graphsvc.options.search import (
    LLM_MODES,
    checked_count,
    checked_mode,
    checked_offset,
    checked_question,
    checked_rounds,
)
from graphsvc.results import (
    AskResult,
    Change,
    CollectionInfo,
    Compaction,
    Connection,
    DocumentPage,
    EntityDetail,
    EntityMatch,
    Estimate,
    IndexResult,
    Mode,
    RouteResult,
    SearchResult,
    Stats,
    StoredDocument,
)
from graphsvc.search.follower import Follower
from graphsvc.search.pipeline import Search
from graphsvc.search.routing.choice import Routing
from graphsvc.snapshot.metadata import Filter, conditions_of
from graphsvc_core.errors import LlmError, NoCollectionError, UsageError
from graphsvc_core.lazy import lazy
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings, load_settings
from graphsvc_core.stores import open_store, require_head
from graphsvc_core.stores.copying import copy_collection
from graphsvc_core.stores.jobs import open_queue
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.maintenance.erasing import compact_collection, drop_collection
from graphsvc_ingest.pipeline import delete_documents, index_files, index_records, rebuild_extractions, rebuild_vectors
from graphsvc_ingest.plan.dry_run import plan_job, survey_only
from graphsvc_ingest.plan.estimate import estimate_job
from graphsvc_ingest.plan.tasks import Extras, Outcome
from graphsvc_ingest.readers.records import ReadOptions, as_id, read_records
from graphsvc_ingest.run.workers import Models

Record: TypeAlias = Mapping[str, Any] | str


log = logging.getLogger("graphsvc")


class KnowledgeGraph:
    """An argument that is left out comes from its GRAPHSVC_* variable, then from graphsvc.toml.

    Nothing is created until the first `add` or `index`. Searches may run from several threads.
    """

    _follower_type = Follower

    def __init__(
        self,
        store: PathLike | None = None,
        collection: str | None = None,
        *,
        extractor: str | None = None,
        spacy_model: str | None = None,
        passage_words: int | None = None,
        encoder: str | None = None,
        reader: str | None = None,
        tokens: PathLike | None = None,
        token_count: int | None = None,
        concurrency: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._settings = load_settings(
            store=None if store is None else os.fspath(store),
            collection=collection,
            extractor=extractor,
            spacy_model=spacy_model,
            passage_words=passage_words,
            encoder=encoder,
            reader=reader,
            tokens=tokens,
            token_count=token_count,
            llm_concurrency=concurrency,
        )
        self._store = open_store(self._settings)
        self._progress = progress or Progress()
        self._follower = self._follower_type(self._store, self._settings, self._progress)
        self._search_llm: Llm | None = None
        self.synonyms = Synonyms(self._store, self._progress, self._follower.expire)

    def add(
        self,
        documents: Iterable[Record] | Record,
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        vocabulary: PathLike | None = None,
        summaries: bool = False,
        max_tokens: int | None = None,
    ) -> IndexResult:
        """Index records or strings. One with a known id replaces that document; one that is unusable is listed."""
        records = [documents] if isinstance(documents, str | Mapping) else documents
        given = read_records(records, ReadOptions(source, metadata or {}))
        extras = Extras(summaries=summaries, vocabulary=terms_in(vocabulary))
        return self._run(partial(index_records, self._store, given, self._settings, extras), max_tokens)

    def index(
        self,
        paths: Paths,
        *,
        dry_run: bool = False,
        max_tokens: int | None = None,
        ray: str | None = None,
        **options: Unpack[FileOptions],
    ) -> IndexResult:
        """Index files and folders, and prepare the snapshot so that the first search is quick.

        Their options are remembered, until `unset` names them. With `sync`, also delete what their source no longer
        has. A `dry_run` only lists the changes. `ray` is the address of a Ray cluster that does the work.
        """
        job = file_job(self._store, self._settings, paths, options)
        if dry_run:
            outcome, changes = plan_job(survey_only(self._store, job, self._progress))
            return IndexResult(**vars(outcome), changes=[Change(id=id, action=action) for id, action in changes])
        result = self._run(partial(index_files, self._store, job, ray=ray), max_tokens)
        self._follower.current()
        return result

    def estimate(self, paths: Paths, **options: Unpack[FileOptions]) -> Estimate:
        """What `index` would ask of the LLM, allowing for what is stored and cached. Calls and writes nothing."""
        job = file_job(self._store, self._settings, paths, options)
        survey = survey_only(self._store, job, self._progress)
        with closing(Llm(self._settings, self._store.replies)) as llm:
            return Estimate(**vars(estimate_job(self._store, survey, llm, self._progress)))

    def rebuild(
        self, *, extractor: str | None = None, encoder: str | None = None, max_tokens: int | None = None
    ) -> IndexResult:
        """Move to another extractor or encoder, as it is now set up, from the stored text. Resumes when run again."""
        if not (extractor or encoder):
            raise UsageError("Say what to rebuild with: --extractor, --encoder or both.")
        wanted = load_settings(**{**dict(self._settings), "extractor": extractor, "encoder": encoder})
        result = None
        if encoder:
            result = self._run(partial(rebuild_vectors, self._store), None, wanted)
            self._settings = self._settings.model_copy(update={"encoder": None})  # which follows the collection
        if extractor:
            usage = Counter(result.usage if result else {})
            result = self._run(partial(rebuild_extractions, self._store, wanted), max_tokens)
            usage.update(result.usage)
            result = dataclasses.replace(result, usage=dict(usage))
            self._settings = self._settings.model_copy(update={"extractor": "auto", "spacy_model": None})
        self._follower.current()
        return cast(IndexResult, result)

    def search(
        self,
        question: str,
        k: int = 5,
        *,
        mode: Mode | None = None,
        filter: Filter | None = None,
        coverage: float | None = None,
        cypher: bool = False,
        llm_steps: bool = False,
        mentions: bool = False,
    ) -> SearchResult:
        """The `k` best passages. With no `mode`, the router picks. `cypher` adds a query that draws their paths.

        With a `filter`, such as `{"team": ["a", "b"], "year": {"gte": 2020}}`, the search uses no other document.
        `mentions` marks the entities in each hit's text. With a `coverage` level, such as 0.9, a calibration takes
        the place of `k`: the passages hold all the evidence for that share of questions.
        """
        if cypher:
            require_neo4j(self._settings)
        if llm_steps and coverage is not None:
            raise UsageError("A calibration does not cover --llm-steps. Drop one of the two.")
        llm = self._llm_for_search(checked_mode(mode or "auto")) if llm_steps else None
        result = Search(self._follower, question, k, mode, filter, mentions=mentions, coverage=coverage).finish(llm)
        if cypher and result.results:
            query, link = draw(result.results, self._settings, self._store.location)
            result = dataclasses.replace(result, cypher=query, browser_url=link)
        return result

    def ask(
        self,
        question: str,
        k: int = 5,
        *,
        mode: Mode | None = None,
        filter: Filter | None = None,
        coverage: float | None = None,
        allow_direct: bool = False,
        iterative: bool = False,
        rounds: int | None = None,
        mentions: bool = False,
        listener: Listener | None = None,
    ) -> AskResult:
        """Search, and have the reader answer from the passages. If it fails, `status` says so and nothing is raised.

        An `iterative` question searches again with each step of the reader's reasoning, up to `rounds` times in all.
        With `allow_direct`, the router may let the reader answer from its own knowledge. With a `coverage` level
        there is also a set of answers, which holds a right one for that share of questions.
        """
        rounds, listener = checked_rounds(rounds, iterative=iterative), listener or Listener()
        if allow_direct and mode not in (None, "auto"):
            raise UsageError("Only the router takes the direct route. Leave the mode at auto, or drop --allow-direct.")
        if coverage is not None and (iterative or allow_direct):
            raise UsageError("A calibration covers neither --iterative nor --allow-direct. Drop those, or --coverage.")
        first = Search(self._follower, question, k, mode, filter, mentions=mentions, coverage=coverage)
        if first.calibration and coverage:
            promise = Promise(first.calibration, coverage, self._reader, (self._store.replies, self._settings.models))
            ranking = first.rank()
            found = first.cut(ranking, min((chain.conformity for chain in promise.chains(ranking)), default=0))
            return Asking(found, self._reader, listener).answer_with_set(promise, ranking)
        found = first.finish(allow_direct=allow_direct and self._reader is not None)
        asking = Asking(found, self._reader, listener)
        if found.route == "direct" and (direct := asking.answer_directly(first.finish)):
            return direct
        if iterative:
            asking.iterate(partial(self.search, k=k, mode=mode, filter=filter, mentions=mentions), k, rounds)
        return asking.answer()

    def route(self, question: str, *, filter: Filter | None = None, allow_direct: bool = False) -> RouteResult:
        """The route that `auto` would take. With no collection, it goes by the question alone."""
        text, conditions = checked_question(question), conditions_of({} if filter is None else filter)
        try:
            searcher = self._follower.current()[1]
        except NoCollectionError:
            if self._settings.collection:  # a name that was given may be mistyped
                raise
            routing = Routing({}, self._settings)
            choice = routing.router.choose(routing.sources(text, None, routing.router), allow_direct=allow_direct)
        else:
            searcher = searcher.filtered(conditions) if conditions else searcher
            choice = searcher.choose(searcher.encoded(text, "auto"), allow_direct=allow_direct and not conditions)
        return RouteResult(question=text, route=choice.route, reason=choice.why, features=choice.features)

    def entities(self, query: str, k: int = 10) -> list[EntityMatch]:
        """Entities whose names are, hold or resemble `query`."""
        query, k = checked_question(query, "name"), checked_count(k)
        return self._follower.current()[1].names.find(query, k)

    def entity(self, name: str, *, limit: int = 20, offset: int = 0) -> EntityDetail:
        """The neighbours, facts and sources of the entity with this name or id."""
        name, limit, offset = checked_question(name, "name"), checked_count(limit), checked_offset(offset)
        searcher = self._follower.current()[1]
        return describe_entity(searcher.snapshot, searcher.names.resolve(name), limit, offset)

    def connect(self, a: str, b: str, k: int = 5) -> Connection:
        """What joins two entities, given by name or id: first the passages that hold both, then other entities."""
        names, k = [checked_question(name, "name") for name in (a, b)], checked_count(k)
        revision, searcher = self._follower.current()
        first, second = map(searcher.names.resolve, names)
        if first == second:
            raise UsageError("Those are one entity. Name two different ones.")
        a, b = map(searcher.snapshot.name, (first, second))
        return Connection(a=a, b=b, revision=revision, results=searcher.joins(first, second, k))

    def documents(self, *, after: str = "", limit: int = 100) -> DocumentPage:
        """Documents in the order of their ids, without their text."""
        return list_documents(self._store, storable(after), checked_count(limit))

    def document(self, id: str) -> StoredDocument:
        return read_document(self._store, storable(as_id(id)))

    def delete(self, ids: Iterable[str] | str) -> IndexResult:
        """Remove documents, and all that only they said. An unknown id is listed as failed."""
        wanted = [storable(as_id(id)) for id in ([ids] if isinstance(ids, str) else ids)]
        try:
            return IndexResult(**vars(delete_documents(self._store, wanted, self._progress)))
        finally:
            self._follower.expire()

    def compact(self) -> Compaction:
        """Erase deleted text from the local store, the snapshots and the caches."""
        erased = compact_collection(self._store)
        self._forget_jobs(only_ended=True)
        self._follower.forget()
        if self._store.head():
            self._follower.current()
        return Compaction(**asdict(erased))

    def drop(self) -> None:
        """Remove this collection for good."""
        drop_collection(self._store)
        self._forget_jobs(only_ended=False)
        self._follower.forget()

    def collections(self) -> list[CollectionInfo]:
        """All collections in this one's store."""
        return [describe_collection(self._settings, name) for name in self._store.collections()]

    def stats(self) -> Stats:
        return stats_of(self._store)

    def copy(self, to: PathLike, *, replace: bool = False) -> Stats:
        """Copy one whole revision to the collection of the same name in another store, and describe the copy."""
        with closing(open_store(load_settings(store=os.fspath(to), collection=self._store.collection))) as target:
            copy_collection(self._store, target, self._progress, replace=replace)
            return stats_of(target)

    def export(self, format: Literal["jsonl", "graphml"] = "jsonl") -> Iterator[str]:
        """The lines of one revision's graph, without line ends. Equal graphs give equal lines."""
        if format not in ("jsonl", "graphml"):
            raise UsageError(f"There is no format {format!r}. Use jsonl or graphml.")
        require_head(self._store)
        return export_lines(self._store, format)

    def close(self) -> None:
        if self._search_llm:
            self._search_llm.close()
        if reader := vars(self).get("_reader"):
            reader.close()
        self._follower.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @lazy
    def _reader(self) -> Reader | None:
        return open_reader(self._settings)

    def _forget_jobs(self, *, only_ended: bool) -> None:
        with closing(open_queue(self._settings)) as queue:
            queue.forget(self._store.collection, only_ended=only_ended)

    def _run(
        self, job: Callable[[Models, Progress], Outcome], max_tokens: int | None, wanted: Settings | None = None
    ) -> IndexResult:
        if max_tokens is not None and max_tokens < 0:
            raise UsageError("--max-tokens cannot be negative.")
        with closing(Llm(self._settings, self._store.replies, max_tokens)) as llm:
            try:
                return IndexResult(**vars(job(Models(wanted or self._settings, llm), self._progress)))
            except (LlmError, KeyboardInterrupt):
                if (usage := llm.usage).get("llm_calls"):
                    spent = usage["llm_calls"], usage["input_tokens"], usage["output_tokens"]
                    log.info("The job had made %d LLM calls (%d tokens in, %d out), whose replies are kept.", *spent)
                raise
            finally:
                self._follower.expire()

    def _llm_for_search(self, mode: Mode) -> Llm:
        if mode not in LLM_MODES:
            raise UsageError(f"--llm-steps is for the modes {' and '.join(LLM_MODES)}.")
        if self._search_llm is None or self._search_llm.has_stopped:
            self._search_llm = Llm(self._settings, self._store.replies)
        self._search_llm.require("--llm-steps")
        return self._search_llm
