"""The whole graph as JSON Lines or GraphML, sorted, so that equal graphs give equal bytes."""

import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from xml.sax.saxutils import escape

from graphsvc_core.entity_types import leading_type
from graphsvc_core.errors import StoreError
from graphsvc_core.references import edges_of, stated_in
from graphsvc_core.stores.protocol import Store

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Valid in both formats; but terminals obey them, and some readers split lines at them.
_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_GRAPHML_KEYS = {"node": ("label", "name", "text", "entity_type"), "edge": ("type", "predicate", "passage", "score")}


def export_lines(store: Store, format: str) -> Iterator[str]:
    render = _graphml if format == "graphml" else _json
    try:
        # A nameless SQLite database sorts on disk, so the graph need not fit in memory.
        with closing(sqlite3.connect("", check_same_thread=False)) as spool:
            spool.execute("CREATE TABLE lines (late INTEGER, line TEXT)")
            with store.one_revision():
                lines = (line for row in _rows(store) for line in render(row))
                spool.executemany(
                    "INSERT INTO lines VALUES (?, ?)", ((line.startswith("<edge"), line) for line in lines)
                )
            if format == "graphml":
                yield from _graphml_header()
            yield from (line for (line,) in spool.execute("SELECT line FROM lines ORDER BY late, line"))
    except sqlite3.Error as error:
        raise StoreError(f"The export cannot be sorted ({error}). Free some space in the temporary folder.") from error
    if format == "graphml":
        yield "</graph></graphml>"


def _rows(store: Store) -> Iterator[dict[str, Any]]:
    names = {entity.id: entity.name for entity in store.entities()}
    votes = defaultdict[str, Counter[str]](Counter)
    stated = []
    for s in store.synonyms():
        yield {
            "kind": "synonym",
            "first_id": s.first,
            "second_id": s.second,
            "first": names.get(s.first),
            "second": names.get(s.second),
            "score": s.score,
            "origin": s.origin,
        }
    for indexed in store.documents():
        d = indexed.document
        stated += stated_in(indexed)
        yield {
            "kind": "document",
            "id": d.id,
            "title": d.title,
            "source": d.source,
            "metadata": d.current_metadata,
            "text": d.text,
        }
        for p in indexed.passages:
            yield {
                "kind": "passage",
                "document_id": d.id,
                "id": p.id,
                "start": p.start,
                "end": p.end,
                "page": p.page,
                "text": p.text,
                "summary": p.summary,
                "covers": indexed.covered_by(p),
            }
            for m in p.extraction.mentions:
                votes[m.entity][m.vote] += 1
                yield {
                    "kind": "mention",
                    "passage_id": p.id,
                    "entity_id": m.entity,
                    "name": m.written[0] if m.written else m.name,
                    "written": m.written,
                    "type": m.kind,
                    "label": m.label or None,
                    "about": m.about,
                }
            for f in p.extraction.facts:
                yield {
                    "kind": "fact",
                    "passage_id": p.id,
                    "subject_id": f.subject,
                    "object_id": f.object,
                    "subject": names.get(f.subject),
                    "predicate": f.predicate,
                    "object": names.get(f.object),
                    "sentence": p.text[f.start : f.end] or None,
                    "origin": f.origin,
                    "relation": f.relation or None,
                    "inverse": f.inverse,
                }
    for id, name in names.items():
        yield {"kind": "entity", "id": id, "name": name, "type": leading_type(votes[id])}
    for each, (source, target) in edges_of(stated):
        edge = {"document_id": source, "target_id": target, "relation": each.relation, "passage_id": each.passage}
        yield {"kind": "reference", **edge}


def _json(row: dict[str, Any]) -> list[str]:
    return [_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(row, ensure_ascii=False))]


def _graphml_header() -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for target, keys in _GRAPHML_KEYS.items():
        for key in keys:
            kind = "double" if key == "score" else "string"
            yield f'<key id="{key}" for="{target}" attr.name="{key}" attr.type="{kind}"/>'
    yield '<graph edgedefault="directed">'


def _graphml(row: dict[str, Any]) -> list[str]:
    match row["kind"]:
        case "document":
            return [_node(f"document:{row['id']}", label="Document", name=row["title"] or row["id"])]
        case "passage":
            owned = _edge(f"document:{row['document_id']}", row["id"], type="HAS_PASSAGE")
            return [
                _node(row["id"], label="Passage", text=row["text"]),
                owned,
                *(_edge(row["id"], id, type="SUMMARIZES") for id in row["covers"]),
            ]
        case "entity":
            return [_node(row["id"], label="Entity", name=row["name"], entity_type=row["type"])]
        case "reference":
            ends = (f"document:{row[end]}" for end in ("document_id", "target_id"))
            return [_edge(*ends, type="REFERS_TO", predicate=row["relation"], passage=row["passage_id"])]
        case "mention":
            return [_edge(row["passage_id"], row["entity_id"], type="ABOUT" if row["about"] else "MENTIONS")]
        case "fact":
            return [
                _edge(
                    row["subject_id"],
                    row["object_id"],
                    type="RELATES",
                    predicate=row["predicate"],
                    passage=row["passage_id"],
                )
            ]
        case _:
            return [_edge(row["first_id"], row["second_id"], type="SYNONYM", score=row["score"])]


def _node(id: str, **data: object) -> str:
    return f'<node id="{_xml(id)}">{_data(data)}</node>'


def _edge(source: str, target: str, **data: object) -> str:
    return f'<edge source="{_xml(source)}" target="{_xml(target)}">{_data(data)}</edge>'


def _data(data: dict[str, object]) -> str:
    return "".join(f'<data key="{key}">{_xml(str(value))}</data>' for key, value in data.items())


def _xml(text: str) -> str:
    escaped = escape(_NOT_XML.sub("\ufffd", text), {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})
    return _CONTROLS.sub(lambda match: f"&#{ord(match[0])};", escaped)
