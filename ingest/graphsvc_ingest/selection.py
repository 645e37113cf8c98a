"""Which documents of an input need work, and what work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from graphsvc_core.keys import digest
from graphsvc_core.progress import Progress
from graphsvc_core.records import Document, Failure, IndexedDocument
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.extractors.statements import Statements
from graphsvc_ingest.imported import ImportedTriples
from graphsvc_ingest.passages import cut_passages
from graphsvc_ingest.readers.records import Item

SUMMARISED = "summarised"
_LOOKUP = 100  # documents whose fingerprints are fetched at once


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


class Extras(NamedTuple):
    """What a run asks for besides extraction."""

    triples: ImportedTriples | None = None
    summaries: bool = False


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


def document_mark(document: Document) -> str:
    return digest(document.title, document.text, document.source, document.metadata)


def select_tasks(
    store: Store | None, items: Iterable[Item], passage_words: int, extras: Extras, outcome: Outcome, progress: Progress
) -> Iterator[Task]:
    """The documents that are new or changed, or lack an extra. The others are counted or listed in `outcome`."""
    seen: dict[str, str] = {}
    stream = iter(items)
    while group := list(islice(stream, _LOOKUP)):
        ids = [item.read.id for item in group if isinstance(item.read, Document)]
        stored = store.fingerprints(ids) if store else {}
        for read, place, size in group:
            if isinstance(read, Failure):
                outcome.failed.append(read)
                progress.advance(0, size)
                continue
            imported = extras.triples.of(read) if extras.triples else None
            marks = [document_mark(read)]
            marks += [digest(imported.entities, imported.triples)] if imported else []
            marks += [SUMMARISED] if extras.summaries else []
            if seen.get(read.id, marks[0]) != marks[0]:
                message = f"{place}: the id {read.id!r} was already used by a different document, which is kept."
                outcome.failed.append(Failure(read.id, "duplicate_id", message))
            elif read.id in seen or set(marks) <= set(stored.get(read.id, "").split()):
                outcome.unchanged += 1
            else:
                # A title with no text is still something to find.
                spans = cut_passages(read.text, passage_words) or ([(0, 0)] if read.title else [])
                yield Task(read, tuple(marks), spans, size, read.id not in stored, imported, extras.summaries)
                size = 0
            seen.setdefault(read.id, marks[0])
            progress.advance(0, size)
