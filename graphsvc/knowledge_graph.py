"""`KnowledgeGraph`: one collection, to index into and to search.

Indexing and training are imported by the methods that use them, so that a search loads no reader of files.
"""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, cast

from graphsvc.collection import Collection
from graphsvc.curating import LocalCuration
from graphsvc.curation import Curation
from graphsvc.explore.drawing import draw, require_neo4j
from graphsvc.explore.entities import find_entities, resolve_entity
from graphsvc.explore.facts import list_facts
from graphsvc.explore.neighbourhood import describe_entity
from graphsvc.explore.topics.tree import topic_tree
from graphsvc.manage.catalogue import describe_collection, stats_of
from graphsvc.manage.export import export_lines
from graphsvc.manage.synonyms import Synonyms
from graphsvc.options.declaring import PathLike
from graphsvc.options.exploring import (
    ConnectOptions,
    DocumentOptions,
    DocumentsOptions,
    EntitiesOptions,
    EntityOptions,
    FactsOptions,
    SummaryOptions,
    TopicsOptions,
)
from graphsvc.options.files import FileOptions, IndexOptions, Paths
from graphsvc.options.filters import Filter
from graphsvc.options.labelled import CalibrationOptions, EvaluationOptions, RouterOptions, TokenOptions
from graphsvc.options.search import AskOptions, LocalSearchOptions, RouteOptions, checked_questions
from graphsvc.results import (
    AskResult,
    Calibrated,
    CollectionInfo,
    Compaction,
    Connection,
    DocumentPage,
    EntityDetail,
    EntityMatch,
    Estimate,
    Evaluation,
    FactPage,
    IndexResult,
    RouteResult,
    SearchResult,
    Stats,
    StoredDocument,
    Summary,
    Topic,
    TrainedRouter,
    TrainedTokens,
)
from graphsvc.search.pipeline import search
from graphsvc.training.router import require_trainer
from graphsvc_core.errors import UsageError
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.progress import Progress
from graphsvc_core.schema import load_schema
from graphsvc_core.settings import load_settings
from graphsvc_core.signatures import taking
from graphsvc_core.stores import open_queue, open_store, require_head
from graphsvc_core.stores.copying import copy_collection

Record: TypeAlias = Mapping[str, Any] | str


class KnowledgeGraph:
    """An argument that is left out comes from its GRAPHSVC_* variable, then from graphsvc.toml.

    Nothing is created until the first `add` or `index`. Searches may run from several threads.
    """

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
        settings = load_settings(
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
        self._collection = Collection(settings, progress)
        self._store = self._collection.store
        self._is_named = bool(collection)

    @property
    def synonyms(self) -> Synonyms:
        def look_up(name: str) -> tuple[str, str]:
            row = resolve_entity(view := self._collection.revision().view, name)
            return view.snapshot.entity_id(row), view.snapshot.name(row)

        return Synonyms(self._store, look_up, self._collection.curate)

    @property
    def curation(self) -> Curation:
        return LocalCuration(self._collection)

    def add(
        self,
        documents: Iterable[Record] | Record,
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        vocabulary: PathLike | None = None,
        schema: PathLike | None = None,
        summaries: bool = False,
        max_tokens: int | None = None,
    ) -> IndexResult:
        """Index records or strings. One with a known id replaces that document; one that is unusable is listed."""
        from graphsvc.manage.file_jobs import schema_in, terms_in
        from graphsvc_ingest.jobs import index_records
        from graphsvc_ingest.plan.tasks import Extras
        from graphsvc_ingest.readers.records import ReadOptions, read_records

        records = [documents] if isinstance(documents, str | Mapping) else documents
        given = read_records(records, ReadOptions(source, metadata or {}))
        extras = Extras(summaries=summaries, vocabulary=terms_in(vocabulary), schema=schema_in(schema))
        return self._collection.write(
            partial(index_records, self._store, given, self._collection.settings, extras), max_tokens
        )

    @taking(IndexOptions)
    def index(self, paths: Paths, options: IndexOptions) -> IndexResult:
        """Index files and folders, and prepare the snapshot so that the first search is quick.

        Their options are remembered, until `unset` names them. With `sync`, also delete what their source no longer
        has. A `dry_run` only lists the changes. `ray` is the address of a Ray cluster that does the work.
        """
        return self._collection.index(paths, **options.values())

    @taking(FileOptions)
    def estimate(self, paths: Paths, options: FileOptions) -> Estimate:
        """What `index` would ask of the LLM, allowing for what is stored and cached. Calls and writes nothing."""
        from graphsvc.manage.file_jobs import file_job
        from graphsvc_ingest.plan.dry_run import plan_only
        from graphsvc_ingest.plan.estimate import estimate_job

        settings = self._collection.settings
        progress = self._collection.progress
        survey = plan_only(self._store, file_job(self._store, settings, paths, options), progress).survey
        with closing(Llm(settings, self._store.replies)) as llm:
            return Estimate(**vars(estimate_job(self._store, survey, llm, progress)))

    def rebuild(
        self,
        *,
        extractor: str | None = None,
        encoder: str | None = None,
        schema: PathLike | None = None,
        max_tokens: int | None = None,
    ) -> IndexResult:
        """Move to another extractor or encoder, as it is now set up, from the stored text. Resumes when run again.

        With neither, bring the graph up to this release's rules, and to any new `schema`. That calls no LLM.
        """
        from graphsvc.manage.file_jobs import schema_in
        from graphsvc_ingest.jobs import rebuild_graph, rebuild_vectors

        given = schema_in(schema)
        collection = self._collection
        result = None
        wanted = load_settings(**{**dict(collection.settings), "extractor": extractor, "encoder": encoder})
        if encoder:
            result = collection.write(partial(rebuild_vectors, self._store), None, wanted)
            collection.settings = collection.settings.model_copy(update={"encoder": None})  # as it is stored
        if extractor or given or not encoder:
            usage = Counter(result.usage if result else {})
            result = collection.write(
                partial(rebuild_graph, self._store, wanted if extractor else None, given), max_tokens
            )
            usage.update(result.usage)
            result = dataclasses.replace(result, usage=dict(usage))
            collection.settings = collection.settings.model_copy(update={"extractor": "auto", "spacy_model": None})
        collection.revision()
        return cast(IndexResult, result)

    @taking(LocalSearchOptions)
    def search(self, question: str, options: LocalSearchOptions) -> SearchResult:
        """The `k` best passages. With no `mode`, the router picks. `cypher` adds a query that draws their paths.

        With a `filter`, such as `{"team": ["a", "b"], "year": {"gte": 2020}}`, the search uses no other document.
        `mentions` marks the entities in each hit's text. With a `coverage` level, such as 0.9, a calibration takes
        the place of `k`: the passages hold all the evidence for that share of questions. `context` adds the text
        around each hit, and `previous` has the earlier questions that this one may follow up.
        """
        collection = self._collection
        if options.cypher:
            require_neo4j(collection.settings)
        result = search(collection.revision, question, options, collection.search_llm() if options.llm_steps else None)
        if options.cypher and result.results:
            query, link = draw(result.results, collection.settings, self._store.location)
            result = dataclasses.replace(result, cypher=query, browser_url=link)
        return result

    @taking(LocalSearchOptions)
    def search_many(self, questions: Iterable[str], options: LocalSearchOptions) -> list[SearchResult]:
        """A result for each question, in order. One that cannot be used is refused before any is searched."""
        return [self.search(question, **options.values()) for question in checked_questions(questions)]

    @taking(AskOptions)
    def ask(self, question: str, options: AskOptions) -> AskResult:
        """Search, and have the reader answer from the passages. If it fails, `status` says so and nothing is raised.

        An `iterative` question searches again with each step of the reader's reasoning, up to `rounds` times in all.
        With `allow_direct`, the router may let the reader answer from its own knowledge. With a `coverage` level
        there is also a set of answers, which holds a right one for that share of questions.
        """
        return self._collection.ask(question, **options.values())

    @taking(RouteOptions)
    def route(self, question: str, options: RouteOptions) -> RouteResult:
        """The route that `auto` would take. With no collection, it goes by the question alone."""
        return self._collection.route(question, **options.values())

    @taking(EntitiesOptions)
    def entities(self, options: EntitiesOptions) -> list[EntityMatch]:
        """Entities whose names or aliases are, hold or resemble `query`. With none, those that matter most."""
        return find_entities(self._collection.view(options.filter), options.query, options.k, options.type)

    @taking(FactsOptions)
    def facts(self, options: FactsOptions) -> FactPage:
        """Facts by their subject, predicate or object, each with the sentence that states it."""
        return list_facts(self._collection.view(options.filter, options.as_of), options)

    @taking(EntityOptions)
    def entity(self, name: str, options: EntityOptions) -> EntityDetail:
        """The neighbours, facts and sources of the entity with this name or id."""
        return describe_entity(self._collection.view(options.filter), name, options.limit, options.offset)

    @taking(TopicsOptions)
    def topics(self, options: TopicsOptions) -> list[Topic]:
        """What the collection is about, the largest first. With a topic's id or label: that one, then its children."""
        return self._collection.topics(options)

    def write_guide(self) -> Path | None:
        """On Neo4j, write a page whose links open Browser for this collection, and return its path."""
        from graphsvc.explore.guide import write_guide

        settings = self._collection.settings
        if not settings.is_neo4j or not (head := self._store.head()):
            return None
        return write_guide(self._store, self._collection.view(None), load_schema(head.settings.schema), settings)

    def write_topics(self) -> int:
        """Write all topics into Neo4j, for Browser, and count them. They are removed when a document changes."""
        from graphsvc.explore.topics.browser import on_neo4j, write_topics

        store = on_neo4j(self._store)
        revision = self._collection.revision()
        tree = topic_tree(revision.view, revision.layers)
        write_topics(store, revision.id, revision.view.snapshot, tree)
        return len(tree)

    @taking(SummaryOptions)
    def summarize(self, options: SummaryOptions) -> Summary:
        """Cited sentences on a `document`, an `entity`, a `topic` or the whole collection.

        They are quoted, unless there is an endpoint or a `reader` was named: then that model writes them.
        """
        return self._collection.summarize(options)

    @taking(ConnectOptions)
    def connect(self, a: str, b: str, options: ConnectOptions) -> Connection:
        """What joins two entities, given by name or id: first the passages that hold both, then other entities."""
        return self._collection.connect(a, b, options)

    @taking(DocumentsOptions)
    def documents(self, options: DocumentsOptions) -> DocumentPage:
        """Documents without their text, by id unless a `sort` is given. `total` and `counts` are of all that pass."""
        return self._collection.documents(options)

    @taking(DocumentOptions)
    def document(self, id: str, options: DocumentOptions) -> StoredDocument:
        from graphsvc_ingest.readers.records import as_id

        return self._collection.document(as_id(id), options)

    def update(self, ids: Iterable[str] | str, metadata: Mapping[str, Any]) -> IndexResult:
        """Lay metadata over the documents' own; `None` unsets a key. An unknown id is listed as failed.

        A key stays so until the document's own value changes. The facts that were made from its old value go.
        """
        return self._collection.update(ids, metadata)

    def delete(
        self, ids: Iterable[str] | str = (), *, filter: Filter | None = None, max_delete: float | None = None
    ) -> IndexResult:
        """Remove documents, and all that only they said. An unknown id is listed as failed.

        A `filter` removes those that pass it, unless they are more than the share `max_delete` of their source.
        """
        return self._collection.delete(ids, filter, max_delete)

    @taking(EvaluationOptions)
    def evaluate(self, dataset: PathLike, options: EvaluationOptions) -> Evaluation:
        """Measure this collection on labelled questions: a BEIR folder, or a JSON Lines file.

        With `index`, the folder's corpus goes into a collection of its own, unless this one was named when opened.
        """
        from graphsvc.evaluation.corpus import opened_for
        from graphsvc.evaluation.questions import read_dataset
        from graphsvc.evaluation.report import evaluate

        questions = read_dataset(dataset, options)
        own = self._collection
        if self._is_named or not options.index:
            return evaluate(own, questions, options, is_own=False)
        with opened_for(questions, own.settings, None, own.progress, indexing=True) as other:
            return evaluate(other, questions, options, is_own=True)

    @taking(CalibrationOptions)
    def calibrate(self, dataset: PathLike, options: CalibrationOptions) -> Calibrated:
        """Learn from labelled questions how many passages, or with `answers` how many answers, a `coverage` takes."""
        from graphsvc.evaluation.questions import read_dataset
        from graphsvc.training.calibration import calibrate

        return calibrate(self._collection, read_dataset(dataset, options), options)

    def train_router(self, dataset: PathLike | None = None, **options: Any) -> TrainedRouter:
        """Fit the router to labelled questions, or to `outcomes`. The options are those of `graphsvc train router`."""
        require_trainer()
        from graphsvc.evaluation.questions import read_dataset
        from graphsvc.training.router.fitting import train_router

        given = RouterOptions(**options)
        return train_router(self._collection, read_dataset(dataset, given) if dataset else None, given)

    @taking(TokenOptions)
    def train_tokens(self, dataset: PathLike, options: TokenOptions) -> TrainedTokens:
        """Train virtual tokens for the frozen `reader`, into the file `out`. Resumes when run again."""
        from graphsvc.evaluation.questions import read_dataset
        from graphsvc.training.tokens.lessons import train_tokens

        return train_tokens(self._collection, read_dataset(dataset, options), options)

    def compact(self) -> Compaction:
        """Erase deleted text from the local store, the snapshots and the caches."""
        from graphsvc_ingest.maintenance.erasing import compact_collection
        from graphsvc_ingest.run.workers import Models

        settings = self._collection.settings
        with closing(Llm(settings, self._store.replies)) as llm:
            erased = compact_collection(self._store, Models(settings, llm), self._collection.progress)
        self._forget(only_ended_jobs=True)
        if self._store.head():
            self._collection.revision()
        return Compaction(**asdict(erased))

    def drop(self) -> None:
        """Remove this collection for good."""
        from graphsvc_ingest.maintenance.erasing import drop_collection

        drop_collection(self._store)
        self._forget(only_ended_jobs=False)

    def collections(self) -> list[CollectionInfo]:
        """All collections in this one's store."""
        return [describe_collection(self._collection.settings, name) for name in self._store.collections()]

    def stats(self) -> Stats:
        return stats_of(self._store)

    def copy(self, to: PathLike, *, replace: bool = False) -> Stats:
        """Copy one whole revision to the collection of the same name in another store, and describe the copy."""
        with closing(open_store(load_settings(store=os.fspath(to), collection=self._store.collection))) as target:
            copy_collection(self._store, target, self._collection.progress, replace=replace)
            return stats_of(target)

    def export(self, format: Literal["jsonl", "graphml"] = "jsonl") -> Iterator[str]:
        """The lines of one revision's graph, without line ends. Equal graphs give equal lines."""
        if format not in ("jsonl", "graphml"):
            raise UsageError(f"There is no format {format!r}. Use jsonl or graphml.")
        require_head(self._store)
        return export_lines(self._store, format)

    def close(self) -> None:
        self._collection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _forget(self, *, only_ended_jobs: bool) -> None:
        with closing(open_queue(self._collection.settings)) as queue:
            queue.forget(self._store.collection, only_ended=only_ended_jobs)
        self._collection.follower.forget()
