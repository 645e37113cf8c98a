"""Which edited texts may be which stored documents. These are guesses, and lead to nothing but questions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from graphsvc_core.records import Document
from graphsvc_ingest.plan.identity import Seen, record_id
from graphsvc_ingest.plan.labelled import Predecessor
from graphsvc_ingest.plan.likeness import RELATED, Likeness
from graphsvc_ingest.plan.survey import Survey, by_file
from graphsvc_ingest.readers.files import is_known_by_place, read_quietly
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import holds_records


class Neighbourhood(NamedTuple):
    """Where a document would turn up after a shift or a rename, whatever its text.

    That is among the rows of its `file`, if that is still there. Otherwise it is among the new files of its `origin`:
    those with this `suffix` and, if its labelled folder is gone, those in new folders. The defaults mean nowhere.
    """

    file: File | None = None
    origin: str = ""
    suffix: str = ""
    has_new_folders: bool = False


class Suspicion:
    """Compares the `edited` documents with the `missed` ones. `stored` has, by id, those and what the edits replace.

    `documents` has each edited one as it was read, without its text.
    """

    def __init__(
        self, survey: Survey, stored: Mapping[str, Predecessor], missed: Sequence[Predecessor], edited: Sequence[Seen]
    ) -> None:
        self.documents: dict[Seen, Document] = {}
        self._rows = defaultdict[File, list[Seen]](list)
        self._survey = survey
        self._likeness = defaultdict[str, dict[Seen, float]](dict)
        self._to_replaced: dict[Seen, float] = {}
        self._by_record_id = defaultdict[str, list[Seen]](list)
        self._newcomers = defaultdict[str, list[Seen]](list)
        self._by_name = defaultdict[tuple[str, str], list[Seen]](list)
        if not missed:
            return
        self._compare(stored, missed, edited)
        places = [(held.claim.origin.key, held.stamp.file) for held in survey.held.values()]
        self._stored_rows = Counter(places)
        self._known_folders = {(origin, PurePosixPath(file).parent) for origin, file in self._stored_rows}
        self._all_rows = defaultdict[File, list[Seen]](list)
        for seen in survey.seen:
            self._all_rows[seen.file].append(seen)
        wanted = set(survey.wanted)
        self._last_rows = {
            row for rows in self._all_rows.values() for row in takewhile(wanted.__contains__, rows[::-1])
        }
        for seen in self.documents:
            self._by_record_id[record_id(seen.entry.id, seen.file.name)].append(seen)
            if is_known_by_place(seen.entry.id):
                self._rows[seen.file].append(seen)
            if (seen.file.origin, seen.file.name) not in self._stored_rows:
                self._newcomers[seen.file.origin].append(seen)
                self._by_name[seen.file.origin, PurePosixPath(seen.file.name).name].append(seen)

    def likeness(self, old: Predecessor, seen: Seen) -> float:
        return self._likeness[old.id].get(seen, 0)

    def has_rival_row(self, old: Predecessor, row: Seen) -> bool:
        """Whether another edited row of the file is at least as like it as this one is."""
        to_row = self.likeness(old, row)
        if not to_row:
            return len(self._rows[row.file]) > 1
        shares = self._likeness[old.id].items()
        return any(share >= to_row for seen, share in shares if seen.file is row.file and seen is not row)

    def resembling(self, old: Predecessor) -> list[Seen]:
        """Return the edited texts that are like `old`, and no more like the document whose place they have."""
        return [
            seen
            for seen, share in self._likeness[old.id].items()
            if share >= RELATED and (seen.id == old.id or share > self._to_replaced.get(seen, 0))
        ]

    def namesakes(self, old: Predecessor) -> list[Seen]:
        """Return the edited records with the id of `old`, or the documents of new files with its file's name."""
        if old.record_id and not old.origin.renumbered:
            return self._by_record_id[old.record_id]
        is_whole_file = old.is_near and not holds_records(old.document.file)
        return self._by_name[old.origin.key, PurePosixPath(old.document.file).name] if is_whole_file else []

    def neighbourhood(self, old: Predecessor) -> Neighbourhood:
        """Return where a document that was not found may have gone. A record with its own id is sought by that."""
        if not old.is_near or (old.record_id and not old.origin.renumbered):
            return Neighbourhood()
        name = old.document.file
        claim = self._survey.found.claims.get(old.origin.key)
        if claim and name in claim.files:
            return Neighbourhood(file=claim.files[name])
        # An update, or a label of the file itself, would not reach the file under another name.
        rename_loses_metadata = bool(old.document.overlay) or name in old.gone_paths
        suffix = PurePosixPath(name).suffix if rename_loses_metadata else ""
        return Neighbourhood(None, old.origin.key, suffix, has_new_folders=bool(old.gone_paths - {name}))

    def neighbours(self, near: Neighbourhood) -> list[Seen]:
        """Return the edited documents in a neighbourhood."""
        if near.file:
            return [seen for seen in self._all_rows[near.file] if seen in self.documents]
        return [seen for seen in self._newcomers[near.origin] if self._is_in(near, seen)]

    def is_suspect(self, old: Predecessor, seen: Seen) -> bool:
        """Whether any of these guesses would pair the two."""
        is_near = seen.id == old.id or seen in self.namesakes(old) or self._is_in(self.neighbourhood(old), seen)
        return is_near or self.likeness(old, seen) >= RELATED

    def is_anchored(self, row: Seen) -> bool:
        """Whether no row can have come or gone above this one: the file is as long, or a later row is unchanged."""
        is_as_long = len(self._all_rows[row.file]) == self._stored_rows[row.file.origin, row.file.name]
        return is_as_long or row not in self._last_rows

    def _is_in(self, near: Neighbourhood, seen: Seen) -> bool:
        file = seen.file
        if near.file or file.origin != near.origin:
            return file is near.file
        is_in_new_folder = (file.origin, PurePosixPath(file.name).parent) not in self._known_folders
        return bool(near.suffix and file.name.endswith(near.suffix)) or (near.has_new_folders and is_in_new_folder)

    def _compare(
        self, stored: Mapping[str, Predecessor], missed: Sequence[Predecessor], edited: Sequence[Seen]
    ) -> None:
        likeness = Likeness({old.id: old.document.text for old in missed})
        for seen in edited:
            self.documents[seen] = Document(seen.id, "", "", metadata=seen.file.options.metadata)
        for file, wanted in by_file(edited).items():
            for read, _, _ in read_quietly(file):
                if isinstance(read, Document) and (found := wanted.pop(read.id, None)):
                    self.documents[found] = replace(read, text="")
                    for id, share in likeness.of(read.text).items():
                        self._likeness[id][found] = share
                    if (replaced := stored.get(found.id)) and not is_known_by_place(replaced.id):
                        self._to_replaced[found] = (
                            Likeness({found.id: replaced.document.text}).of(read.text).get(found.id, 0)
                        )
