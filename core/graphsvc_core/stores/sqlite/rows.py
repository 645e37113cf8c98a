"""Records to the rows of sqlite.sql, and back."""

import json
import sqlite3
from collections.abc import Collection
from sys import intern

from graphsvc_core.records import Document, Extraction, Fact, IndexedDocument, Mention, Passage
from graphsvc_core.stores.protocol import Batch

AMONG = "IN (SELECT value FROM json_each(:keys))"  # for hexadecimal keys only: json_each cuts text at a NUL


def key_list(keys: Collection[str]) -> str:
    return json.dumps(list(keys))


def read_document(db: sqlite3.Connection, id: str) -> IndexedDocument | None:
    query = "SELECT number, fingerprint, title, text, source, metadata, file, origin FROM documents WHERE id = ?"
    if (row := db.execute(query, (id,)).fetchone()) is None:
        return None
    number, fingerprint, title, text, source, metadata, file, origin = row
    rows = db.execute(
        "SELECT number, id, start, stop, page, content, failure, summary, vector FROM passages WHERE document = ? "
        "ORDER BY summary IS NOT NULL, start, stop",
        (number,),
    ).fetchall()
    passages = tuple(
        Passage(
            key,
            start,
            stop,
            summary or text[start:stop],
            content,
            vector,
            read_extraction(db, passage, failure),
            page,
            bool(summary),
        )
        for passage, key, start, stop, page, content, failure, summary, vector in rows
    )
    document = Document(id, title, text, source, json.loads(metadata), file, origin)
    return IndexedDocument(document, fingerprint, passages)


def read_extraction(db: sqlite3.Connection, passage: int, failure: str | None) -> Extraction:
    mentions = db.execute(
        "SELECT entity, name, kind, about, label FROM mentions WHERE passage = ? ORDER BY 1", (passage,)
    )
    facts = db.execute("SELECT subject, predicate, object FROM facts WHERE passage = ? ORDER BY 1, 2, 3", (passage,))
    return Extraction(
        # A long document repeats its names, and sharing their strings halves its memory.
        tuple(Mention(intern(id), intern(name), kind, bool(about), label) for id, name, kind, about, label in mentions),
        tuple(Fact(*map(intern, fact)) for fact in facts),
        failure,
    )


def write_document(db: sqlite3.Connection, indexed: IndexedDocument) -> None:
    document = indexed.document
    number = db.execute(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            document.id,
            indexed.fingerprint,
            document.title,
            document.source,
            document.file,
            json.dumps(document.metadata),
            document.text,
            document.origin,
        ),
    ).lastrowid
    for p in indexed.passages:
        passage = db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                number,
                p.id,
                p.start,
                p.end,
                p.page,
                p.content,
                p.extraction.failure,
                p.text if p.summary else None,
                p.vector,
            ),
        ).lastrowid
        db.executemany(
            "INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?)",
            ((passage, m.entity, m.name, m.kind, m.about, m.label) for m in p.extraction.mentions),
        )
        db.executemany(
            "INSERT INTO facts VALUES (?, ?, ?, ?)",
            ((passage, f.subject, f.predicate, f.object) for f in p.extraction.facts),
        )


def write_entities(db: sqlite3.Connection, batch: Batch) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO entities VALUES (?, ?, ?, ?)",
        ((entity.id, entity.name, entity.pending, entity.vector) for entity in batch.entities),
    )
    db.execute(f"DELETE FROM entities WHERE id {AMONG}", {"keys": key_list(batch.removed_entities)})
    db.execute(f"UPDATE entities SET pending = 0 WHERE id {AMONG}", {"keys": key_list(batch.settled)})
    unlinked = key_list([*batch.removed_entities, *batch.settled])
    db.execute(f"DELETE FROM synonyms WHERE first {AMONG} OR second {AMONG}", {"keys": unlinked})
    db.executemany(
        "INSERT INTO synonyms VALUES (?, ?, ?, ?)", ((s.first, s.second, s.score, s.origin) for s in batch.synonyms)
    )
