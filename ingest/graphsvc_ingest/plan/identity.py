"""The id under which each document is stored. It keeps the one that it has, and never takes another's."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from graphsvc_core.records import Document, IndexWarning
from graphsvc_core.stores.protocol import Stamp, Store
from graphsvc_core.text.keys import digest
from graphsvc_ingest.outcome import some_of
from graphsvc_ingest.plan.file_memo import Entry
from graphsvc_ingest.plan.origins.claims import Claim, Held
from graphsvc_ingest.plan.tasks import document_mark
from graphsvc_ingest.readers.files import is_known_by_place
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import holds_records

_NUMBER = re.compile(r"~\d+$")


@dataclass(slots=True, eq=False)
class Seen:
    """A document in a file, and then its `id` and the `stamp` of what is stored under that.

    A `twin` equals the document that has its id, and is not stored again. `dispute` is the place where its file gives
    the id to another. `former` is the id that it had before it moved. `rival` is a stored record that it may be, after
    its file was renamed and it was edited.
    """

    file: File
    entry: Entry
    extra_marks: tuple[str, ...]
    id: str = ""
    stamp: Stamp | None = None
    twin: bool = False
    dispute: str = ""
    former: str = ""
    rival: str = ""


class Identities:
    """Gives the documents of one run their ids."""

    def __init__(self, store: Store | None, claims: Mapping[str, Claim], held: Mapping[str, Held]) -> None:
        self.taken: dict[str, Seen] = {}
        self._store = store
        self._claims = claims
        self._held = held

    def assign(self, documents: Sequence[Seen], *, sync: bool) -> list[IndexWarning]:
        """Set each document's `id` and `stamp`. Return a warning for each file whose ids had to be qualified."""
        self._keep(documents)
        newcomers = [seen for seen in documents if not seen.id]
        stamps = self._stamps({seen.entry.id for seen in newcomers})
        self._take_over(newcomers, stamps, sync=sync)
        attempt = 0
        while waiting := [seen for seen in newcomers if not seen.id]:
            ids = [_candidate(seen, attempt) for seen in waiting]
            self._try(waiting, ids, self._stamps(set(ids)) if attempt else stamps)
            attempt += 1
        return _qualified([seen for seen in newcomers if seen.id != seen.entry.id and not (seen.stamp or seen.rival)])

    def _keep(self, documents: Sequence[Seen]) -> None:
        """Give each document the id that it has from before, in its own folder or in another of a named source."""
        ids: dict[tuple[str, str, str], str] = {}
        for bare in (False, True):
            for id, (stamp, _, _) in self._held.items():
                ids.setdefault((stamp.origin, stamp.file, bare_id(id, stamp.file) if bare else id), id)
        for of_kin in (False, True):
            for seen in documents:
                for key in sorted(self._claims[seen.file.origin].kin) if of_kin else [seen.file.origin]:
                    id = ids.get((key, seen.file.name, seen.entry.id), "")
                    if id and not seen.id and id not in self.taken:
                        self._take(seen, id, self._held[id].stamp)

    def _take_over(self, newcomers: Sequence[Seen], stamps: Mapping[str, Stamp], *, sync: bool) -> None:
        """Give a new document an id that its holder has left: if it is that holder, or a sync would delete it."""
        heirs = [seen for seen in newcomers if self._is_left(seen.entry.id, stamps.get(seen.entry.id))]
        texts = stored_texts(self._store, {seen.entry.id for seen in heirs})
        equal = [seen for seen in heirs if texts[seen.entry.id] == seen.entry.text]
        renamed = {(seen.file, stamps[seen.entry.id].file) for seen in equal}
        for seen in sorted(heirs, key=lambda seen: texts[seen.entry.id] != seen.entry.text):
            id = seen.entry.id
            stamp = stamps[id]
            if id in self.taken:
                continue
            is_doomed = sync and id in self._held and self._held[id].state == "read"
            if texts[id] == seen.entry.text or is_doomed:
                self._take(seen, id, stamp)
            elif (seen.file, stamp.file) in renamed:
                seen.rival = id

    def _is_left(self, id: str, stamp: Stamp | None) -> bool:
        """Whether a stored document has this id, and its file is known not to hold it any more."""
        if stamp is None or id in self.taken:
            return False
        if id in self._held and self._held[id].state == "read":
            return True
        return stamp.origin in self._claims and self._claims[stamp.origin].has_lost(stamp.file)

    def _try(self, waiting: Sequence[Seen], ids: Sequence[str], stamps: Mapping[str, Stamp]) -> None:
        """Offer each waiting document an id. It takes a free one, and becomes the twin of an equal holder."""
        marks = {id: stamp.fingerprint.partition(" ")[0] for id, stamp in stamps.items()}
        if self._store and (unmarked := [id for id, mark in marks.items() if not mark]):
            marks |= {each.document.id: document_mark(each.document) for each in self._store.documents(unmarked)}
        for seen, id in zip(waiting, ids, strict=True):
            stamp = stamps.get(id)
            holder = self.taken.get(id)
            is_equal = seen.entry.mark == (holder.entry.mark if holder else marks.get(id))
            if not holder and (not stamp or (is_equal and not stamp.origin and not seen.file.origin)):
                self._take(seen, id, stamp)
            elif is_equal:
                seen.id = id
                seen.stamp = stamp
                seen.twin = True

    def _take(self, seen: Seen, id: str, stamp: Stamp | None) -> None:
        seen.id = id
        seen.stamp = stamp
        self.taken[id] = seen

    def _stamps(self, ids: Collection[str]) -> dict[str, Stamp]:
        stored = self._store.stamps(ids) if self._store and ids else {}
        return {id: self._held[id].stamp if id in self._held else stamp for id, stamp in stored.items()}


def bare_id(id: str, file: str) -> str:
    """Return a stored id without what was added to keep it apart from another."""
    if not holds_records(file):
        return _NUMBER.sub("", id)
    _, qualified, in_file = id.partition(f"/{PurePosixPath(file).name}#")
    return _NUMBER.sub("", in_file) if qualified else id


def record_id(id: str, file: str) -> str:
    """Return the id that a record has in its file. It is empty for a whole file, and for a row that has none."""
    return bare_id(id, file) if holds_records(file) and not is_known_by_place(id) else ""


def text_hash(document: Document) -> str:
    """Return a hash of the text alone. It is empty for a document with no text."""
    return digest(document.text) if document.text.strip() else ""


def stored_texts(store: Store | None, ids: Collection[str]) -> dict[str, str]:
    """Return the `text_hash` of each stored document."""
    return {each.document.id: text_hash(each.document) for each in store.documents(ids)} if store and ids else {}


def _candidate(seen: Seen, attempt: int) -> str:
    """Return the id to try: 7, docs/vans.csv#7, docs/vans.csv#7~2 for a record; a.md, a.md~2 for a file."""
    id = seen.entry.id
    if attempt and holds_records(seen.file.name):
        id = f"{seen.file.id}#{id}"
        attempt = attempt - 1
    return f"{id}~{attempt + 1}" if attempt else id


def _qualified(documents: Sequence[Seen]) -> list[IndexWarning]:
    by_file = defaultdict(list)
    for seen in documents:
        by_file[seen.file].append(seen)
    return [
        IndexWarning(
            file.id,
            "qualified_id",
            f"{file.id}: other documents have the ids {some_of([seen.entry.id for seen in renamed])}. "
            f"Both are kept, the new ones under ids such as {renamed[0].id!r}.",
        )
        for file, renamed in by_file.items()
    ]
