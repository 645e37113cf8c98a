"""Documents from a collection of format 1, which stored neither their folders nor their options.

The store's own migration gives those of each source one *unplaced* origin. Which folder that is, and how it was read,
can only be worked out when a folder is next indexed, so the planning of a run asks the functions here.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from graphsvc_core.portions import portions
from graphsvc_core.records import Document, IndexedDocument
from graphsvc_core.stores.protocol import UNPLACED, Stamp, Store
from graphsvc_core.text.keys import KEY_LENGTH
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.origins.stored import Origin
from graphsvc_ingest.readers.files import documents_in, is_known_by_place
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import holds_records
from graphsvc_ingest.readers.records import ReadOptions, as_id

_PORTION = 200
_HASH = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}$")


def unplaced_key(source: str) -> str:
    """Return the key of the origin that the migration gave to a source's documents."""
    return UNPLACED + source


def is_unplaced(origin_key: str) -> bool:
    """Whether this origin began as a source of format 1. It keeps its key once its folder is known."""
    return origin_key.startswith(UNPLACED)


def unplaced_origin(
    store: Store,
    source: str,
    stored: Mapping[str, list[str]],
    files: Mapping[str, File],
    edit: Edit,
    *,
    is_folder: bool,
) -> Origin:
    """Return the origin of a source, with the options that its documents show.

    `stored` has the ids of each file's documents, and `files` those of the files that the folder at hand has.
    """
    origin = Origin(unplaced_key(source), source, None)
    origin.adopt(_former_scopes(store, stored, files, edit, is_folder=is_folder))
    return origin


def widen_to_folder(origin: Origin, path: str) -> None:
    """Give a folder the options that all the origin's single files have in common."""
    files = {name: origin.options(name) for name in origin.scopes}
    origin.adopt({path: _in_common(files.values()), **files})


def texts_as_stored(origin: Origin, texts: frozenset[str]) -> frozenset[str]:
    """Return the texts of a file as format 1 would have stored them, if the origin is of it: a row lacked its cells."""
    if not is_unplaced(origin.key):
        return texts
    return frozenset(text.rpartition("\n\n")[0] or text for text in texts)


def is_row_without_id(id: str, stamp: Stamp) -> bool:
    """Whether it is a record that format 1 knew by a hash. Elsewhere such an id is a record's own, as MongoDB's are."""
    return is_unplaced(stamp.origin) and bool(_HASH.search(id))


def _former_scopes(
    store: Store, stored: Mapping[str, list[str]], files: Mapping[str, File], edit: Edit, *, is_folder: bool
) -> dict[str, ReadOptions]:
    """Return the options that each path must have been indexed with, labels included."""
    fields = ReadOptions(title_field=edit.given.title_field, text_field=edit.given.text_field)
    scopes = {}
    for names in portions(stored, _PORTION):
        for indexed in store.documents([stored[name][0] for name in names]):
            name = indexed.document.file
            file = replace(files[name], options=fields) if name in files and holds_records(name) else None
            if options := _options_of(indexed, file):
                scopes[name] = options
    if not (is_folder or any("/" in name for name in stored)):
        return scopes  # they may be single files, of a folder that was never indexed
    root = _in_common(scopes.values())
    return {"": root, **{name: options for name, options in scopes.items() if options != root}}


def _in_common(options: Collection[ReadOptions]) -> ReadOptions:
    first = next(iter(options), ReadOptions())
    return ReadOptions(
        metadata={k: v for k, v in first.metadata.items() if all((k, v) in o.metadata.items() for o in options)},
        id_field=first.id_field if all(o.id_field == first.id_field for o in options) else None,
        id_prefix=first.id_prefix if all(o.id_prefix == first.id_prefix for o in options) else "",
        summaries=bool(options) and all(o.summaries for o in options),
    )


def _options_of(indexed: IndexedDocument, file: File | None) -> ReadOptions | None:
    """Return the options under which `file` gives this stored document, or `None` if there are none."""
    stored = indexed.document
    summaries = indexed.is_summarised
    if not holds_records(stored.file):
        prefix = stored.id.removesuffix(f"{stored.source}/{stored.file}")
        return ReadOptions(metadata=stored.metadata, id_prefix=prefix, summaries=summaries)
    reads = documents_in(file) if file else []
    text_field = _field_with(stored.text, reads)
    title_field = _field_with(stored.title, reads)
    if file and (text_field or title_field):
        text_field = text_field or file.options.text_field
        title_field = title_field or file.options.title_field
        reads = documents_in(replace(file, options=ReadOptions(text_field=text_field, title_field=title_field)))
    # The record with the same text comes first; if it was edited, one with the same id will do.
    for read in sorted(reads, key=lambda read: not _is_same(read, stored)):
        for field, id in _possible_ids(read, stored):
            if is_known_by_place(id) and _is_same(read, stored):  # format 1 knew such a record by a hash
                id = stored.id[-KEY_LENGTH:]
            if stored.id == id or (stored.id.endswith(id) and _is_same(read, stored)):
                added = {key: value for key, value in stored.metadata.items() if key not in read.metadata}
                if field:
                    added = {key: value for key, value in added.items() if str(value) != read.id}
                return ReadOptions(None, added, field, title_field, text_field, stored.id.removesuffix(id), summaries)
    return None


def _is_same(read: Document, stored: Document) -> bool:
    """Whether the two have the same text. In format 1, a row's text lacked its other cells."""
    return f"{read.text}\n\n".startswith(f"{stored.text}\n\n")


def _field_with(value: str, reads: list[Document]) -> str | None:
    """Return the field that gave a stored text or title, if that was not the usual one."""
    if not value or any(value in (read.text, read.title) or read.text.startswith(f"{value}\n\n") for read in reads):
        return None
    return next((key for read in reads for key, other in read.metadata.items() if other == value), None)


def _possible_ids(read: Document, stored: Document) -> list[tuple[str | None, str]]:
    """Return each field that may have given the id, with that id. Such a field is not in the stored metadata."""
    missing = {key: value for key, value in read.metadata.items() if key not in stored.metadata}
    return [*((key, as_id(v)) for key, v in missing.items() if type(v) in (str, int) and v != ""), (None, read.id)]
