"""Records to the rows of sqlite.sql, and back."""

import json
import sqlite3
from collections.abc import Collection
from sys import intern

from graphsvc_core.records import Document, Extraction, Fact, IndexedDocument, Mention, Passage, load_links
from graphsvc_core.references import dump_references, load_references
from graphsvc_core.stores.protocol import Batch

AMONG = "IN (SELECT value FROM json_each(:keys))"  # for hexadecimal keys only: json_each cuts text at a NUL


def key_list(keys: Collection[str]) -> str:
    return json.dumps(list(keys))


def read_document(db: sqlite3.Connection, id: str) -> IndexedDocument | None:
    columns = "number, fingerprint, title, text, source, metadata, file, origin, overlay, label_keys, links"
    if (row := db.execute(f"SELECT {columns} FROM documents WHERE id = ?", (id,)).fetchone()) is None:
        return None
    number, fingerprint, title, text, source, metadata, file, origin, overlay, label_keys, links = row
    rows = db.execute(
        "SELECT number, id, start, stop, page, content, failure, summary, vector, findings, refers FROM passages "
        "WHERE document = ? ORDER BY summary IS NOT NULL, start, stop",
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
            read_extraction(db, passage, failure, refers),
            page,
            bool(summary),
            findings,
        )
        for passage, key, start, stop, page, content, failure, summary, vector, findings, refers in rows
    )
    document = Document(
        id,
        title,
        text,
        source,
        json.loads(metadata),
        file,
        origin,
        json.loads(overlay),
        tuple(json.loads(label_keys)),
        load_links(links),
    )
    return IndexedDocument(document, fingerprint, passages)


def read_extraction(db: sqlite3.Connection, passage: int, failure: str | None, refers: str) -> Extraction:
    mentions, facts, aliases = (
        db.execute(f"SELECT {columns} WHERE passage = ? ORDER BY {order}", (passage,))
        for columns, order in (
            ("entity, name, kind, about, label, type, written, merged_from FROM mentions", "1"),
            ("subject, predicate, object, start, stop, origin, relation, inverse FROM facts", "1, 2, 3"),
            ("entity, other FROM aliases", "1, 2"),
        )
    )
    # A long document repeats its names, and sharing their strings halves its memory.
    return Extraction(
        tuple(
            Mention(
                intern(id), intern(name), kind, bool(about), label, intern(type), tuple(written.splitlines()), former
            )
            for id, name, kind, about, label, type, written, former in mentions
        ),
        tuple(
            Fact(intern(subject), intern(said), intern(object), start, stop, origin, relation, bool(inverse))
            for subject, said, object, start, stop, origin, relation, inverse in facts
        ),
        failure,
        tuple(aliases),
        load_references(refers),
    )


def write_document(db: sqlite3.Connection, indexed: IndexedDocument) -> None:
    document = indexed.document
    number = db.execute(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            document.id,
            indexed.fingerprint,
            document.title,
            document.source,
            document.file,
            json.dumps(document.metadata),
            document.text,
            document.origin,
            json.dumps(document.overlay),
            json.dumps(document.label_keys),
            json.dumps(document.links),
        ),
    ).lastrowid
    for p in indexed.passages:
        passage = db.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
                p.findings,
                dump_references(p.extraction.references),
            ),
        ).lastrowid
        db.executemany(
            "INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (passage, m.entity, m.name, m.kind, m.about, m.label, m.type, "\n".join(m.written), m.merged_from)
                for m in p.extraction.mentions
            ),
        )
        db.executemany(
            "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (passage, f.subject, f.predicate, f.object, f.start, f.end, f.origin, f.relation, f.inverse)
                for f in p.extraction.facts
            ),
        )
        db.executemany("INSERT INTO aliases VALUES (?, ?, ?)", ((passage, *pair) for pair in p.extraction.aliases))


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
