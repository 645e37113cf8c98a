"""From the options of `index` to what a job on files is given."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypedDict

from graphsvc_core.errors import UsageError
from graphsvc_core.settings import Settings
from graphsvc_core.stores.protocol import Store
from graphsvc_core.vocabulary import Term
from graphsvc_ingest.imported import ImportedTriples
from graphsvc_ingest.readers.folders import Found, find_files
from graphsvc_ingest.readers.records import ReadOptions
from graphsvc_ingest.readers.vocabulary_file import read_vocabulary
from graphsvc_ingest.selection import Extras
from graphsvc_ingest.sync import Sync

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]


class FileOptions(TypedDict, total=False):
    """The flags of `graphsvc index` that say how files are read, what is added to them, and what is deleted."""

    source: str | None
    metadata: Mapping[str, Any] | None
    id_field: str | None
    title_field: str | None
    text_field: str | None
    id_prefix: str
    triples: PathLike | None
    vocabulary: PathLike | None
    summaries: bool
    sync: bool
    max_delete: float | None


class FileJob(NamedTuple):
    found: Found
    settings: Settings
    extras: Extras
    sync: Sync | None


def file_job(store: Store, settings: Settings, paths: Paths, options: FileOptions) -> FileJob:
    """Checks all that can be checked before any model is loaded."""
    if unknown := options.keys() - FileOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise UsageError("A path is empty. Name a file or a folder to index.")
    sync = Sync(options.get("max_delete")) if options.get("sync") else None
    if not sync and options.get("max_delete") is not None:
        raise UsageError("--max-delete is for --sync.")
    reading = ReadOptions(
        source=options.get("source"),
        metadata=options.get("metadata") or {},
        id_field=options.get("id_field"),
        title_field=options.get("title_field"),
        text_field=options.get("text_field"),
        id_prefix=options.get("id_prefix", ""),
    )
    triples, vocabulary = options.get("triples"), options.get("vocabulary")
    own = [store.cache_dir, store.replies.folder, settings.models, triples, vocabulary]
    own += [] if settings.is_neo4j else [settings.store]
    found = find_files([Path(path).expanduser() for path in given], reading, [Path(p).expanduser() for p in own if p])
    if sync:
        sync.check(found)
    if not (sync and store.head()):  # a source may have lost its last file
        found.require_some()
    imported = None
    if triples:
        if settings.passage_words:
            raise UsageError("--triples keeps documents whole. Leave --passage-words out.")
        settings = settings.model_copy(update={"passage_words": 0})
        imported = ImportedTriples(Path(triples).expanduser(), reading.id_prefix)
    return FileJob(found, settings, Extras(imported, options.get("summaries", False), terms_in(vocabulary)), sync)


def terms_in(vocabulary: PathLike | None) -> tuple[Term, ...] | None:
    return read_vocabulary(Path(vocabulary).expanduser()) if vocabulary else None
