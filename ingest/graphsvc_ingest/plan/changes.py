"""Whether a document needs work, and what work. Files and records are both judged here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphsvc_core.metadata import carried_over
from graphsvc_core.progress import Progress
from graphsvc_core.records import SUMMARISED, Document, Failure
from graphsvc_core.stores.protocol import Stamp, Store
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.tasks import Extras, Task, document_mark, import_marks, passage_spans, repeated_id
from graphsvc_ingest.readers.records import Item

_GROUP_CHARACTERS = 200_000
LOOKUP = 500  # documents whose stamps are fetched at once


class Placed(NamedTuple):
    """The id that a document gets, and the stored one that it replaces or has moved from."""

    id: str
    is_new: bool
    stored_id: str
    stamp: Stamp | None
    id_prefix: str = ""


def needs_work(stamp: Stamp | None, marks: Sequence[str], *, is_file: bool) -> bool:
    """`marks` are those that it should have. A file's options are remembered, so it also loses unwanted summaries."""
    held = set(stamp.fingerprint.split()) if stamp else set()
    return not held.issuperset(marks) or (is_file and SUMMARISED in held - set(marks))


def task_for(
    store: Store | None, read: Document, extras: Extras, passage_words: int, size: float, placed: Placed
) -> Task:
    """Imported triples stay with their text, and an overlay with its document, also if that moves."""
    imported = extras.imported(read, placed.id_prefix)
    marks, spans = (document_mark(read), *extras.marks(imported)), passage_spans(read, passage_words)
    for old in store.described([placed.stored_id]) if store and placed.stamp else ():
        read = replace(read, overlay=carried_over(old.overlay, old.metadata, read.metadata))
    task = Task(replace(read, id=placed.id), marks, spans, size, placed.is_new, imported, extras.summaries)
    if store and placed.stamp and not imported and (imports := import_marks(placed.stamp.fingerprint)):
        for stored in store.documents([placed.stored_id]):
            if stored.document.text == read.text:
                return task._replace(marks=(marks[0], *imports, *marks[1:]), kept=stored)
    return task


def record_tasks(
    store: Store, items: Iterable[Item], passage_words: int, extras: Extras, outcome: Outcome, progress: Progress
) -> Iterator[Task]:
    """In one pass, for records cannot be read twice as files are. Those that need no work go into `outcome`."""
    seen: dict[str, str] = {}
    for group in _groups(items):
        stamps = store.stamps([item.read.id for item in group if isinstance(item.read, Document)])
        for read, place, size in group:
            if isinstance(read, Failure):
                outcome.failed.append(read)
            else:
                mark, stamp = document_mark(read), stamps.get(read.id)
                if seen.get(read.id, mark) != mark:
                    outcome.failed.append(repeated_id(read.id, place))
                elif read.id in seen or not needs_work(stamp, (mark, *extras.marks(None)), is_file=False):
                    outcome.unchanged += 1
                else:
                    yield task_for(store, read, extras, passage_words, size, Placed(read.id, not stamp, read.id, stamp))
                    size = 0
                seen.setdefault(read.id, mark)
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
