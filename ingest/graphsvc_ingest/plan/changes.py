"""Whether a document needs work, and what work. Files and records are both judged here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from graphsvc_core.metadata import Metadata, carried_over, updated, without_keys
from graphsvc_core.progress import Progress
from graphsvc_core.records import SUMMARISED, Document, Failure
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Stamp, Store
from graphsvc_core.text.keys import KEY_LENGTH
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.tasks import Extras, Task, document_mark, import_marks, repeated_id
from graphsvc_ingest.readers.records import Item

_GROUP_CHARACTERS = 200_000
LOOKUP = 500  # documents whose stamps are fetched at once


class Inheritance(NamedTuple):
    """Where a document gets its overlay, if not from the stored one that has its id.

    Either the stored document `id` has handed on `overlay`, which lay over `metadata`; or the user has given it as the
    `answer` to a question. The keys `by_place` differ only because the two documents' paths have different labels.
    """

    id: str = ""
    overlay: Metadata = MappingProxyType({})
    metadata: Metadata = MappingProxyType({})
    by_place: frozenset[str] = frozenset()
    answer: Metadata | None = None

    def overlay_of(self, read: Document) -> Metadata:
        """Return the overlay for the document as it was just read."""
        if self.answer is not None:
            return updated(read.metadata, {}, self.answer)
        before = without_keys(self.metadata, self.by_place)
        return carried_over(self.overlay, before, without_keys(read.metadata, self.by_place))


class Placed(NamedTuple):
    """The id that a document gets, and the stored one that it replaces or has moved from."""

    id: str
    is_new: bool
    stored_id: str
    stamp: Stamp | None
    id_prefix: str = ""
    inheritance: Inheritance | None = None


def needs_work(stamp: Stamp | None, marks: Sequence[str], graph_version: int, *, is_file: bool) -> bool:
    """Whether the stored document, if any, lacks one of `marks`; or is a file with unwanted summaries."""
    held = set(stamp.fingerprint.split()) if stamp else set()
    if graph_version < 3 and marks[0][:KEY_LENGTH] in held:
        # It only lacks the keys of its labels. `rebuild` adds those, and needs no extraction for that.
        held.add(marks[0])
    return not held.issuperset(marks) or (is_file and SUMMARISED in held - set(marks))


def task_for(store: Store | None, read: Document, extras: Extras, size: float, placed: Placed) -> Task:
    """Return the task of indexing a document.

    Imported triples stay with their text, and an overlay with its document.
    """
    imported = extras.imported(read, placed.id_prefix)
    marks = (document_mark(read), *extras.marks(imported))
    if placed.inheritance:
        read = replace(read, overlay=placed.inheritance.overlay_of(read))
    elif store and not placed.is_new:
        for old in store.described([placed.id]):
            read = replace(read, overlay=carried_over(old.overlay, old.metadata, read.metadata))
    task = Task(replace(read, id=placed.id), marks, size, placed.is_new, imported, extras.summaries)
    if placed.stored_id != placed.id:
        task = task._replace(former_id=placed.stored_id)
    if store and placed.stamp and not imported and (imports := import_marks(placed.stamp.fingerprint)):
        for stored in store.documents([placed.stored_id]):
            if stored.document.text == read.text:
                return task._replace(marks=(marks[0], *imports, *marks[1:]), kept=stored)
    return task


def record_tasks(
    store: Store, items: Iterable[Item], extras: Extras, outcome: Outcome, progress: Progress
) -> Iterator[Task]:
    """Yield a task for each record that needs work, and count the others in `outcome`. Records are read only once."""
    settings = require_head(store).settings
    seen: dict[str, str] = {}
    for group in _groups(items):
        stamps = store.stamps([item.read.id for item in group if isinstance(item.read, Document)])
        for read, place, size in group:
            if isinstance(read, Failure):
                outcome.failed.append(read)
            else:
                mark = document_mark(read)
                stamp = stamps.get(read.id)
                if seen.get(read.id, mark) != mark:
                    outcome.failed.append(repeated_id(read.id, place))
                elif read.id in seen or not needs_work(
                    stamp, (mark, *extras.marks(None)), settings.graph_version, is_file=False
                ):
                    outcome.unchanged += 1
                else:
                    placed = Placed(read.id, not stamp, read.id, stamp)
                    yield task_for(store, read, extras, size, placed)
                    size = 0
                seen.setdefault(read.id, mark)
            progress.advance(0, size)


def _groups(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Group the items, few enough at a time to hold in memory however long the documents are."""
    group = []
    characters = 0
    for item in items:
        group.append(item)
        characters += len(item.read.text) if isinstance(item.read, Document) else 0
        if len(group) >= LOOKUP or characters >= _GROUP_CHARACTERS:
            yield group
            group = []
            characters = 0
    if group:
        yield group
