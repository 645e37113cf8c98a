"""The embedded store's job queue: one file beside the collections."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from graphsvc_core.errors import StoreDamagedError, StoreError
from graphsvc_core.files.private import chosen_folder, private_file
from graphsvc_core.stores.jobs import JOBS_VERSION, KEEP_SECONDS, QueuedJob, Status
from graphsvc_core.stores.protocol import require_known_format

_SCHEMA = (
    """CREATE TABLE jobs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, collection TEXT NOT NULL, status TEXT NOT NULL,
        created REAL NOT NULL, attempts INTEGER NOT NULL, detail TEXT NOT NULL, owner TEXT, held_until REAL NOT NULL
    )""",
    "CREATE INDEX jobs_by_status ON jobs (status, held_until)",
    # Apart, so that a heartbeat does not write the upload again.
    "CREATE TABLE payloads (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, data BLOB NOT NULL)",
    f"PRAGMA user_version = {JOBS_VERSION}",
)
_FIELDS = "id, collection, status, created, attempts, detail"
_OPEN = "status IN ('queued', 'running')"
_ENDED = "status IN ('done', 'failed')"
_NEXT = f"""SELECT number FROM jobs WHERE held_until <= ?
    AND number IN (SELECT min(number) FROM jobs WHERE {_OPEN} GROUP BY collection)
    ORDER BY held_until, number LIMIT 1"""


class SqliteQueue:
    """Implements `JobQueue`. It has no write-ahead log and overwrites what it deletes, so no upload lingers."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "jobs.queue"

    def add(self, id: str, collection: str, payload: bytes, most: int) -> bool:
        with self._transaction(write=True) as db:
            db.execute(f"DELETE FROM jobs WHERE {_ENDED} AND held_until < ?", (time.time() - KEEP_SECONDS,))
            if (
                db.execute(f"SELECT count(*) FROM jobs WHERE {_OPEN} AND collection = ?", (collection,)).fetchone()[0]
                >= most
            ):
                return False
            job = db.execute(
                "INSERT INTO jobs VALUES (NULL, ?, ?, 'queued', ?, 0, '{}', NULL, 0)", (id, collection, time.time())
            )
            db.execute("INSERT INTO payloads VALUES (?, ?)", (job.lastrowid, payload))
            return True

    def get(self, id: str) -> QueuedJob | None:
        return next((QueuedJob(*row) for row in self._read(f"SELECT {_FIELDS} FROM jobs WHERE id = ?", id)), None)

    def latest(self, collection: str, limit: int) -> list[QueuedJob]:
        query = f"SELECT {_FIELDS} FROM jobs WHERE collection = ? ORDER BY number DESC LIMIT ?"
        return [QueuedJob(*row) for row in self._read(query, collection, limit)]

    def cancel(self, id: str, detail: str) -> None:
        with self._transaction(write=True) as db:
            query = f"UPDATE jobs SET status = 'failed', detail = ?, held_until = ? WHERE id = ? AND {_OPEN}"
            db.execute(query, (detail, time.time(), id))
            db.execute("DELETE FROM payloads WHERE job = (SELECT number FROM jobs WHERE id = ?)", (id,))

    def has_work(self) -> bool:
        return bool(self._read(_NEXT, time.time()))

    def has_jobs_for(self, collection: str) -> bool:
        return bool(self._read(f"SELECT 1 FROM jobs WHERE {_OPEN} AND collection = ? LIMIT 1", collection))

    def take(self, owner: str, seconds: float) -> tuple[QueuedJob, bytes] | None:
        if not self.has_work():
            return None
        with self._transaction(write=True) as db:
            if (found := db.execute(_NEXT, (time.time(),)).fetchone()) is None:
                return None
            db.execute(
                "UPDATE jobs SET status = 'running', attempts = attempts + 1, owner = ?, held_until = ? "
                "WHERE number = ?",
                (owner, time.time() + seconds, *found),
            )
            query = f"SELECT {_FIELDS}, data FROM jobs JOIN payloads ON job = number WHERE number = ?"
            *fields, payload = db.execute(query, found).fetchone()
            return QueuedJob(*fields), payload

    def update(self, id: str, owner: str, status: Status, detail: str, seconds: float) -> bool:
        with self._transaction(write=True) as db:
            changed = db.execute(
                "UPDATE jobs SET status = ?, detail = ?, held_until = ?, attempts = attempts - ? "
                "WHERE id = ? AND owner = ? AND status = 'running'",
                (status, detail, time.time() + seconds, status == "queued", id, owner),
            ).rowcount
            db.execute(f"DELETE FROM payloads WHERE job = (SELECT number FROM jobs WHERE id = ? AND {_ENDED})", (id,))
            return bool(changed)

    def forget(self, collection: str, *, only_ended: bool) -> None:
        if self._path.exists():
            with self._transaction(write=True) as db:
                db.execute(f"DELETE FROM jobs WHERE collection = ? AND ({_ENDED} OR NOT ?)", (collection, only_ended))

    def close(self) -> None:
        """Each transaction has a connection of its own."""

    def _read(self, query: str, *values: object) -> list[Any]:
        if not self._path.exists():
            return []
        with self._transaction(write=False) as db:
            return db.execute(query, values).fetchall() if _version(db) else []

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        try:
            if write and not self._path.exists():
                chosen_folder(self._path.parent)
                private_file(self._path)
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as db:
                db.executescript("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA")
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                require_known_format(_version(db), str(self._path), JOBS_VERSION)
                for statement in _SCHEMA if write and not _version(db) else ():
                    db.execute(statement)
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise StoreDamagedError(
                    f"The job queue {self._path} is damaged. Delete that file, and send again the uploads that were "
                    "waiting. Nothing that is indexed is in it."
                ) from error
            raise StoreError(f"The job queue {self._path} cannot be used ({error}). Check it, and the disk.") from error


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
