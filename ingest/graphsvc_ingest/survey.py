"""A first pass over files, with no model and no write: which documents they hold, and which of those need work.

Knowing all of that beforehand lets a sync be refused, or only shown, before it has changed anything.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from graphsvc_core.keys import digest
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.records import Document, Failure
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.file_memo import MAX_DOCUMENTS, Entry, FileMemo
from graphsvc_ingest.readers.files import NO_RECORDS, read_file
from graphsvc_ingest.readers.folders import File, Found
from graphsvc_ingest.readers.records import Input, Item
from graphsvc_ingest.selection import LOOKUP, Extras, document_mark, is_current

Reading = Callable[[Sequence[File]], Iterator[Iterator[Item]]]  # the items of each file


class Sighting(NamedTuple):
    entry: Entry
    extra_marks: tuple[str, ...]
    file: File
    place: str


class Wanted(NamedTuple):
    """A document that needs work."""

    file: File
    text: str  # a hash
    length: int
    is_new: bool


@dataclass
class Survey:
    """`seen` has the mark of every id. `unread` names the files and folders that were not read in full."""

    found: Found
    seen: dict[str, str] = field(default_factory=dict)
    wanted: dict[str, Wanted] = field(default_factory=dict)
    refiled: dict[str, str] = field(default_factory=dict)
    unchanged: int = 0
    failed: list[Failure] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)

    def input(self, reading: Reading | None = None) -> Input:
        """Reads the files again, for the wanted documents."""
        items = self._wanted_items(reading or _reading_here(self.found))
        return Input(items, sum(wanted.length for wanted in self.wanted.values()))

    def _wanted_items(self, reading: Reading) -> Iterator[Item]:
        todo, listed = dict(self.wanted), set(self.failed)
        files = list(dict.fromkeys(wanted.file for wanted in self.wanted.values()))
        for file, items in zip(files, reading(files), strict=True):
            for item in _quietly(items):
                if isinstance(item.read, Failure):
                    if item.read not in listed:  # the file has changed since
                        yield item._replace(size=0)
                elif item.read.id in todo and todo[item.read.id].file is file:
                    yield item._replace(size=todo.pop(item.read.id).length)


def take_survey(
    store: Store | None,
    found: Found,
    extras: Extras,
    memo: FileMemo,
    progress: Progress,
    *,
    own_source_only: bool,
    reading: Reading | None = None,
) -> Survey:
    """With `own_source_only`, a document of another source is never replaced."""
    survey = Survey(found, failed=list(found.failures), unread=set(found.unread))
    progress.begin("Reading", "files", sum(file.status.st_size for file in found.files))
    for group in portions(_sightings(survey, extras, memo, progress, reading or _reading_here(found)), LOOKUP):
        stamps = store.stamps([sighting.entry.id for sighting in group]) if store else {}
        for (id, mark, text, length), extra_marks, file, place in group:
            stamp = stamps.get(id)
            if survey.seen.get(id, mark) != mark:
                if stamp:  # it cannot be told which is meant
                    survey.wanted.pop(id, None)
                kept = "The version already indexed stays" if stamp else "The first is indexed"
                message = f"{place}: the id {id!r} is also that of a different document. {kept}. Give each its own id."
                survey.failed.append(Failure(id, "duplicate_id", message))
            elif id in survey.seen or (stamp and is_current(stamp, (mark, *extra_marks))):
                survey.unchanged += 1
                if id not in survey.seen and stamp and stamp.file != file.name:
                    survey.refiled[id] = file.name
            elif own_source_only and stamp and stamp.source != file.source:
                message = (
                    f"{place}: the id {id!r} belongs to the source {stamp.source!r}, which a sync of {file.source!r} "
                    "does not change. Set --id-prefix or, if it is the same source, --source."
                )
                survey.failed.append(Failure(id, "duplicate_id", message))
            else:
                survey.wanted[id] = Wanted(file, text, length, is_new=stamp is None)
            survey.seen.setdefault(id, mark)
    _pass_over_settings(store, survey)
    return survey


def _pass_over_settings(store: Store | None, survey: Survey) -> None:
    """A file without records has failed only if it had some before, as when an export holds an error message."""
    if doubtful := [failure for failure in survey.failed if failure.code == NO_RECORDS]:
        sources = survey.found.sources
        indexed = {f"{source}/{file}" for source in sources for file in (store.files(source).values() if store else ())}
        settings = {failure for failure in doubtful if failure.id not in indexed}
        survey.failed = [failure for failure in survey.failed if failure not in settings]
        if settings:
            names = ", ".join(sorted(failure.id for failure in settings)[:8])
            logging.getLogger("graphsvc").warning("Passed over JSON that looks like settings, with no text: %s.", names)


def text_hash(document: Document) -> str:
    return digest(document.text)


def _reading_here(found: Found) -> Reading:
    return lambda files: (read_file(file, found.options) for file in files)


def _sightings(
    survey: Survey, extras: Extras, memo: FileMemo, progress: Progress, reading: Reading
) -> Iterator[Sighting]:
    files = [(file, None if extras.triples else memo.recall(file)) for file in survey.found.files]
    unknown = reading([file for file, recalled in files if recalled is None])
    for file, recalled in files:
        if recalled is not None:
            yield from (Sighting(entry, extras.marks(None), file, str(file.path)) for entry in recalled)
        else:
            entries: list[Entry] = []
            for read, place, _ in next(unknown):
                if isinstance(read, Failure):
                    survey.failed.append(read)
                    survey.unread.add(file.name)
                    continue
                entry = Entry(read.id, document_mark(read), text_hash(read), len(read.text) + 1)
                if len(entries) <= MAX_DOCUMENTS:
                    entries.append(entry)
                yield Sighting(entry, extras.marks(extras.imported(read)), file, place)
            if len(entries) <= MAX_DOCUMENTS and file.name not in survey.unread:
                memo.note(file, entries)
        progress.advance(1, file.status.st_size)


def _quietly(items: Iterator[Item]) -> Iterator[Item]:
    """The readers' warnings were given in the first pass."""
    while True:
        with _muted(logging.getLogger("graphsvc.readers")):
            item = next(items, None)
        if item is None:
            return
        yield item


@contextmanager
def _muted(log: logging.Logger) -> Iterator[None]:
    thread = threading.get_ident()

    def of_other_threads(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(of_other_threads)
    try:
        yield
    finally:
        log.removeFilter(of_other_threads)
