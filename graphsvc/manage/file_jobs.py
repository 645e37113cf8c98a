"""From the options of `index` to what a job on files is given."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from graphsvc_core.errors import UsageError
from graphsvc_core.settings import Settings
from graphsvc_core.stores.protocol import Store
from graphsvc_core.vocabulary import TermList, load_vocabulary
from graphsvc_ingest.plan.origins.stored import Edit
from graphsvc_ingest.plan.survey import FileJob
from graphsvc_ingest.plan.tasks import Extras
from graphsvc_ingest.readers.folders import find_files, require_files
from graphsvc_ingest.readers.records import ReadOptions
from graphsvc_ingest.readers.triples import ImportedTriples
from graphsvc_ingest.readers.vocabulary_file import read_vocabulary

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
    follow_links: bool
    unset: Iterable[str] | str | None


def file_job(store: Store, settings: Settings, paths: Paths, options: FileOptions) -> FileJob:
    """Checks all that can be checked before any model is loaded."""
    if unknown := options.keys() - FileOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise UsageError("A path is empty. Name a file or a folder to index.")
    sync, share = options.get("sync", False), options.get("max_delete")
    if share is not None and not sync:
        raise UsageError("--max-delete is for --sync.")
    if share is not None and not 0 <= share <= 1:
        raise UsageError(f"--max-delete is a share from 0 to 1, not {share:g}.")
    edit, triples, terms = _edit(options), options.get("triples"), terms_in(options.get("vocabulary"))
    if "vocabulary" in edit.unset:
        if terms:
            raise UsageError("--unset vocabulary removes every list. Run it first, and then give --vocabulary.")
        terms = TermList("", ())
    exists = store.head() is not None
    lists = [*(load_vocabulary(store).lists if exists else ()), *([terms] if terms else ())]
    own = [
        store.cache_dir,
        store.replies.folder,
        store.folder,
        settings.models,
        triples,
        *(each.path for each in lists),
    ]
    listings = find_files(
        [Path(path).expanduser() for path in given],
        [Path(path).expanduser() for path in own if path],
        follow_links=options.get("follow_links", False),
    )
    if not (sync and exists):  # a source may have lost its last file
        require_files(listings)
    imported = None
    if triples:
        if settings.passage_words:
            raise UsageError("--triples keeps documents whole. Leave --passage-words out.")
        settings = settings.model_copy(update={"passage_words": 0})
        imported = ImportedTriples(Path(triples).expanduser())
    return FileJob(listings, edit, settings, Extras(imported, edit.given.summaries, terms), sync, share)


def terms_in(vocabulary: PathLike | None) -> TermList | None:
    if not vocabulary:
        return None
    path = Path(vocabulary).expanduser()
    return TermList(str(path.resolve()), read_vocabulary(path))


def _edit(options: FileOptions) -> Edit:
    given = ReadOptions(
        source=options.get("source"),
        metadata=options.get("metadata") or {},
        id_field=options.get("id_field"),
        title_field=options.get("title_field"),
        text_field=options.get("text_field"),
        id_prefix=options.get("id_prefix", ""),
        summaries=options.get("summaries", False),
    )
    unset = options.get("unset") or ()
    return Edit(given, frozenset([unset] if isinstance(unset, str) else unset))
