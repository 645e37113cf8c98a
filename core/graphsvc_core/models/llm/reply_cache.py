"""Replies that were paid for, kept on disk so that no run pays for them again."""

import logging
import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from graphsvc_core.errors import StoreError
from graphsvc_core.files.private import chosen_folder, private_file
from graphsvc_core.models.llm.chat import Reply

_VERSION = 1
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY, model TEXT, text TEXT, approximate_input INTEGER, input INTEGER, output INTEGER
);
CREATE TABLE IF NOT EXISTS uses (key TEXT, collection TEXT, PRIMARY KEY (key, collection)) WITHOUT ROWID;
"""

log = logging.getLogger("graphsvc")


class ReplyScope(NamedTuple):
    """The folder of a cache, which a store's collections share, and the key of the collection that is asking."""

    folder: Path
    collection: str


class ReplyCache:
    """Threads and processes may share it. If it cannot be used, it warns and the job goes on without it."""

    def __init__(self, scope: ReplyScope) -> None:
        self._path = scope.folder / f"replies-v{_VERSION}.sqlite"
        self._collection = scope.collection
        self._db: sqlite3.Connection | None = None
        self._warned = False
        self._lock = threading.Lock()

    def get(self, key: str) -> str | None:
        rows = self._run("SELECT text FROM replies WHERE key = ?", key)
        return str(rows[0][0]) if rows else None

    def put(self, key: str, model: str, approximate_input: int, reply: Reply) -> None:
        values = key, model, reply.text, approximate_input, reply.input_tokens, reply.output_tokens
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)", *values, create=True)
        self.note_use(key)

    def note_use(self, key: str) -> None:
        """The reply then outlives the dropping of other collections."""
        self._run("INSERT OR IGNORE INTO uses VALUES (?, ?)", key, self._collection)

    def knows(self, model: str) -> bool:
        return bool(self._run("SELECT 1 FROM replies WHERE model = ? LIMIT 1", model))

    def input_ratio(self, model: str) -> float:
        """The input tokens that this model has counted for each that was approximated; 1 if it is new."""
        rows = self._run("SELECT total(input) / total(approximate_input) FROM replies WHERE model = ?", model)
        return float(rows[0][0] or 1) if rows else 1

    def erase(self, *, keep_others: bool) -> int:
        """Remove replies from the disk, and return their number. Other processes may have the file open.

        With `keep_others`, those stay that another collection is known to use.
        """
        if not self._path.exists():
            return 0
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as db:
                db.executescript(_SCHEMA)
                db.execute("DELETE FROM uses WHERE collection = ? OR NOT ?", (self._collection, keep_others))
                count = db.execute("DELETE FROM replies WHERE key NOT IN (SELECT key FROM uses)").rowcount
                db.execute("VACUUM")
                if not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return count
                cause = "another program is using it"
        except sqlite3.Error as error:
            cause = str(error)
        raise StoreError(f"The reply cache {self._path} cannot be erased ({cause}). Delete it.")

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def _run(self, query: str, *values: object, create: bool = False) -> list[Any]:
        with self._lock:
            try:
                if self._db is None:
                    if not (create or self._path.exists()):
                        return []
                    if not self._path.exists():
                        chosen_folder(self._path.parent)
                        private_file(self._path)
                    db = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
                    db.executescript(_SCHEMA)
                    self._db = db
                return self._db.execute(query, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                if not self._warned:
                    log.warning(
                        "The reply cache %s cannot be used (%s). If it is damaged, delete it.", self._path, error
                    )
                self._warned = True
                return []
