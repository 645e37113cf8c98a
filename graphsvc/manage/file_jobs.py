"""From the options of `index` to what a job on files is given."""

import os
from dataclasses import replace
from pathlib import Path

from graphsvc.options.declaring import PathLike
from graphsvc.options.files import FileOptions, Paths, UploadOptions
from graphsvc_core.errors import UsageError
from graphsvc_core.schema import Schema
from graphsvc_core.settings import Settings
from graphsvc_core.stores.protocol import Store
from graphsvc_core.vocabulary import TermList, load_vocabulary
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.survey import FileJob
from graphsvc_ingest.plan.tasks import Extras
from graphsvc_ingest.readers.folders import find_files, require_files
from graphsvc_ingest.readers.records import ReadOptions
from graphsvc_ingest.readers.schema_file import read_schema
from graphsvc_ingest.readers.triples import ImportedTriples
from graphsvc_ingest.readers.vocabulary_file import read_vocabulary


def file_job(store: Store, settings: Settings, paths: Paths, options: FileOptions) -> FileJob:
    """Checks all that can be checked before any model is loaded."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise UsageError("A path is empty. Name a file or a folder to index.")
    edit = _edit(options)
    triples = options.triples
    terms = terms_in(options.vocabulary)
    schema = schema_in(options.schema)
    sync = options.sync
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
        options.schema,
        *(each.path for each in lists),
    ]
    listings = find_files(
        [Path(path).expanduser() for path in given],
        [Path(path).expanduser() for path in own if path],
        follow_links=options.follow_links,
    )
    if not (sync and exists):  # a source may have lost its last file
        require_files(listings)
    imported = None
    if triples:
        if settings.passage_words:
            raise UsageError("--triples keeps documents whole. Leave --passage-words out.")
        settings = settings.model_copy(update={"passage_words": 0})
        imported = ImportedTriples(Path(triples).expanduser())
    return FileJob(
        listings, edit, settings, Extras(imported, edit.given.summaries, terms, schema), sync, options.max_delete
    )


def terms_in(vocabulary: PathLike | None) -> TermList | None:
    if not vocabulary:
        return None
    path = Path(vocabulary).expanduser()
    return TermList(str(path.resolve()), read_vocabulary(path))


def schema_in(path: PathLike | None) -> Schema | None:
    return read_schema(Path(path).expanduser()) if path else None


def _edit(options: FileOptions) -> Edit:
    reading = replace(options, metadata=options.metadata or {}).values(UploadOptions)
    given = ReadOptions(**reading, summaries=options.summaries)
    unset = options.unset or ()
    return Edit(given, frozenset([unset] if isinstance(unset, str) else unset))
