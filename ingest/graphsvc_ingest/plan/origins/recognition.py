"""Telling a folder that has moved from another of the same name, by comparing its files with what is stored."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

from graphsvc_core.records import Document
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.tokens import words
from graphsvc_ingest.plan.origins.stored import Edit, Origin
from graphsvc_ingest.plan.tasks import document_mark
from graphsvc_ingest.readers.files import read_quietly
from graphsvc_ingest.readers.folders import File, Folder, Listing, clean_name, file_at, folder_at

_FILES, _DOCUMENTS = 20, 5  # that are compared: of an origin, and of each file
_RECORDS = 200_000  # that are read of one file
# Shares of pairs of words that two texts have in common: if one may be the other after edits, and if it surely is.
_RELATED, _EDITED = 0.3, 0.75
_MOST = 0.8  # of the files

_T = TypeVar("_T")


class View(NamedTuple):
    """A listing as seen from `folder`, in which its names begin with `prefix`."""

    listing: Listing
    folder: Folder
    prefix: str

    @property
    def name(self) -> str:
        return clean_name(Path(self.folder.path).name) if self.prefix else self.listing.name

    def files(self, names: Sequence[str], *, anywhere: bool = False) -> dict[str, File]:
        """Those of `names` that are there: at their paths or, with `anywhere`, in any subfolder."""
        listed = {self.prefix + file.name: file for file in self.listing.files}
        moved = {name.rpartition("/")[2]: file for name, file in listed.items()} if anywhere else {}
        beyond = self.listing.local and (self.prefix or not self.listing.whole)
        found = {
            name: listed.get(name) or (file_at(self.folder, name) if beyond else moved.get(name.rpartition("/")[2]))
            for name in names
        }
        return {name: replace(file, name=name) for name, file in found.items() if file}


class Evidence(NamedTuple):
    """For a sample of the files that are `present`, `likeness` goes from 0 up to 1 for one that is as stored."""

    stored: int
    present: list[File]
    likeness: list[float]

    def share(self, least: float) -> float:
        return fmean(value >= least for value in self.likeness) if self.likeness else 0

    @property
    def bears_out(self) -> bool:
        return self.share(_RELATED) >= 0.5


def views(listing: Listing) -> Iterator[View]:
    """From its own folder, and then from each that holds it."""
    if listing.folder:
        yield View(listing, listing.folder, "")
        path = Path(listing.folder.path)
        for parent in path.parents if listing.local else ():
            yield View(listing, folder_at(parent), clean_name(f"{path.relative_to(parent).as_posix()}/"))


def has_moved(store: Store, origin: Origin, view: View, edit: Edit) -> bool:
    """The less that speaks for it beforehand, the more alike the files must be."""
    if not (old := origin.folder):
        return False
    new, listing = view.folder, view.listing
    same_inode = old.host == new.host and old.inode == new.inode != 0
    remounted = old.host != new.host and old.path == new.path
    namesake = Path(old.path).name == Path(new.path).name
    if not (same_inode or remounted or (listing.local and (namesake or not view.prefix) and is_gone(old))):
        return False
    evidence = compare(store, origin, view, edit, anywhere=same_inode)
    # A new folder may get a deleted one's inode, but none of its files is older than the last run.
    if same_inode and listing.local and any(file.status.st_ctime_ns <= origin.newest for file in evidence.present):
        return evidence.bears_out
    if remounted:
        return evidence.bears_out and 2 * len(evidence.present) >= min(evidence.stored, len(listing.files))
    is_most = 2 * len(evidence.present) > evidence.stored and evidence.share(_EDITED) >= _MOST
    return is_most and (namesake or (evidence.share(1) > 0.5 and 2 * evidence.stored >= len(listing.files)))


def is_copy(store: Store, origin: Origin, view: View, edit: Edit) -> bool:
    """Whether it has the origin's name and exactly its documents, so that indexing it changes nothing."""
    if view.prefix or not origin.folder or Path(origin.folder.path).name != Path(view.folder.path).name:
        return False
    stamps = store.stamps_from(origin.key)
    left = {(stamp.file, stamp.fingerprint.partition(" ")[0]) for stamp in stamps.values()}
    marks = {mark for _, mark in left}
    for file in view.listing.files:
        options = replace(edit.applied(origin.options(file.name)), source=origin.source)
        for read, _, _ in read_quietly(replace(file, options=options)):
            if isinstance(read, Document):
                if (mark := document_mark(read)) not in marks:
                    return False
                left.discard((file.name, mark))
    return bool(stamps) and not left and all(edit.applied(each) == each for each in origin.scopes.values())


def compare(store: Store, origin: Origin, view: View, edit: Edit, *, anywhere: bool = False) -> Evidence:
    stored = ids_by_file(store, origin.key)
    present, likeness = list(view.files(sorted(stored), anywhere=anywhere).values()), []
    for file in _sample(present, _FILES):
        before = [indexed.document.text for indexed in store.documents(_sample(stored[file.name], _DOCUMENTS))]
        now = [read.text for read in documents_in(replace(file, options=edit.applied(origin.options(file.name))))]
        if any(map(str.strip, before)) and any(map(str.strip, now)):
            likeness.append(fmean(_likeness(text, now) for text in before))
    return Evidence(len(stored), present, likeness)


def ids_by_file(store: Store, key: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for id, stamp in sorted(store.stamps_from(key).items()):
        found[stamp.file].append(id)
    return found


def documents_in(file: File) -> list[Document]:
    return [item.read for item in islice(read_quietly(file), _RECORDS) if isinstance(item.read, Document)]


def is_gone(folder: Folder) -> bool:
    """An empty mount point counts too."""
    try:
        with os.scandir(folder.path) as entries:
            return not any(entries)
    except OSError as error:
        return not isinstance(error, PermissionError)


def _sample(items: list[_T], most: int) -> list[_T]:
    return items[:: -(-len(items) // most) or 1]


def _likeness(text: str, others: list[str]) -> float:
    if text in others:
        return 1
    own = set(pairwise(["", *words(text)]))
    pairs = (set(pairwise(["", *words(other)])) for other in others)
    return max(len(own & other) / (len(own | other) + 0.01) for other in pairs)
