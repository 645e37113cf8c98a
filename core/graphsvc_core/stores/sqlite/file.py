"""A collection's SQLite file: creating it, connecting to it, and saying what is wrong with it."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import resources
from pathlib import Path

from graphsvc_core.errors import StoreBusyError, StoreDamagedError, StoreError, StoreReadOnlyError
from graphsvc_core.files.private import chosen_folder, private_file
from graphsvc_core.stores.protocol import FORMAT_VERSION, require_known_format

_APPLICATION_ID = 0x67737663  # "gsvc"
_LOCK_WAIT_SECONDS = 30.0
_IDLE_CONNECTIONS = 2  # each holds descriptors, and a service has many collections open


class SqliteFile:
    """Hands out transactions. Each thread borrows its own connection, so a search never waits for a write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_format = 0  # as the latest transaction found it
        self._idle: list[tuple[sqlite3.Connection, int]] = []  # each with the inode that it has open
        self._lock = threading.Lock()
        self._current = threading.local()

    def exists(self) -> bool:
        with self._translated():
            if not (exists := self.path.exists()) and self.path.parent.is_file():
                raise StoreError(f"The store {self.path.parent} is a file. Check the path: a store is a folder.")
            return exists

    def create(self, collection: str) -> None:
        """The file appears whole or not at all, so an empty file is always damage and never a new store."""
        if self.exists():
            return
        from filelock import FileLock

        draft = self.path.with_name(f".draft-{self.path.name}")
        with self._translated():
            chosen_folder(self.path.parent)
            with FileLock(self.path.with_name(".lock"), mode=0o600):
                if self.path.exists():  # a rival job was first
                    return
                # SQLite would replay the log of a former file of this name into the new one.
                for stale in (*_with_side_files(draft), *_with_side_files(self.path)):
                    stale.unlink(missing_ok=True)
                with closing(sqlite3.connect(private_file(draft), isolation_level=None)) as db:
                    schema = resources.files(__package__).joinpath("sqlite.sql").read_text("utf-8")
                    db.executescript(f"BEGIN; {schema} COMMIT;")
                    db.execute("INSERT INTO collection (name) VALUES (?)", (collection,))
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                    db.execute("PRAGMA journal_mode = WAL")
                draft.rename(self.path)

    def set_aside(self) -> Path:
        """Rename the file and its side files, and return its new path."""
        self.close()
        aside = self.path.with_name(f"{self.path.name}.damaged-{secrets.token_hex(4)}")
        with self._translated():
            for old, new in zip(_with_side_files(self.path), _with_side_files(aside), strict=True):
                if old.exists():
                    old.rename(new)
        return aside

    def siblings(self) -> list[Path]:
        """The files of all collections in the folder."""
        self.exists()
        return sorted(self.path.parent.glob("[!.]*.sqlite"))

    def remove(self) -> None:
        self.close()
        with self._translated():
            for path in _with_side_files(self.path):
                path.unlink(missing_ok=True)

    def checkpoint(self) -> None:
        """Move the write-ahead log into the file, unless a reader is using it, so that the file stands alone."""
        with self._outside_transaction(wait=0.2) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def vacuum(self) -> None:
        """Write the file anew without its free pages, and empty the write-ahead log."""
        with self._outside_transaction(wait=_LOCK_WAIT_SECONDS) as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StoreBusyError(f"A reader still holds deleted text in {self.path}. Run again when it ends.")

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """A transaction; one inside another of this thread joins it."""
        if (outer := getattr(self._current, "db", None)) is not None:
            yield outer
            return
        with self._translated():
            db, inode = self._borrow()
            self._current.db = db
            try:
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._check_format(db)
                yield db
                db.execute("COMMIT")
            finally:
                self._current.db = None
                with suppress(sqlite3.Error):
                    db.rollback()
                if inode is None or len(self._idle) >= _IDLE_CONNECTIONS:
                    db.close()
                else:
                    with self._lock:
                        self._idle.append((db, inode))

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[0].close()

    def damaged(self, cause: object) -> StoreDamagedError:
        return StoreDamagedError(
            f"The store file {self.path} is damaged ({cause}). "
            "Restore it with `graphsvc copy --store BACKUP --to STORE --replace`, or move it away and index again."
        )

    @contextmanager
    def _outside_transaction(self, wait: float) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode=rw"
        with self._translated(), closing(sqlite3.connect(address, uri=True, timeout=wait, isolation_level=None)) as db:
            yield db

    def _borrow(self) -> tuple[sqlite3.Connection, int | None]:
        """A connection and its inode; no inode if it takes the file to be unchanging, and so must not be kept."""
        inode = self.path.stat().st_ino
        with self._lock:
            while self._idle:
                db, opened = self._idle.pop()
                if opened == inode:
                    return db, inode
                db.close()  # a backup was moved into the file's place
        # SQLite reads a WAL database through a side file, which it cannot make on read-only media.
        frozen = not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists()
        address = f"{self.path.resolve().as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
        db = sqlite3.connect(
            address, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA cache_size = -32000")
        return db, None if frozen else inode

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise self.damaged("it is not a graphsvc collection")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) < 1:
            raise self.damaged("it has no format version")
        require_known_format(version, str(self.path))
        self.last_format = version

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damaged(error) from error
            if code == sqlite3.SQLITE_BUSY:
                raise StoreBusyError(f"Another program has locked {self.path}. Run again when it ends.") from error
            raise self._unusable(
                error, StoreReadOnlyError if code == sqlite3.SQLITE_READONLY else StoreError
            ) from error
        except OSError as error:
            raise self._unusable(error.strerror) from error

    def _unusable(self, cause: object, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(
            f"The store file {self.path} cannot be used ({cause}). "
            "Check the path, its permissions and the free disk space, then run again; what was stored is kept."
        )


def _with_side_files(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm", "-journal")]
