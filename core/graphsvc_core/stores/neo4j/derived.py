"""Types, references and dates, which search derives for itself, kept up to date for those who look at Neo4j.

Each is a context around the statements of a batch: it notes what leaves before them, and writes after them.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from graphsvc_core.dates.documents import Dating, dating_of
from graphsvc_core.entity_types import leading_type
from graphsvc_core.records import Document, IndexedDocument
from graphsvc_core.references import IS, Stated, edges_of, stated_in
from graphsvc_core.schema import label_of
from graphsvc_core.stores.neo4j.connection import Transaction
from graphsvc_core.stores.neo4j.rows import date_rows, document_key, query_rows, read_documents
from graphsvc_core.stores.neo4j.values import value_properties
from graphsvc_core.stores.protocol import Batch

# Before the key of a reference that a document answers to, and of one that a passage states. An alias has neither.
_CLAIM = "is:"
_CITATION = "to:"


@contextmanager
def typing_entities(transaction: Transaction, batch: Batch) -> Iterator[None]:
    """An entity keeps a tally of its mentions' types, so that a much-mentioned one need not be counted again."""
    changes = defaultdict[str, Counter[str]](Counter)
    for entity, type, votes in _collected(transaction, "leaving_votes", map(document_key, batch.document_ids)):
        changes[entity][type] -= votes
    yield
    for mention in (m for indexed in batch.documents for p in indexed.passages for m in p.extraction.mentions):
        if mention.type:
            changes[mention.entity][mention.vote] += 1
    tallies = []
    types = []
    for entity, stored in _collected(transaction, "votes", (id for id, own in changes.items() if any(own.values()))):
        before = Counter(json.loads(stored))
        after = before + changes[entity]
        tallies.append([entity, json.dumps(after)])
        if leading_type(after) != leading_type(before):
            labels = [list(filter(None, [label_of(leading_type(votes))])) for votes in (before, after)]
            types.append([entity, leading_type(after), *labels])
    transaction.each("put_votes", tallies)
    transaction.each("put_types", types)


@contextmanager
def linking_documents(transaction: Transaction, batch: Batch) -> Iterator[None]:
    """Joins anew the references of the batch's documents, and of those that use a key which it brings or takes away."""
    owners = set(map(document_key, batch.document_ids))
    gone = _collected(transaction, "remove_keys", owners)
    yield
    rows = [row for indexed in batch.documents for row in _key_rows(indexed)]
    transaction.each("add_keys", rows)
    before, after = ({(key, owner) for key, owner, *_ in own if key.startswith(_CLAIM)} for own in (gone, rows))
    moved = {_CITATION + key.removeprefix(_CLAIM) for key, _ in before ^ after}
    owners |= {document_key(each.document) for each in _stated(transaction, "keys", moved)}
    transaction.each("remove_references", sorted(owners))
    citations = _stated(transaction, "citations_of", owners)
    claims = _stated(transaction, "keys", {_CLAIM + each.key for each in citations})
    edges = [
        [document_key(each.document), *map(document_key, ends), each.relation, each.passage]
        for each, ends in edges_of([*citations, *claims])
    ]
    transaction.each("add_references", edges)


@contextmanager
def dating_documents(transaction: Transaction, batch: Batch) -> Iterator[None]:
    """Writes the dates again of each document whose own date the batch's overlays change."""
    before = _datings(transaction, batch.overlays)
    yield
    after = _datings(transaction, batch.overlays)
    write_dates(transaction, [id for id, dating in after.items() if dating != before.get(id)])


def write_dates(transaction: Transaction, ids: list[str]) -> None:
    for name, rows in date_rows(read_documents(transaction, ids), and_undated=True).items():
        transaction.each(name, rows)


def write_for_queries(transaction: Transaction, ids: list[str]) -> None:
    """Give the documents of an earlier format all that users' own queries read."""
    documents = read_documents(transaction, ids)
    for name, rows in (date_rows(documents) | query_rows(documents)).items():
        transaction.each(name, rows)
    mentions = {m.entity: m.name for each in documents for p in each.passages for m in p.extraction.mentions}
    transaction.each("put_values", [[id, own] for id, name in mentions.items() if (own := value_properties(name))])


def _datings(transaction: Transaction, ids: Iterable[str]) -> dict[str, Dating | None]:
    rows = _collected(transaction, "described", map(document_key, ids))
    return {document.id: dating_of(document) for document in (Document.described(*row) for row in rows)}


def _stated(transaction: Transaction, statement: str, keys: Iterable[str]) -> list[Stated]:
    return [
        Stated(key.partition(":")[2], relation, bool(inverse), document, passage)
        for key, (relation, inverse, document, passage) in _collected(transaction, statement, keys)
    ]


def _key_rows(indexed: IndexedDocument) -> Iterator[list[Any]]:
    owner = document_key(indexed.document.id)
    for key, relation, inverse, document, passage in stated_in(indexed):
        yield [(_CLAIM if relation == IS else _CITATION) + key, owner, [relation, "1" * inverse, document, passage]]
    for pair in {pair for passage in indexed.passages for pair in passage.extraction.aliases}:
        yield from ([id, owner, list(pair)] for id in pair)


def _collected(transaction: Transaction, statement: str, keys: Iterable[str]) -> list[Any]:
    return [row for (rows,) in transaction.each(statement, sorted(keys)) for row in rows]
