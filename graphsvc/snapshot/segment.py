"""Stored records as columns. Everything here is local to one passage or one entity, so segments can be merged.

Rows refer to each other by key, never by row number, and hold raw counts.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np
import regex

from graphsvc import kernels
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
    name: Ragged  # the document's id, likewise
    cells: Ragged  # its metadata as typed values, likewise
    digest: Array  # of what the store has of it that can move a score
    vector: Array  # int16
    words: Ragged
    places: Ragged  # of each word: the number of its bit
    stems: Ragged  # in order, each as the low 16 bits of its hash
    terms: Ragged
    mentions: Ragged
    spellings: Ragged  # of those, one on each line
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
    folded: Ragged  # the name in lower case, and a line break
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
    """`ordered` has the numbers of its passages and entities. Where a delta's follow, it has those before them."""

    passages: Passages
    entities: Entities
    synonyms: Array
    terms: Terms
    ordered: Array

    @classmethod
    def of(cls, passages: Passages, entities: Entities, synonyms: Array, terms: Terms) -> "Segment":
        return cls(passages, entities, synonyms, terms, np.array([len(passages.id), len(entities.id)]))

    @property
    def is_compact(self) -> bool:
        """Whether the passages' vectors are int8, each scaled to fill that range. They are in a large collection."""
        return bool(self.passages.vector.dtype == np.int8)

    def passage_row(self, id: str) -> int:
        """There must be one."""
        ids, first = self.passages.id, int(self.ordered[0])
        at = first + int(ids[first:].searchsorted(id.encode()))
        return at if at < len(ids) and ids[at] == id.encode() else int(ids[:first].searchsorted(id.encode()))

    def entity_rows(self, keys: Array) -> Array:
        """-1 for a key that it lacks."""
        known, first, keys = self.entities.key, self.ordered[1], np.ascontiguousarray(keys)
        rows = kernels.lexical.positions(known[:first], keys)
        if first < len(known):
            later = kernels.lexical.positions(known[first:], keys)
            rows[later >= 0] = first + later[later >= 0]
        return rows


@dataclass(frozen=True, slots=True)
class Delta:
    """What commits have touched, by sorted hashes and keys, and the present state of those things."""

    documents: Array
    entities: Array
    segment: Segment

    @classmethod
    def of(cls, changes: Changes, segment: Segment) -> "Delta":
        keys = np.array(sorted(map(short_key, changes.entities)), np.uint64)
        return cls(np.sort(word_hashes(changes.documents)), keys, segment)

    @property
    def size(self) -> int:
        """In passages. Laying a name over a base costs about a tenth as much."""
        return max(len(self.documents), len(self.segment.passages.id), -(-len(self.entities) // 10))

    def followed_by(self, later: "Delta") -> "Delta":
        documents, entities = np.union1d(self.documents, later.documents), np.union1d(self.entities, later.entities)
        return Delta(documents, entities, merge(self.segment, later))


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
    return Segment.of(passages, table, np.array(pairs, _SYNONYM), _terms(vocabulary))


def compacted(segment: Segment) -> Segment:
    """As it is, unless it is large."""
    return _compact(segment) if len(segment.passages.id) >= scale.EXACT_PASSAGES else segment


def untouched(segment: Segment, delta: Delta) -> tuple[Array, Array]:
    """A flag for each passage, and one for each entity."""
    return locate(delta.documents, segment.passages.document) < 0, locate(delta.entities, segment.entities.key) < 0


def merge(base: Segment, delta: Delta) -> Segment:
    """`base` without what `delta` touched, and with what it holds."""
    passages, entities = untouched(base, delta)
    return Segment.of(
        _merged(base.passages, passages, passages_like(base, delta.segment)),
        _merged(base.entities, entities, delta.segment.entities),
        merged_synonyms(base, delta),
        delta.segment.terms,
    )


def passages_like(base: Segment, other: Segment) -> Passages:
    """Those of `other`, with the kind of vectors that `base` has."""
    return (_compact(other) if base.is_compact else other).passages


def merged_synonyms(base: Segment, delta: Delta) -> Array:
    pairs, new = base.synonyms, delta.segment.synonyms
    kept = pairs[(locate(delta.entities, pairs["first"]) < 0) & (locate(delta.entities, pairs["second"]) < 0)]
    synonyms = np.concatenate([kept, new])
    return synonyms[np.lexsort((synonyms["second"], synonyms["first"]))]


def taken(tables: Sequence[_Table], rows: Array) -> _Table:
    """`rows` count through `tables` in turn."""
    columns: dict[str, Any] = {}
    for column in fields(tables[0]):
        parts = [getattr(table, column.name) for table in tables]
        if isinstance(parts[0], Ragged):
            columns[column.name] = Ragged.gathered(parts, rows)
        else:
            values = Ragged.gathered(list(map(Ragged.even, parts)), rows).values
            columns[column.name] = values.reshape(len(rows), *parts[0].shape[1:])
    return type(tables[0])(**columns)


def folded_name(name: str) -> str:
    return f"{' '.join(name.casefold().split())}\n"


def _compact(segment: Segment) -> Segment:
    if segment.is_compact:
        return segment
    vectors = np.empty(segment.passages.vector.shape, np.int8)
    for start in range(0, len(vectors), _BLOCK):
        block = segment.passages.vector[start : start + _BLOCK].astype(np.float32)
        vectors[start : start + _BLOCK] = np.rint(
            block * (127 / np.abs(block).max(axis=1, keepdims=True, initial=1e-9))
        )
    return replace(segment, passages=replace(segment.passages, vector=vectors))


def _merged(base: _Table, keep: Array, delta: _Table) -> _Table:
    kept = np.flatnonzero(keep)
    rows = np.insert(kept, kept.searchsorted(base.id.searchsorted(delta.id)), len(keep) + np.arange(len(delta.id)))
    return taken([base, delta], rows)


def _entities(entities: Iterable[Entity], dimensions: int) -> Entities:
    ids, names, vectors, phrases, caseless = Column(ID), Column("u1"), Column("i1"), [], []
    folded = Column("u1")
    for entity in entities:
        folded.append(folded_name(entity.name).encode())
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
        folded=folded.finish(order),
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
    table |= {name: table[name].values for name in ("id", "document", "start", "length", "digest")}
    return Passages(**{**table, "vector": table["vector"].values.reshape(len(order), dimensions)})
