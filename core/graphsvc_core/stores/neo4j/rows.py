"""Records to the rows of cypher/write.cypher, and the rows of cypher/read.cypher to records."""

import json
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from graphsvc_core.dates.days import Days
from graphsvc_core.dates.documents import date_of
from graphsvc_core.dates.relative import when_stated
from graphsvc_core.dates.sections import passage_dates
from graphsvc_core.metadata import Metadata
from graphsvc_core.predicates import normal_predicate
from graphsvc_core.records import Document, Extraction, Fact, IndexedDocument, Mention, Passage, load_links
from graphsvc_core.references import dump_references, load_references
from graphsvc_core.stores.neo4j.connection import Transaction
from graphsvc_core.stores.neo4j.values import value_properties
from graphsvc_core.stores.protocol import Batch
from graphsvc_core.text.keys import digest

_CAPTION_CHARACTERS = 60


def document_key(id: str) -> str:
    """An id may be longer than an index key can be."""
    return digest("document", id)


def batch_rows(batch: Batch) -> dict[str, list[Any]]:
    """The rows of each statement, in the order in which the statements must run."""
    passages = [(indexed.document, passage) for indexed in batch.documents for passage in indexed.passages]
    return {
        "put_entities": sorted(
            ([e.id, e.name, e.vector, e.pending, value_properties(e.name)] for e in batch.entities), key=itemgetter(0)
        ),
        "remove_passages": sorted(map(document_key, batch.document_ids)),
        "remove_documents": sorted(map(document_key, batch.removed_documents)),
        "put_documents": [_document_row(indexed) for indexed in batch.documents],
        "refile_documents": sorted([document_key(id), *place] for id, place in batch.refiled.items()),
        "overlay_documents": sorted([document_key(id), _overlay(own)] for id, own in batch.overlays.items()),
        "add_passages": [_passage_row(document, passage) for document, passage in passages],
        "add_next": [
            [a.id, b.id] for indexed in batch.documents for a, b in pairwise(indexed.passages) if not b.summary
        ],
        "add_summarises": [
            [p.id, id] for indexed in batch.documents for p in indexed.passages for id in indexed.covered_by(p)
        ],
        "add_mentions": [[p.id, list(map(_mention_row, p.extraction.mentions))] for _, p in passages],
        "add_facts": [
            [p.id, f.subject, f.predicate, f.object, f.start, f.end, f.origin, f.relation or None, f.inverse or None]
            for _, p in passages
            for f in p.extraction.facts
        ],
        "add_relations": [row for _, passage in passages for row in _relation_rows(passage)],
        **query_rows(batch.documents),
        **date_rows(batch.documents),
        "remove_entities": sorted(batch.removed_entities),
        "settle_entities": sorted(batch.settled),
        "add_synonyms": [[s.first, s.second, s.score, s.origin] for s in batch.synonyms],
        "put_artifacts": [[digest("artifact", name), name, data] for name, data in batch.artifacts.items()],
    }


def _relation_rows(passage: Passage) -> list[list[Any]]:
    """A passage that states a relation in two wordings gives one relationship."""
    rows: dict[tuple[str, str, str], list[Any]] = {}
    for fact in passage.extraction.facts:
        if fact.relation:
            source, target = (fact.object, fact.subject) if fact.inverse else (fact.subject, fact.object)
            edge = source, fact.relation.upper(), target
            rows.setdefault(edge, [passage.id, *edge, fact.start, fact.end])
    return list(rows.values())


def query_rows(documents: Sequence[IndexedDocument]) -> dict[str, list[Any]]:
    """The rows of the statements that write what only users' own queries read: names of facts, and vectors."""
    passages = [passage for indexed in documents for passage in indexed.passages]
    return {
        "name_facts": [
            [own.id, {fact.predicate: list(normal_predicate(fact.predicate)) for fact in own.extraction.facts}]
            for own in passages
            if own.extraction.facts
        ],
        "embed_passages": [[own.id, np.frombuffer(own.vector, "<f4").tolist()] for own in passages if any(own.vector)],
    }


def date_rows(documents: Sequence[IndexedDocument], *, and_undated: bool = False) -> dict[str, list[Any]]:
    """The rows of the statements that write dates. A month or a year is written as its first day."""
    of_passages = []
    for indexed in documents:
        for passage, days in zip(indexed.passages, passage_dates(indexed), strict=True):
            if days or and_undated:
                spans = {(fact.start, fact.end) for fact in passage.extraction.facts}
                stated = {start: days and when_stated(passage.text[start:end], days) for start, end in sorted(spans)}
                apart = {str(start): _first_day(own) for start, own in stated.items() if own != days}
                of_passages.append([passage.id, _first_day(days), apart])
    of_documents = [[document_key(each.document.id), _first_day(date_of(each.document))] for each in documents]
    return {"date_documents": of_documents, "date_passages": of_passages}


def _first_day(days: Days | None) -> date | None:
    return days.start if days else None


def read_documents(transaction: Transaction, ids: Sequence[str]) -> list[IndexedDocument]:
    rows = transaction.each("documents", [document_key(id) for id in ids])
    stored = {row[0]: row for row in transaction.each("passages", [id for row in rows for id in row[6]])}
    documents = []
    for id, title, text, source, metadata, fingerprint, keys, file, origin, overlay, label_keys, links in rows:
        passages = sorted(
            (to_passage(stored[key], text) for key in keys if key in stored), key=lambda p: (p.summary, p.start, p.end)
        )
        document = Document(
            id,
            title,
            text,
            source,
            json.loads(metadata),
            file,
            origin,
            json.loads(overlay or "{}"),
            tuple(label_keys),
            load_links(links or "[]"),
        )
        documents.append(IndexedDocument(document, fingerprint, tuple(passages)))
    return sorted(documents, key=lambda indexed: indexed.document.id)


def to_passage(row: Any, document_text: str) -> Passage:
    id, start, end, page, failure, summary, content, vector, findings, aliases, refers, mentions, facts = row
    extraction = Extraction(
        tuple(Mention(*m[:-2], written=tuple(m[-2]), merged_from=m[-1]) for m in sorted(mentions)),  # type: ignore[misc]
        tuple(Fact(*f) for f in sorted(facts)),
        failure,
        tuple(zip(aliases[::2], aliases[1::2], strict=True)),
        load_references(refers),
    )
    text = summary or document_text[start:end]
    return Passage(
        id, start, end, text, content, bytes(vector), extraction, page, bool(summary), bytes(findings or b"")
    )


def _document_row(indexed: IndexedDocument) -> dict[str, Any]:
    document = indexed.document
    properties = {
        "name": _caption(document.title or document.id),
        "document_id": document.id,
        "title": document.title,
        "source": document.source,
        "file": document.file,
        "metadata": json.dumps(document.metadata, ensure_ascii=False),  # a property cannot hold a map
        "overlay": _overlay(document.overlay),
        "label_keys": list(document.label_keys) or None,
        "links": json.dumps(document.links, ensure_ascii=False) if document.links else None,
        "fingerprint": indexed.fingerprint,
        "text": document.text,
    }
    return {"id": document_key(document.id), "origin": document.origin, "properties": properties}


def _overlay(overlay: Metadata) -> str | None:
    return json.dumps(overlay, ensure_ascii=False) if overlay else None


def _passage_row(document: Document, passage: Passage) -> dict[str, Any]:
    properties = {
        "name": _caption(passage.text.lstrip("# ") or document.title),
        "passage_id": passage.id,
        "document_id": document.id,
        "start": passage.start,
        "end": passage.end,
        "page": passage.page,
        "failure": passage.extraction.failure,
        "summary": passage.summary or None,
        "text": passage.text,
    }
    return {
        "id": passage.id,
        "document": document_key(document.id),
        "content": passage.content,
        "failed": passage.extraction.failure is not None,
        "vector": passage.vector,
        "findings": passage.findings or None,
        "aliases": [id for pair in passage.extraction.aliases for id in pair] or None,
        "refers": dump_references(passage.extraction.references) or None,
        "properties": properties,
    }


def _mention_row(mention: Mention) -> list[Any]:
    """Its `name` is as the passage writes it."""
    name, resolved = (mention.written[0], mention.name) if mention.written else (mention.name, None)
    rest = mention.label, mention.type, resolved, list(mention.written), mention.merged_from
    return [mention.entity, name, mention.kind, mention.about, *(value or None for value in rest)]


def _caption(text: str) -> str:
    """What Browser writes on a node."""
    return " ".join(text[:_CAPTION_CHARACTERS].split()) + ("…" if len(text) > _CAPTION_CHARACTERS else "")
