"""`KnowledgeGraph`: one collection, to index into and to search."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from graphsvc.drawing import draw, require_neo4j
from graphsvc.export import export_lines
from graphsvc.results import EntityMatch, IndexResult, Mode, SearchResult, Stats
from graphsvc.search.follower import Follower
from graphsvc.search.limits import checked_count, checked_mode, checked_question
from graphsvc.synonyms import Synonyms
from graphsvc_core.errors import UsageError
from graphsvc_core.models.encoder import OnnxEncoder
from graphsvc_core.progress import Progress
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store, require_head
from graphsvc_core.stores.copying import copy_collection
from graphsvc_core.stores.protocol import Store
from graphsvc_core.tokens import storable
from graphsvc_ingest.extractors import load_extractor
from graphsvc_ingest.pipeline import delete_documents, index_documents
from graphsvc_ingest.readers.files import read_paths
from graphsvc_ingest.readers.records import Input, ReadOptions, as_id, read_records

PathLike: TypeAlias = str | os.PathLike[str]
Record: TypeAlias = Mapping[str, Any] | str

# Models are loaded once in a process, however many collections it opens.
_encoder = cache(OnnxEncoder)
_extractor = cache(load_extractor)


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
        progress: Progress | None = None,
    ) -> None:
        self._settings = load_settings(
            store=None if store is None else os.fspath(store),
            collection=collection,
            extractor=extractor,
            spacy_model=spacy_model,
            passage_words=passage_words,
        )
        self._store = open_store(self._settings)
        self._progress = progress or Progress()
        self._follower = Follower(self._store, _encoder, self._progress)
        self.synonyms = Synonyms(self._store, self._progress, self._follower.expire)

    def add(
        self,
        documents: Iterable[Record] | Record,
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> IndexResult:
        """Index records or strings. One with a known id replaces that document; one that is unusable is listed."""
        records = [documents] if isinstance(documents, str | Mapping) else documents
        return self._index(read_records(records, ReadOptions(source, metadata or {})))

    def index(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        id_field: str | None = None,
        title_field: str | None = None,
        text_field: str | None = None,
        id_prefix: str = "",
    ) -> IndexResult:
        """Index files and folders, and prepare the snapshot so that the first search is quick."""
        given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not given or "" in given:
            raise UsageError("A path is empty. Name a file or a folder to index.")
        options = ReadOptions(source, metadata or {}, id_field, title_field, text_field, id_prefix)
        result = self._index(read_paths([Path(path).expanduser() for path in given], options))
        self._follower.current()
        return result

    def search(self, question: str, k: int = 5, *, mode: Mode | None = None, cypher: bool = False) -> SearchResult:
        """The `k` best passages. `mode` is `graph` unless given. `cypher` adds a query that draws their paths."""
        started = time.perf_counter()
        question, k, mode = checked_question(question), checked_count(k), checked_mode(mode or "graph")
        if cypher:
            require_neo4j(self._settings)
        revision, searcher = self._follower.current()
        hits, route, reason = searcher.search(question, k, mode)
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
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _index(self, source: Input) -> IndexResult:
        try:
            outcome = index_documents(self._store, source, self._settings, _encoder, _extractor, self._progress)
        finally:
            self._follower.expire()
        return IndexResult(**vars(outcome))


def _stats(store: Store) -> Stats:
    head = require_head(store)
    return Stats(
        collection=store.collection, **asdict(store.counts()), revision=head.revision, settings=asdict(head.settings)
    )
