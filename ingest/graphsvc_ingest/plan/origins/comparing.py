"""Comparing files with the documents that were stored from another place."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from graphsvc_core.metadata import without_keys
from graphsvc_core.records import Document
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.migration import format_1, markup
from graphsvc_ingest.plan.likeness import RELATED, Likeness
from graphsvc_ingest.plan.origins.labels import is_within, joined, relative
from graphsvc_ingest.plan.origins.stored import Origin
from graphsvc_ingest.readers.files import documents_in
from graphsvc_ingest.readers.folders import File

_FILES = 20  # of a folder, that a guess looks at
_DOCUMENTS = 5  # of each of those files

_T = TypeVar("_T")


class StoredPath:
    """What was indexed from a `path` of an origin. Files are named from there, so a single file has the name ""."""

    def __init__(self, store: Store, origin: Origin, path: str = "") -> None:
        self._store = store
        self._origin = origin
        self._path = path
        vanished = set(origin.vanished)
        ids = defaultdict(list)
        for id, stamp in sorted(store.stamps_from(origin.key, path).items()):
            if id not in vanished and is_within(stamp.file, path):
                ids[relative(stamp.file, path)].append(id)
        self.ids: dict[str, list[str]] = dict(ids)  # of the documents, by file

    def is_unchanged(self, files: Mapping[str, File]) -> bool:
        """Whether these are the very same files with the very same texts, none more and none less."""
        return bool(self.ids) and self.ids.keys() <= files.keys() and self.has(files)

    def has(self, files: Mapping[str, File]) -> bool:
        """Whether each of these files holds exactly what is stored from it."""
        return all(self._has(name, file) for name, file in files.items())

    def resembles(self, files: Mapping[str, File]) -> bool:
        """A guess: whether half of the files of the same names may be the stored ones, after edits."""
        verdicts = []
        for name in _sample(sorted(self.ids.keys() & files.keys()), _FILES):
            stored = self._store.documents(_sample(self.ids[name], _DOCUMENTS))
            likeness = Likeness({indexed.document.id: indexed.document.text for indexed in stored})
            shares = (share for text in self.read(name, files[name]) for share in likeness.of(text).values())
            verdicts.append(any(share >= RELATED for share in shares))
        return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)

    def texts(self, name: str) -> frozenset[str]:
        """Return the texts that are stored from the file of this name."""
        return frozenset(indexed.document.text for indexed in self._store.documents(self.ids.get(name, ())))

    def read(self, name: str, file: File) -> frozenset[str]:
        """Return the texts of a file, when it is read as the stored one of that name was."""
        return frozenset(document.text for document in self._documents_in(name, file))

    def _documents_in(self, name: str, file: File) -> list[Document]:
        return documents_in(replace(file, options=self._origin.reading(joined(self._path, name))))

    def _has(self, name: str, file: File) -> bool:
        whole_name = joined(self._path, name)
        if whole_name in self._origin.unreadable:  # what is stored is an older version
            return True
        if file.kind == "markdown":
            return self._has_markdown(name, file)
        stored = [indexed.document for indexed in self._store.documents(self.ids.get(name, ()))]
        read = self._documents_in(name, file)
        stored_texts = frozenset(document.text for document in stored)
        read_texts = frozenset(document.text for document in read)
        if whole_name in self._origin.with_twins:
            has_texts = stored_texts <= read_texts
        else:
            has_texts = stored_texts in (read_texts, format_1.texts_as_stored(self._origin, read_texts))
        return has_texts and _have_the_same_fields(stored, read)

    def _has_markdown(self, name: str, file: File) -> bool:
        """Two such files may have the same text, and differ in their front matter or in their links."""
        stored = [indexed.document for indexed in self._store.documents(self.ids.get(name, ()))]
        read = [document for document in self._documents_in(name, file) if document.text.strip()]
        if not stored or not read:
            return not any(document.text.strip() for document in (*stored, *read))
        return _says_the_same(stored[0], read[0]) or _says_the_same(markup.read_again(stored[0]), read[0])


def _says_the_same(stored: Document, read: Document) -> bool:
    return _has_fields_of(stored, read) and (stored.text, stored.links) == (read.text, read.links)


def _have_the_same_fields(stored: list[Document], read: list[Document]) -> bool:
    """Two records may have the same text, and differ in a field that decides who sees them."""
    by_text = defaultdict(list)
    for document in read:
        by_text[document.text].append(document)
    alike = (document for document in stored if document.text in by_text)
    return all(any(_has_fields_of(document, other) for other in by_text[document.text]) for document in alike)


def _has_fields_of(stored: Document, read: Document) -> bool:
    fields = without_keys(read.fields, stored.label_keys)
    return all(stored.metadata.get(key) == value for key, value in fields.items())


def _sample(items: list[_T], most: int) -> list[_T]:
    """Return up to `most` of the items, equally far apart."""
    return items[:: -(-len(items) // most) or 1]
