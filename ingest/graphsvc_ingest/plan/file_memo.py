"""What each file held when it was last read, so that an unchanged file is not read again.

The memo is local and safe to delete. It never says what is indexed: that is always asked of the store.
"""

import gzip
import json
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphsvc_core.files.private import private_folder, replacing
from graphsvc_core.text.keys import digest
from graphsvc_ingest.passages import CUTTING_VERSION
from graphsvc_ingest.readers.files import READERS_VERSION
from graphsvc_ingest.readers.folders import File, Listing

MAX_DOCUMENTS = 1000  # of one file; in a longer file of records, the memo would save little

_VERSION = 2
# A file that changed this recently could change again without a new time, on a file system with a coarse clock.
SETTLE_SECONDS = 2.0


class Entry(NamedTuple):
    """A document: its `document_mark`, a hash of its text alone, and its length."""

    id: str
    mark: str
    text: str
    length: int


class FileMemo:
    def __init__(self, folder: Path, listings: Sequence[Listing]) -> None:
        places = [(listing.folder and listing.folder.path, listing.scopes) for listing in listings]
        self._path = folder / f"files-v{_VERSION}-{digest(places)}"
        self._began = time.time()
        self._before: dict[str, list[Entry]] = {}
        self._now: dict[str, list[Entry]] = {}
        with suppress(OSError, ValueError, EOFError, zlib.error):  # gzip has a checksum
            saved = json.loads(gzip.decompress(self._path.read_bytes()))
            self._before = {key: [Entry(*row) for row in rows] for key, rows in saved.items()}

    def recall(self, file: File) -> list[Entry] | None:
        """Return the file's documents as they were last read, or `None` if it may have changed since."""
        key = self._key(file)
        entries = self._before.get(key)
        if entries is not None:
            self._now[key] = entries
        return entries

    def note(self, file: File, entries: list[Entry]) -> None:
        """Keep the file's documents for the next run, unless it has changed just now."""
        if all(abs(self._began - at) >= SETTLE_SECONDS for at in (file.status.st_mtime, file.status.st_ctime)):
            self._now[self._key(file)] = entries

    def save(self) -> None:
        if self._now == self._before:
            return
        with suppress(OSError):  # the files are then read again next time
            private_folder(self._path.parent)
            with replacing(self._path) as draft:
                draft.write_bytes(gzip.compress(json.dumps(self._now).encode(), 1))

    def _key(self, file: File) -> str:
        """Return a hash that changes with the file.

        It has the change time, for copying can restore the modified one.
        """
        status = file.status
        reading = (READERS_VERSION, CUTTING_VERSION, repr(file.options))
        return digest(reading, file.id, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
