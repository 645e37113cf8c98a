"""`KnowledgeGraph`: one collection, to index into and to search."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack

from graphsvc.drawing import draw, require_neo4j
from graphsvc.export import export_lines
from graphsvc.results import EntityMatch, Estimate, FailedPassage, IndexResult, Mode, SearchResult, Stats
from graphsvc.search.follower import Follower
from graphsvc.search.limits import LLM_MODES, checked_count, checked_mode, checked_question
from graphsvc.synonyms import Synonyms
from graphsvc_core.errors import LlmError, UsageError
from graphsvc_core.models.encoder import OnnxEncoder
from graphsvc_core.models.llm import Llm
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings, load_settings
from graphsvc_core.stores import open_store, require_head
from graphsvc_core.stores.copying import copy_collection
from graphsvc_core.stores.protocol import Store
from graphsvc_core.tokens import storable
from graphsvc_ingest.estimate import estimate_job
from graphsvc_ingest.extractors import load_local_extractor
from graphsvc_ingest.imported import ImportedTriples
from graphsvc_ingest.pipeline import delete_documents, index_documents, rebuild_extractions
from graphsvc_ingest.readers.files import read_paths
from graphsvc_ingest.readers.records import Input, ReadOptions, as_id, read_records
from graphsvc_ingest.selection import Extras, Outcome
from graphsvc_ingest.workers import Models

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]
Record: TypeAlias = Mapping[str, Any] | str

# Models are loaded once in a process, however many collections it opens.
_encoder = cache(OnnxEncoder)
_extractor = cache(load_local_extractor)

_LISTED_FAILURES = 1000

log = logging.getLogger("graphsvc")


class FileOptions(TypedDict, total=False):
    """The flags of `graphsvc index` that say how files are read, and what is added to them."""

    source: str | None
    metadata: Mapping[str, Any] | None
    id_field: str | None
    title_field: str | None
    text_field: str | None
    id_prefix: str
    triples: PathLike | None
    summaries: bool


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
        concurrency: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._settings = load_settings(
            store=None if store is None else os.fspath(store),
            collection=collection,
            extractor=extractor,
            spacy_model=spacy_model,
            passage_words=passage_words,
            llm_concurrency=concurrency,
        )
        self._store = open_store(self._settings)
        self._progress = progress or Progress()
        self._follower = Follower(self._store, _encoder, self._progress)
        self._search_llm: Llm | None = None
        self.synonyms = Synonyms(self._store, self._progress, self._follower.expire)

    def add(
        self,
        documents: Iterable[Record] | Record,
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        summaries: bool = False,
        max_tokens: int | None = None,
    ) -> IndexResult:
        """Index records or strings. One with a known id replaces that document; one that is unusable is listed."""
        records = [documents] if isinstance(documents, str | Mapping) else documents
        job = read_records(records, ReadOptions(source, metadata or {})), self._settings, Extras(summaries=summaries)
        return self._run(partial(index_documents, self._store, *job), max_tokens)

    def index(self, paths: Paths, *, max_tokens: int | None = None, **options: Unpack[FileOptions]) -> IndexResult:
        """Index files and folders, and prepare the snapshot so that the first search is quick."""
        result = self._run(partial(index_documents, self._store, *self._file_job(paths, options)), max_tokens)
        self._follower.current()
        return result

    def estimate(self, paths: Paths, **options: Unpack[FileOptions]) -> Estimate:
        """What `index` would ask of the LLM, allowing for what is stored and cached. Calls and writes nothing."""
        with closing(Llm(self._settings, self._store.replies_dir)) as llm:
            return Estimate(**vars(estimate_job(self._store, *self._file_job(paths, options), llm, self._progress)))

    def rebuild(self, *, extractor: str, max_tokens: int | None = None) -> IndexResult:
        """Extract the stored text again with `extractor`, as it is now set up. Resumes when run again."""
        wanted = load_settings(**{**dict(self._settings), "extractor": extractor})
        result = self._run(partial(rebuild_extractions, self._store, wanted), max_tokens)
        self._settings = self._settings.model_copy(update={"extractor": "auto"})  # which follows the collection
        self._follower.current()
        return result

    def search(
        self, question: str, k: int = 5, *, mode: Mode | None = None, cypher: bool = False, llm_steps: bool = False
    ) -> SearchResult:
        """The `k` best passages. `mode` is `graph` unless given. `cypher` adds a query that draws their paths."""
        started = time.perf_counter()
        question, k, mode = checked_question(question), checked_count(k), checked_mode(mode or "graph")
        if cypher:
            require_neo4j(self._settings)
        llm = self._llm_for_search(mode) if llm_steps else None
        revision, searcher = self._follower.current()
        hits, route, reason = searcher.search(question, k, mode, llm)
        query, link = draw(hits, self._settings, self._store.location) if cypher and hits else (None, None)
        return SearchResult(
            question=question,
            mode=mode,
            route=route,
            revision=revision,
            elapsed_ms=round(1000 * (time.perf_counter() - started), 2),
            reason=reason,
            results=hits,
            cypher=query,
            browser_url=link,
        )

    def entities(self, query: str, k: int = 10) -> list[EntityMatch]:
        """Entities whose names are, hold or resemble `query`."""
        query, k = checked_question(query, "name"), checked_count(k)
        return self._follower.current()[1].names.find(query, k)

    def delete(self, ids: Iterable[str] | str) -> IndexResult:
        """Remove documents, and all that only they said. An unknown id is listed as failed."""
        wanted = [storable(as_id(id)) for id in ([ids] if isinstance(ids, str) else ids)]
        try:
            return IndexResult(**vars(delete_documents(self._store, wanted, self._progress)))
        finally:
            self._follower.expire()

    def stats(self) -> Stats:
        return _stats(self._store)

    def copy(self, to: PathLike, *, replace: bool = False) -> Stats:
        """Copy one whole revision to the collection of the same name in another store, and describe the copy."""
        with closing(open_store(load_settings(store=os.fspath(to), collection=self._store.collection))) as target:
            copy_collection(self._store, target, self._progress, replace=replace)
            return _stats(target)

    def export(self, format: Literal["jsonl", "graphml"] = "jsonl") -> Iterator[str]:
        """The lines of one revision's graph, without line ends. Equal graphs give equal lines."""
        if format not in ("jsonl", "graphml"):
            raise UsageError(f"There is no format {format!r}. Use jsonl or graphml.")
        require_head(self._store)
        return export_lines(self._store, format)

    def close(self) -> None:
        if self._search_llm:
            self._search_llm.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _file_job(self, paths: Paths, options: FileOptions) -> tuple[Input, Settings, Extras]:
        if unknown := options.keys() - FileOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not given or "" in given:
            raise UsageError("A path is empty. Name a file or a folder to index.")
        reading = ReadOptions(
            source=options.get("source"),
            metadata=options.get("metadata") or {},
            id_field=options.get("id_field"),
            title_field=options.get("title_field"),
            text_field=options.get("text_field"),
            id_prefix=options.get("id_prefix", ""),
        )
        source = read_paths([Path(path).expanduser() for path in given], reading)
        settings, imported = self._settings, None
        if triples := options.get("triples"):
            if settings.passage_words:
                raise UsageError("--triples keeps documents whole. Leave --passage-words out.")
            settings = settings.model_copy(update={"passage_words": 0})
            imported = ImportedTriples(Path(triples).expanduser(), reading.id_prefix)
        return source, settings, Extras(imported, options.get("summaries", False))

    def _run(self, job: Callable[[Models, Progress], Outcome], max_tokens: int | None) -> IndexResult:
        if max_tokens is not None and max_tokens < 0:
            raise UsageError("--max-tokens cannot be negative.")
        with closing(Llm(self._settings, self._store.replies_dir, max_tokens)) as llm:
            try:
                return IndexResult(**vars(job(Models(_encoder, _extractor, llm), self._progress)))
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
            self._search_llm = Llm(self._settings, self._store.replies_dir)
        self._search_llm.require("--llm-steps")
        return self._search_llm


def _stats(store: Store) -> Stats:
    head = require_head(store)
    return Stats(
        collection=store.collection,
        **asdict(store.counts()),
        revision=head.revision,
        settings=asdict(head.settings),
        failures=[
            FailedPassage(document_id=document, passage_id=id, message=cause)
            for document, id, cause in store.failures(_LISTED_FAILURES)
        ],
    )
