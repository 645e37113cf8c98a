"""Stored records as columns. Everything here is local to one passage or one entity, so segments can be merged.

Rows refer to each other by key, never by row number, and hold raw counts.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
import regex

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.build.columns import Column
from graphsvc.snapshot.phrases import phrase_hash, word_hashes
from graphsvc.snapshot.rows import ID, PASSAGE_COLUMNS, passage_rows, short_key
from graphsvc_core.records import Entity, IndexedDocument, Synonym
from graphsvc_core.stores.protocol import Changes
from graphsvc_core.text.keys import entity_id, is_local, name_key
from graphsvc_core.vocabulary import Term

_CASELESS = regex.compile(r"\p{Lo}[\p{Lo}\p{M}\p{Lm}· ]+")

_BLOCK = 4096  # vectors that are made compact at once

_SYNONYM = np.dtype([("first", "u8"), ("second", "u8"), ("score", "f4"), ("alias", "?")])


@dataclass(frozen=True, slots=True)
class Passages:
    """Sorted by id, so that equal graphs give equal arrays."""

    id: Array
    document: Array  # a hash of its document's id
    start: Array
    length: Array  # in terms, less those for values and fields
    record: Ragged  # JSON: what a hit shows of the passage
    shared: Ragged  # JSON: what it shows of the document, in the document's first passage only
    predicates: Ragged  # JSON: those of its facts
    vector: Array
    words: Ragged
    places: Ragged  # of each word: the number of its bit
    stems: Ragged  # in order, each as the low 16 bits of its hash
    terms: Ragged
    mentions: Ragged
    facts: Ragged
    forms: Ragged  # the names by which it knows an entity, where the table of names cannot: aliases, and local names
    spelt: Ragged  # those as written, one on each line
    aliases: Ragged  # of each pair of entities that it equates, the two keys XORed
    references: Ragged


@dataclass(frozen=True, slots=True)
class Entities:
    """Sorted by id."""

    id: Array
    key: Array
    name: Ragged
    phrase: Array  # 0 for a local name
    caseless: Array  # whether its script has no capitals
    vector: Array


@dataclass(frozen=True, slots=True)
class Terms:
    """The vocabulary, sorted by the key of each term's entity. It is small, and is read whole for every snapshot."""

    key: Array
    type: Ragged
    aliases: Ragged  # hashes of name keys


@dataclass(frozen=True, slots=True)
class Segment:
    passages: Passages
    entities: Entities
    synonyms: Array
    terms: Terms

    @property
    def is_compact(self) -> bool:
        """Whether the passages' vectors are int8, each scaled to fill that range. They are in a large collection."""
        return bool(self.passages.vector.dtype == np.int8)


_Table = TypeVar("_Table", Passages, Entities)


def make_segment(
    documents: Iterable[IndexedDocument],
    entities: Iterable[Entity],
    synonyms: Iterable[Synonym],
    vocabulary: Iterable[Term],
    dimensions: int,
) -> Segment:
    passages, table = _passages(documents, dimensions), _entities(entities, dimensions)
    pairs = sorted((short_key(s.first), short_key(s.second), s.score, s.origin == "alias") for s in synonyms)
    return Segment(passages, table, np.array(pairs, _SYNONYM), _terms(vocabulary))


def compacted(segment: Segment) -> Segment:
    """As it is, unless it is large."""
    return _compact(segment) if len(segment.passages.id) >= scale.EXACT_PASSAGES else segment


def untouched(segment: Segment, changes: Changes) -> tuple[Array, Array]:
    """A flag for each passage, and one for each entity."""
    documents = np.sort(word_hashes(changes.documents))
    return locate(documents, segment.passages.document) < 0, locate(_keys(changes), segment.entities.key) < 0


def merge(base: Segment, changes: Changes, delta: Segment) -> Segment:
    """`base` without what `changes` touched, and with `delta`, which holds the present state of those things."""
    keys, pairs = _keys(changes), base.synonyms
    kept = pairs[(locate(keys, pairs["first"]) < 0) & (locate(keys, pairs["second"]) < 0)]
    synonyms = np.concatenate([kept, delta.synonyms])
    passages, entities = untouched(base, changes)
    return Segment(
        _merged(base.passages, passages, (_compact(delta) if base.is_compact else delta).passages),
        _merged(base.entities, entities, delta.entities),
        synonyms[np.lexsort((synonyms["second"], synonyms["first"]))],
        delta.terms,
    )


def _keys(changes: Changes) -> Array:
    return np.array(sorted(map(short_key, changes.entities)), np.uint64)


def _compact(segment: Segment) -> Segment:
    if segment.is_compact:
        return segment
    vectors = np.empty(segment.passages.vector.shape, np.int8)
    for start in range(0, len(vectors), _BLOCK):
        block = segment.passages.vector[start : start + _BLOCK]
        vectors[start : start + _BLOCK] = np.rint(
            block * (127 / np.abs(block).max(axis=1, keepdims=True, initial=1e-9))
        )
    return replace(segment, passages=replace(segment.passages, vector=vectors))


def _merged(base: _Table, keep: Array, delta: _Table) -> _Table:
    kept = np.flatnonzero(keep)
    rows = np.insert(kept, kept.searchsorted(base.id.searchsorted(delta.id)), len(keep) + np.arange(len(delta.id)))
    columns: dict[str, Any] = {}
    for column in fields(base):
        old, new = getattr(base, column.name), getattr(delta, column.name)
        if isinstance(old, Ragged):
            columns[column.name] = Ragged.gathered([old, new], rows)
        else:
            values = Ragged.gathered([Ragged.even(old), Ragged.even(new)], rows).values
            columns[column.name] = values.reshape(len(rows), *old.shape[1:])
    return type(base)(**columns)


def _entities(entities: Iterable[Entity], dimensions: int) -> Entities:
    ids, names, vectors, phrases, caseless = Column(ID), Column("u1"), Column("i1"), [], []
    for entity in entities:
        ids.append(entity.id.encode())
        names.append(entity.name.encode())
        vectors.append(entity.vector)
        is_own = not any(entity.vector) and is_local(entity.id, entity.name)
        phrases.append(0 if is_own else phrase_hash(name_key(entity.name).split()))
        caseless.append(bool(_CASELESS.fullmatch(entity.name)))
    order = np.argsort(ids.flat(), kind="stable")
    ordered = ids.finish(order).values
    return Entities(
        id=ordered,
        key=np.array([short_key(id.decode()) for id in ordered.tolist()], np.uint64),
        name=names.finish(order),
        phrase=np.array(phrases, np.uint64)[order],
        caseless=np.array(caseless, bool)[order],
        vector=vectors.finish(order).values.reshape(len(order), dimensions),
    )


def _terms(vocabulary: Iterable[Term]) -> Terms:
    rows = sorted((short_key(entity_id(term.name)), term) for term in vocabulary)
    aliases = [np.array([phrase_hash(name_key(form).split()) for form in term.aliases], np.uint64) for _, term in rows]
    keys = np.array([key for key, _ in rows], np.uint64)
    return Terms(keys, Ragged.of_texts(term.type for _, term in rows), Ragged.of(aliases, np.uint64))


def _passages(documents: Iterable[IndexedDocument], dimensions: int) -> Passages:
    columns = {name: Column(dtype) for name, dtype in PASSAGE_COLUMNS.items()}
    for row in (row for indexed in documents for row in passage_rows(indexed)):
        for name, column in columns.items():
            column.append(row[name])
    order = np.argsort(columns["id"].flat(), kind="stable")
    table: dict[str, Any] = {name: column.finish(order) for name, column in columns.items()}
    table |= {name: table[name].values for name in ("id", "document", "start", "length")}
    return Passages(**{**table, "vector": table["vector"].values.reshape(len(order), dimensions)})
