"""The embedded store: a folder with one SQLite file per collection."""

import json
import logging
import re
import sqlite3
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from graphsvc_core.errors import StoreDamagedError, StoreError
from graphsvc_core.models.llm.reply_cache import ReplyScope
from graphsvc_core.records import (
    ALIAS_PREDICATE,
    HEAD_CHARACTERS,
    CollectionSettings,
    Document,
    Entity,
    Extraction,
    IndexedDocument,
    Synonym,
)
from graphsvc_core.stores.lease import LEASE_SECONDS, is_held, lease_lost
from graphsvc_core.stores.migration import migrate_collection
from graphsvc_core.stores.protocol import FORMAT_VERSION, LOG_LENGTH, UNPLACED, Batch, Changes, Counts, Head, Stamp
from graphsvc_core.stores.sqlite.file import SqliteFile
from graphsvc_core.stores.sqlite.rows import (
    AMONG,
    key_list,
    read_document,
    read_extraction,
    write_document,
    write_entities,
)
from graphsvc_core.text.keys import digest

_PAGE = 5000  # rows read per transaction, so that an unfinished iterator holds nothing open
_DOCUMENT_PAGE = 100
_DESCRIBED = f"SELECT id, title, source, metadata, overlay, substr(text, 1, {HEAD_CHARACTERS}) FROM documents"
_TABLES = ("aliases", "facts", "mentions", "passages", "documents", "synonyms", "entities", "artifacts", "changes")
# The statements that lead to each format from the one before it.
_MIGRATIONS = {
    2: (
        "ALTER TABLE documents ADD COLUMN origin TEXT NOT NULL DEFAULT ''",
        f"UPDATE documents SET origin = '{UNPLACED}' || source WHERE file <> ''",
        "DROP INDEX documents_by_source",
        "CREATE INDEX documents_by_origin ON documents (origin, file, id, fingerprint)",
        "ALTER TABLE passages ADD COLUMN findings BLOB NOT NULL DEFAULT x''",
        "ALTER TABLE passages ADD COLUMN refers TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE mentions ADD COLUMN type TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE mentions ADD COLUMN written TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE facts ADD COLUMN start INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE facts ADD COLUMN stop INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE facts ADD COLUMN origin TEXT NOT NULL DEFAULT 'text'",
        "CREATE TABLE aliases (passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE, entity TEXT NOT NULL, "
        "other TEXT NOT NULL, PRIMARY KEY (passage, entity, other)) WITHOUT ROWID",
        "CREATE INDEX aliases_by_entity ON aliases (entity)",
        "CREATE INDEX aliases_by_other ON aliases (other)",
    ),
    3: ("ALTER TABLE documents ADD COLUMN overlay TEXT NOT NULL DEFAULT '{}'",),
    4: (
        "ALTER TABLE documents ADD COLUMN label_keys TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE documents ADD COLUMN links TEXT NOT NULL DEFAULT '[]'",
        "CREATE INDEX overlaid_documents ON documents (id) WHERE overlay <> '{}'",
        "ALTER TABLE mentions ADD COLUMN merged_from TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE facts ADD COLUMN relation TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE facts ADD COLUMN inverse INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE changes ADD COLUMN removed TEXT NOT NULL DEFAULT '[]'",
    ),
}

log = logging.getLogger("graphsvc")


class SqliteStore:
    """Implements `Store`."""

    poll_seconds = 0.0  # reading the head takes microseconds
    empties_atomically = True

    def __init__(self, folder: Path, collection: str) -> None:
        # The hash keeps apart names that differ only in case, or in characters that a file name cannot hold.
        stem = f"{re.sub(r'[^a-z0-9]+', '-', collection.lower()).strip('-')[:40] or 'c'}-{digest(collection)[:12]}"
        self.collection = collection
        self.location = str(folder)
        self.folder = folder.absolute()
        self.cache_dir = self.folder / "cache" / stem
        self.replies = ReplyScope(self.folder / "cache", stem)
        self._file = SqliteFile(self.folder / f"{stem}.sqlite")

    def head(self) -> Head | None:
        if not self._file.exists():
            return None
        if self._file.last_format != FORMAT_VERSION:
            migrate_collection(self)
        rows = self._rows(
            "SELECT revision, (SELECT settings FROM collection) FROM changes ORDER BY number DESC LIMIT 1"
        )
        if self._file.last_format != FORMAT_VERSION:  # an older backup was moved into the file's place
            return self.head()
        try:
            return Head(rows[0][0], CollectionSettings(**json.loads(rows[0][1]))) if rows else None
        except (TypeError, ValueError) as error:
            raise self._file.damaged("its settings cannot be read") from error

    def identity(self) -> str | None:
        return str(self._file.path.resolve()) if self._file.exists() else None

    def changes_since(self, revision: str) -> Changes | None:
        rows = self._rows(
            "SELECT documents, entities, removed FROM changes "
            "WHERE number >= (SELECT number FROM changes WHERE revision = :revision) ORDER BY number",
            revision=revision,
        )
        return Changes.of(rows[1:]) if rows else None

    @contextmanager
    def one_revision(self) -> Iterator[None]:
        with self._file.transaction():
            yield

    def counts(self) -> Counts:
        tables = ("documents", "passages", "entities", "facts", "synonyms", "passages WHERE failure IS NOT NULL")
        return Counts(*self._rows("SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in tables))[0])

    def failures(self, limit: int) -> list[tuple[str, str, str]]:
        return self._rows(
            "SELECT d.id, p.id, p.failure FROM passages p JOIN documents d ON d.number = p.document "
            "WHERE p.failure IS NOT NULL ORDER BY 2 LIMIT :limit",
            limit=limit,
        )

    def stamps(self, ids: Collection[str]) -> dict[str, Stamp]:
        query = "SELECT fingerprint, origin, file FROM documents WHERE id = ?"
        with self._file.transaction() as db:
            return {id: Stamp(*row) for id in ids for row in db.execute(query, (id,))}

    def stamps_from(self, origin: str, prefix: str = "") -> dict[str, Stamp]:
        query = "SELECT id, fingerprint, file FROM documents WHERE origin = :origin AND file BETWEEN :first AND :last"
        rows = self._rows(query, origin=origin, first=prefix, last=prefix + chr(sys.maxunicode))
        return {id: Stamp(fingerprint, origin, sys.intern(file)) for id, fingerprint, file in rows}

    def listing(self, after: str, limit: int) -> list[Document]:
        rows = self._rows(f"{_DESCRIBED} WHERE id > :after ORDER BY id LIMIT :limit", after=after, limit=limit)
        return [Document.described(*row) for row in rows]

    def described(self, ids: Collection[str]) -> list[Document]:
        with self._file.transaction() as db:
            return [Document.described(*row) for id in ids for row in db.execute(f"{_DESCRIBED} WHERE id = ?", (id,))]

    def overlaid(self) -> set[str]:
        return {id for (id,) in self._rows("SELECT id FROM documents WHERE overlay <> '{}'")}

    def documents(self, ids: Collection[str] | None = None) -> Iterator[IndexedDocument]:
        wanted = sorted(set(ids) if ids is not None else (id for (id,) in self._rows("SELECT id FROM documents")))
        for start in range(0, len(wanted), _DOCUMENT_PAGE):
            with self._file.transaction() as db:
                page = [read_document(db, id) for id in wanted[start : start + _DOCUMENT_PAGE]]
            yield from filter(None, page)

    def mentioning(self, entities: Collection[str]) -> set[str]:
        query = (
            "SELECT DISTINCT d.id FROM mentions m JOIN passages p ON p.number = m.passage "
            f"JOIN documents d ON d.number = p.document WHERE m.entity {AMONG}"
        )
        return {id for (id,) in self._rows(query, keys=key_list(entities))}

    def model_work(self, contents: Collection[str]) -> dict[str, tuple[bytes, bytes | Extraction]]:
        query = "SELECT number, vector, findings FROM passages WHERE content = ? AND failure IS NULL LIMIT 1"
        with self._file.transaction() as db:
            return {
                content: (vector, findings or read_extraction(db, number, None, ""))
                for content in contents
                for number, vector, findings in db.execute(query, (content,)).fetchall()
            }

    def entities(self, ids: Collection[str] | None = None) -> Iterator[Entity]:
        select = "SELECT id, name, vector, pending FROM entities"
        if ids is not None:
            rows = self._rows(f"{select} WHERE id {AMONG}", keys=key_list(ids))
            yield from (Entity(id, name, vector, bool(pending)) for id, name, vector, pending in rows)
            return
        last = ""
        while rows := self._rows(f"{select} WHERE id > :last ORDER BY id LIMIT {_PAGE}", last=last):
            yield from (Entity(id, name, vector, bool(pending)) for id, name, vector, pending in rows)
            last = rows[-1][0]

    def has_pending(self) -> bool:
        return bool(self._rows("SELECT 1 FROM entities WHERE pending LIMIT 1"))

    def spellings(self, entities: Collection[str], without: Collection[str]) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        with self._file.transaction() as db:
            leaving = [
                row[0] for id in without for row in db.execute("SELECT number FROM documents WHERE id = ?", (id,))
            ]
            for entity, name in self._rows(
                f"SELECT DISTINCT entity, name FROM mentions WHERE entity {AMONG} AND passage NOT IN "
                "(SELECT number FROM passages WHERE document IN (SELECT value FROM json_each(:leaving)))",
                keys=key_list(entities),
                leaving=json.dumps(leaving),
            ):
                found.setdefault(entity, set()).add(name)
        return found

    def aliases(self, entities: Collection[str]) -> set[tuple[str, str]]:
        # The predicate is spelt out because SQLite uses a partial index only for a literal.
        select = f"SELECT subject, object FROM facts WHERE predicate = '{ALIAS_PREDICATE}'"
        stated = f"SELECT entity, other FROM aliases WHERE entity {AMONG} OR other {AMONG}"
        query = f"{select} AND subject {AMONG} UNION {select} AND object {AMONG} UNION {stated}"
        return set(self._rows(query, keys=key_list(entities)))

    def synonyms(self, entities: Collection[str] | None = None) -> Iterator[Synonym]:
        select = "SELECT first, second, score, origin FROM synonyms"
        if entities is None:
            rows = self._rows(select)
        else:
            rows = self._rows(f"{select} WHERE first {AMONG} OR second {AMONG}", keys=key_list(entities))
        return (Synonym(*row) for row in rows)

    def artifacts(self) -> dict[str, bytes]:
        return dict(self._rows("SELECT name, data FROM artifacts"))

    def collections(self) -> list[str]:
        names = []
        for path in self._file.siblings():
            try:
                with closing(SqliteFile(path)) as file, file.transaction() as db:
                    names.append(db.execute("SELECT name FROM collection").fetchone()[0])
            except StoreError as error:
                log.warning("%s", error)
        return sorted(set(names))

    def create(self) -> None:
        self._file.create(self.collection)
        migrate_collection(self)

    def format(self) -> int:
        return int(self._rows("PRAGMA user_version")[0][0])

    def migrate(self, version: int, owner: str) -> None:
        with self._leased(owner) as db:
            for statement in (*_MIGRATIONS[version], f"PRAGMA user_version = {version}"):
                db.execute(statement)

    def clear_damage(self) -> None:
        try:
            if self._file.exists() and self._rows("PRAGMA quick_check(1)") != [("ok",)]:
                raise self._file.damaged("it fails SQLite's check")
        except StoreDamagedError:
            log.warning("The damaged file is kept as %s.", self._file.set_aside())

    def damaged_files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self._file.path.name}.damaged-*"))

    def is_being_written(self) -> bool:
        [(holder, expires)] = self._rows("SELECT lease_owner, lease_expires FROM collection")
        return holder is not None and is_held(expires, time.time(), LEASE_SECONDS)

    def claim(self, owner: str, seconds: float) -> float | None:
        with self._file.transaction(write=True) as db:
            holder, expires = db.execute("SELECT lease_owner, lease_expires FROM collection").fetchone()
            if holder not in (None, owner) and is_held(expires, time.time(), seconds):
                return float(expires)
            db.execute("UPDATE collection SET lease_owner = ?, lease_expires = ?", (owner, time.time() + seconds))
            return None

    def renew(self, owner: str, seconds: float) -> None:
        with self._file.transaction(write=True) as db:
            db.execute("UPDATE collection SET lease_expires = ? WHERE lease_owner = ?", (time.time() + seconds, owner))

    def release(self, owner: str) -> None:
        with self._file.transaction(write=True) as db:
            db.execute("UPDATE collection SET lease_owner = NULL WHERE lease_owner = ?", (owner,))
        self._file.checkpoint()

    def commit(self, batch: Batch, owner: str) -> None:
        with self._leased(owner) as db:
            db.executemany("DELETE FROM documents WHERE id = ?", ((id,) for id in batch.document_ids))
            for indexed in batch.documents:
                write_document(db, indexed)
            write_entities(db, batch)
            refiled = ((*place, id) for id, place in batch.refiled.items())
            db.executemany("UPDATE documents SET origin = ?, file = ? WHERE id = ?", refiled)
            overlays = ((json.dumps(overlay), id) for id, overlay in batch.overlays.items())
            db.executemany("UPDATE documents SET overlay = ? WHERE id = ?", overlays)
            db.executemany("INSERT OR REPLACE INTO artifacts VALUES (?, ?)", batch.artifacts.items())
            if batch.quiet:
                return
            if batch.settings:
                db.execute("UPDATE collection SET settings = ?", (json.dumps(asdict(batch.settings)),))
            number = db.execute(
                "INSERT INTO changes (revision, documents, entities, removed) VALUES (?, ?, ?, ?)",
                (batch.revision, *batch.log_entry),
            ).lastrowid
            db.execute("DELETE FROM changes WHERE number <= ? - ?", (number, LOG_LENGTH))

    @contextmanager
    def emptied(self, owner: str) -> Iterator[None]:
        """The commits inside join this one transaction, so a copy that fails leaves the former contents."""
        with self._leased(owner) as db:
            for table in _TABLES:
                db.execute(f"DELETE FROM {table}")
            yield

    def compact(self, owner: str) -> None:
        with self._leased(owner) as db:
            db.execute("DELETE FROM changes WHERE number < (SELECT max(number) FROM changes)")
            db.execute("UPDATE changes SET documents = '[]', entities = '[]', removed = '[]'")
        self._file.vacuum()

    def drop(self, owner: str) -> None:
        with self._leased(owner):
            pass
        self._file.remove()
        for path in self.damaged_files():
            path.unlink()

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _leased(self, owner: str) -> Iterator[sqlite3.Connection]:
        with self._file.transaction(write=True) as db:
            if db.execute("SELECT lease_owner FROM collection").fetchone()[0] != owner:
                raise lease_lost(self.collection)
            yield db
            self.renew(owner, LEASE_SECONDS)  # the heartbeat could not, while this transaction held the lock

    def _rows(self, query: str, **parameters: object) -> list[Any]:
        with self._file.transaction() as db:
            return db.execute(query, parameters).fetchall()
