"""Telling a folder that has moved from another of the same name, by comparing its files with what is stored."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from graphsvc_core.records import Document
from graphsvc_core.stores.protocol import Store
from graphsvc_core.tokens import words
from graphsvc_ingest.plan.origins import Edit, Origin
from graphsvc_ingest.readers.files import read_quietly
from graphsvc_ingest.readers.folders import File, Folder, Listing, clean_name, file_at, folder_at

_FILES, _DOCUMENTS = 20, 5  # that are compared: of an origin, and of each file
_RECORDS = 20_000  # that are read of one file
_NEAR = 0.5  # the share of words that an edited text keeps, and what such a text counts for
_GROWTH = 1.25  # a copy may have this many times the files: some give no document


class View(NamedTuple):
    """A listing as seen from `folder`, in which its names begin with `prefix`."""

    listing: Listing
    folder: Folder
    prefix: str

    @property
    def name(self) -> str:
        return clean_name(Path(self.folder.path).name) if self.prefix else self.listing.name

    def files(self, names: Sequence[str]) -> dict[str, File]:
        """Those of `names` that are there."""
        listed = {self.prefix + file.name: file for file in self.listing.files}
        beyond = self.listing.local and (self.prefix or not self.listing.whole)
        found = {name: listed.get(name) or (file_at(self.folder, name) if beyond else None) for name in names}
        return {name: replace(file, name=name) for name, file in found.items() if file}


class Evidence(NamedTuple):
    """Numbers of files, and for a sample of those `present`: 1 if it is as stored, down to 0 if it is unlike that."""

    stored: int
    present: int
    likeness: list[float]

    @property
    def bears_out(self) -> bool:
        return 2 * sum(map(bool, self.likeness)) >= len(self.likeness) > 0

    @property
    def score(self) -> float:
        return fmean(self.likeness) * self.present / self.stored if self.likeness else 0


def views(listing: Listing) -> Iterator[View]:
    """From its own folder, and then from each that holds it."""
    if listing.folder:
        yield View(listing, listing.folder, "")
        path = Path(listing.folder.path)
        for parent in path.parents if listing.local else ():
            yield View(listing, folder_at(parent), clean_name(f"{path.relative_to(parent).as_posix()}/"))


def is_same(store: Store, origin: Origin, view: View, edit: Edit) -> bool:
    """The less that speaks for it beforehand, the more alike the files must be."""
    if not (old := origin.folder):
        return False
    new, listing = view.folder, view.listing
    hinted = old.inode == new.inode != 0 if old.host == new.host else old.path == new.path
    namesake = Path(old.path).name == Path(new.path).name
    gone = listing.local and _is_empty(old.path)
    if not (hinted or (namesake and (gone or not view.prefix)) or (gone and not view.prefix)):
        return False
    evidence = compare(store, origin, view, edit)
    if hinted:
        return evidence.bears_out
    if gone:
        return evidence.score > _NEAR and (namesake or 2 * evidence.stored >= len(listing.files))
    return evidence.score == 1 and len(listing.files) <= _GROWTH * evidence.stored


def compare(store: Store, origin: Origin, view: View, edit: Edit) -> Evidence:
    stored = ids_by_file(store, origin.key)
    present = view.files(sorted(stored))
    likeness = []
    for name in list(present)[:: -(-len(present) // _FILES) or 1]:
        file = replace(present[name], options=edit.applied(origin.options(name)))
        before = [indexed.document.text for indexed in store.documents(stored[name][:_DOCUMENTS])]
        now = [document.text for document in documents_in(file)]
        if any(map(str.strip, before)) and any(map(str.strip, now)):
            likeness.append(fmean(_likeness(text, now) for text in before))
    return Evidence(len(stored), len(present), likeness)


def ids_by_file(store: Store, key: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for id, stamp in sorted(store.stamps_from(key).items()):
        found[stamp.file].append(id)
    return found


def documents_in(file: File) -> list[Document]:
    return [item.read for item in islice(read_quietly(file), _RECORDS) if isinstance(item.read, Document)]


def _likeness(text: str, others: list[str]) -> float:
    if text in others:
        return 1
    own = set(words(text))
    near = any(len(own & other) >= _NEAR * len(own | other) for other in (set(words(other)) for other in others))
    return _NEAR * near


def _is_empty(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return not any(entries)
    except OSError as error:
        return not isinstance(error, PermissionError)
