"""Replies that were paid for, kept on disk so that no run pays for them again."""

import logging
import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

from graphsvc_core.errors import StoreError
from graphsvc_core.models.chat import Reply

_VERSION = 1
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY, model TEXT, text TEXT, approximate_input INTEGER, input INTEGER, output INTEGER
);
"""

log = logging.getLogger("graphsvc")


class ReplyCache:
    """Threads and processes may share it. If it cannot be used, it warns and the job goes on without it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"replies-v{_VERSION}.sqlite"
        self._db: sqlite3.Connection | None = None
        self._warned = False
        self._lock = threading.Lock()

    def get(self, key: str) -> str | None:
        rows = self._run("SELECT text FROM replies WHERE key = ?", key)
        return str(rows[0][0]) if rows else None

    def put(self, key: str, model: str, approximate_input: int, reply: Reply) -> None:
        values = key, model, reply.text, approximate_input, reply.input_tokens, reply.output_tokens
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)", *values, create=True)

    def input_ratio(self, model: str) -> float:
        """The input tokens that this model has counted for each that was approximated; 1 if it is new."""
        rows = self._run("SELECT total(input) / total(approximate_input) FROM replies WHERE model = ?", model)
        return float(rows[0][0] or 1) if rows else 1

    def erase(self) -> int:
        """Remove every reply from the disk, and return how many there were. Other processes may have the file open."""
        if not self._path.exists():
            return 0
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as db:
                count = db.execute("DELETE FROM replies").rowcount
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
                    self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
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
