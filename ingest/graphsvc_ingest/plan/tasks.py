"""Which documents of an input need work, and what work."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from graphsvc_core.progress import Progress
from graphsvc_core.records import SUMMARISED, Document, Extraction, Failure, IndexedDocument, IndexWarning, Skipped
from graphsvc_core.stores.protocol import Stamp, Store
from graphsvc_core.text.keys import digest
from graphsvc_core.vocabulary import TermList
from graphsvc_ingest.extractors.statements import Statements
from graphsvc_ingest.passages import cut_passages
from graphsvc_ingest.readers.records import Item
from graphsvc_ingest.readers.triples import ImportedTriples

_LOGGED = 20  # of a job's warnings
_GROUP_CHARACTERS = 200_000
LOOKUP = 500  # documents whose stamps are fetched at once


@dataclass
class Outcome:
    """What a job did. Counts are of documents."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    failed: list[Failure] = field(default_factory=list)
    usage: dict[str, float] = field(default_factory=dict)
    revision: str = ""
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[IndexWarning] = field(default_factory=list)

    def announce(self) -> None:
        messages = [
            *(f"Skipped {each.id}: {each.reason}" for each in self.skipped),
            *(w.message for w in self.warnings),
        ]
        more = [f"... and {len(messages) - _LOGGED:,} more; --json lists them all."] if len(messages) > _LOGGED else []
        for message in messages[:_LOGGED] + more:
            logging.getLogger("graphsvc").warning("%s", message)


class Extras(NamedTuple):
    """What a run asks for besides extraction."""

    triples: ImportedTriples | None = None
    summaries: bool = False
    vocabulary: TermList | None = None

    def imported(self, document: Document, id_prefix: str = "") -> Statements | None:
        return self.triples.of(document, id_prefix) if self.triples else None

    def marks(self, imported: Statements | None) -> tuple[str, ...]:
        """What a document's fingerprint must hold, besides the document's own mark."""
        return (*([digest(imported.entities, imported.triples)] if imported else ()), *[SUMMARISED] * self.summaries)


class Prepared(NamedTuple):
    """A document's model work that a cluster has done: by the text of each passage, and by the key of each name."""

    passages: dict[str, tuple[bytes | None, Extraction | None]]
    names: dict[str, bytes]


class Task(NamedTuple):
    """A document that waits for its model work.

    Its fingerprint will be `marks`, joined: a hash of the document, and a mark for each extra that it was given.
    """

    document: Document
    marks: tuple[str, ...]
    spans: list[tuple[int, int]]
    size: float
    is_new: bool
    imported: Statements | None = None
    summarise: bool = False
    previous: IndexedDocument | None = None  # in a rebuild: its vectors and summaries stay
    kept: IndexedDocument | None = None  # the same text, whose imported extractions stay
    prepared: Prepared | None = None


def document_mark(document: Document) -> str:
    return digest(document.title, document.text, document.source, document.metadata)


def repeated_id(id: str, place: str) -> Failure:
    return Failure(
        id, "duplicate_id", f"{place}: the id {id!r} was already used by a different document, which is kept."
    )


def passage_spans(document: Document, passage_words: int) -> list[tuple[int, int]]:
    """A title with no text is still something to find."""
    return cut_passages(document.text, passage_words) or ([(0, 0)] if document.title else [])


def is_current(stamp: Stamp, marks: Iterable[str]) -> bool:
    return set(marks) <= set(stamp.fingerprint.split())


def import_marks(fingerprint: str) -> list[str]:
    return [mark for mark in fingerprint.split()[1:] if mark != SUMMARISED]


def with_imports(store: Store | None, task: Task, id: str, stamp: Stamp | None) -> Task:
    """Imported triples stay with their text: that of the stored document `id`."""
    if store and stamp and not task.imported and (marks := import_marks(stamp.fingerprint)):
        for stored in store.documents([id]):
            if stored.document.text == task.document.text:
                return task._replace(marks=(task.marks[0], *marks, *task.marks[1:]), kept=stored)
    return task


def select_tasks(
    store: Store, items: Iterable[Item], passage_words: int, extras: Extras, outcome: Outcome, progress: Progress
) -> Iterator[Task]:
    """The documents that are new or changed, or lack an extra. The others are counted or listed in `outcome`."""
    seen: dict[str, str] = {}
    for group in _groups(items):
        ids = [item.read.id for item in group if isinstance(item.read, Document)]
        stored = store.stamps(ids)
        for read, place, size in group:
            if isinstance(read, Failure):
                outcome.failed.append(read)
                progress.advance(0, size)
                continue
            imported = extras.imported(read)
            marks = document_mark(read), *extras.marks(imported)
            if seen.get(read.id, marks[0]) != marks[0]:
                outcome.failed.append(repeated_id(read.id, place))
            elif read.id in seen or (read.id in stored and is_current(stored[read.id], marks)):
                outcome.unchanged += 1
            else:
                spans = passage_spans(read, passage_words)
                task = Task(read, marks, spans, size, read.id not in stored, imported, extras.summaries)
                yield with_imports(store, task, read.id, stored.get(read.id))
                size = 0
            seen.setdefault(read.id, marks[0])
            progress.advance(0, size)


def _groups(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Few enough to hold in memory, however long the documents are."""
    group, characters = [], 0
    for item in items:
        group.append(item)
        characters += len(item.read.text) if isinstance(item.read, Document) else 0
        if len(group) >= LOOKUP or characters >= _GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    if group:
        yield group
