"""A document that waits for its model work, and the marks of its fingerprint."""

from collections.abc import Sequence
from typing import NamedTuple

from graphsvc_core.dates.sections import day_starts
from graphsvc_core.records import SUMMARISED, Document, Failure, IndexedDocument
from graphsvc_core.schema import Schema
from graphsvc_core.text.keys import digest
from graphsvc_core.vocabulary import TermList
from graphsvc_ingest.extractors.protocol import Findings
from graphsvc_ingest.extractors.statements import Statements
from graphsvc_ingest.passages import CUTTING_VERSION
from graphsvc_ingest.readers.triples import ImportedTriples


class Extras(NamedTuple):
    """What a run asks for besides extraction."""

    triples: ImportedTriples | None = None
    summaries: bool = False
    vocabulary: TermList | None = None
    schema: Schema | None = None

    def imported(self, document: Document, id_prefix: str = "") -> Statements | None:
        """Return the ready triples that were given for a document, if any."""
        return self.triples.of(document, id_prefix) if self.triples else None

    def marks(self, imported: Statements | None) -> tuple[str, ...]:
        """Return what a document's fingerprint must hold, besides the document's own mark."""
        marks = [digest(imported.entities, imported.triples)] if imported else []
        if self.summaries:
            marks.append(SUMMARISED)
        return tuple(marks)


class Prepared(NamedTuple):
    """A document's model work that a cluster has done: by the text of each passage, and by the key of each name."""

    passages: dict[str, tuple[bytes | None, Findings | None]]
    names: dict[str, bytes]


class Task(NamedTuple):
    """A document that waits for its model work.

    Its fingerprint will be `marks`, joined: a hash of the document, and a mark for each extra that it was given.
    """

    document: Document
    marks: tuple[str, ...]
    size: float  # in the units of the job's progress
    is_new: bool
    imported: Statements | None = None
    summarise: bool = False
    spans: Sequence[tuple[int, int]] = ()  # where each passage starts and ends, once it is cut
    previous: IndexedDocument | None = None  # in a rebuild: its vectors and summaries stay
    kept: IndexedDocument | None = None  # the same text, whose imported extractions stay
    prepared: Prepared | None = None
    former_id: str = ""  # from which it has moved, and which goes in the same commit


def document_mark(document: Document) -> str:
    """Return a hash of the document and then, if it has labels, one of their keys."""
    cutting = [CUTTING_VERSION] if CUTTING_VERSION > 1 else []  # the first had no number
    cutting += day_starts(document.text)  # so that only logs are cut again, of what was stored without these cuts
    mark = digest(document.title, document.text, document.source, document.metadata, *cutting, *document.links)
    return mark + digest(document.label_keys)[:8] if document.label_keys else mark


def repeated_id(id: str, place: str) -> Failure:
    return Failure(
        id, "duplicate_id", f"{place}: the id {id!r} was already used by a different document, which is kept."
    )


def import_marks(fingerprint: str) -> list[str]:
    """Return the marks of a fingerprint that stand for imported triples."""
    return [mark for mark in fingerprint.split()[1:] if mark != SUMMARISED]
