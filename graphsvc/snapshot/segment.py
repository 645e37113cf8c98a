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

_ORIGINS = ("alias", "short", "acronym")  # of a synonym, which have a flag each
_SYNONYM = np.dtype([("first", "u8"), ("second", "u8"), ("score", "f4"), *((origin, "?") for origin in _ORIGINS)])


@dataclass(frozen=True, slots=True)
class Passages:
    """A column for each thing that is known of a passage.

    Rows are sorted by id, so that equal graphs give equal arrays.
    """

    id: Array
    document: Array  # a hash of its document's id
    start: Array
    dates: Array  # its own and its document's
    heading: Array  # a hash of the words of its section's heading, or 0
    length: Array  # in terms, less those for values and fields
    record: Ragged  # JSON: what a hit shows of the passage
    shared: Ragged  # JSON: what it shows of the document, in the document's first passage only
    predicates: Ragged  # JSON: those of its facts
    relations: Ragged  # the schema's name for each fact, a line each, up to the last that has one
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
    """A column for each thing that is known of an entity. Rows are sorted by id."""

    id: Array
    key: Array  # the first 64 bits of the id
    name: Ragged
    folded: Ragged  # the name in lower case, and a line break
    phrase: Array  # a hash of the name's key; 0 for a local name, which holds in one document only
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
    """What the store holds of a collection, or of the part that has changed.

    `ordered` has two numbers: of the passages, and of the entities, that are sorted by id. Those of a delta follow
    them, and are sorted among themselves.
    """

    passages: Passages
    entities: Entities
    synonyms: Array
    terms: Terms
    ordered: Array

    @classmethod
    def of(cls, passages: Passages, entities: Entities, synonyms: Array, terms: Terms) -> "Segment":
        return cls(passages, entities, synonyms, terms, np.array([len(passages.id), len(entities.id)]))

    @property
    def _is_compact(self) -> bool:
        """Whether the passages' vectors are int8, each scaled to fill that range. They are in a large collection."""
        return bool(self.passages.vector.dtype == np.int8)

    def limits_for(self, searched: int) -> scale.Limits:
        """Return the limits that apply when so many of its passages are searched."""
        return scale.limits_of(is_large=self._is_compact and searched >= scale.EXACT_PASSAGES)

    def needs_whole_vectors(self, passages: int) -> bool:
        """Whether its vectors are compact, although a collection of so many passages is searched exactly."""
        return self._is_compact and passages < scale.EXACT_PASSAGES

    def compacted(self) -> "Segment":
        """Return it with compact vectors if it is large, and else as it is."""
        return self._compact() if len(self.passages.id) >= scale.EXACT_PASSAGES else self

    def passages_for(self, base: "Segment") -> Passages:
        """Return its passages with the kind of vectors that `base` has."""
        return (self._compact() if base._is_compact else self).passages

    def cosines(self, vector: Array, passages: Array) -> Array:
        """Return the cosines of these passages with a unit vector in int16."""
        scan = kernels.scans.compact_cosines if self._is_compact else kernels.scans.cosines
        return scan(self.passages.vector, vector, passages)

    def passage_row(self, id: str) -> int:
        """Return the row of the passage with this id.

        There must be one. A delta's goes before the one that it replaces.
        """
        ids = self.passages.id
        wanted = id.encode()
        base_count = int(self.ordered[0])
        row = base_count + int(ids[base_count:].searchsorted(wanted))
        if row < len(ids) and ids[row] == wanted:
            return row
        return int(ids[:base_count].searchsorted(wanted))

    def entity_rows(self, keys: Array) -> Array:
        """Return the row of each entity by its key, or -1."""
        known = self.entities.key
        base_count = self.ordered[1]
        keys = np.ascontiguousarray(keys)
        rows = kernels.lexical.positions(known[:base_count], keys)
        if base_count < len(known):
            in_delta = kernels.lexical.positions(known[base_count:], keys)
            rows[in_delta >= 0] = base_count + in_delta[in_delta >= 0]
        return rows

    def _compact(self) -> "Segment":
        if self._is_compact:
            return self
        vectors = np.empty(self.passages.vector.shape, np.int8)
        for start in range(0, len(vectors), _BLOCK):
            block = self.passages.vector[start : start + _BLOCK].astype(np.float32)
            greatest = np.abs(block).max(axis=1, keepdims=True, initial=1e-9)
            vectors[start : start + _BLOCK] = np.rint(block * (127 / greatest))
        return replace(self, passages=replace(self.passages, vector=vectors))


@dataclass(frozen=True, slots=True)
class Delta:
    """What some commits have changed."""

    documents: Array  # the sorted hashes of the ids of those that they touched
    entities: Array  # the sorted keys of those that they touched
    segment: Segment  # the present state of those things, less the deleted ones

    @classmethod
    def of(cls, changes: Changes, segment: Segment) -> "Delta":
        keys = np.array(sorted(map(short_key, changes.entities)), np.uint64)
        return cls(np.sort(word_hashes(changes.documents)), keys, segment)

    @property
    def size(self) -> int:
        """Its size in passages. Laying a name over a base costs about a tenth as much."""
        return max(len(self.documents), len(self.segment.passages.id), -(-len(self.entities) // 10))

    def followed_by(self, later: "Delta") -> "Delta":
        """Return one delta for the commits of both."""
        documents = np.union1d(self.documents, later.documents)
        entities = np.union1d(self.entities, later.entities)
        return Delta(documents, entities, merge(self.segment, later))


_Table = TypeVar("_Table", Passages, Entities)


def make_segment(
    documents: Iterable[IndexedDocument],
    entities: Iterable[Entity],
    synonyms: Iterable[Synonym],
    vocabulary: Iterable[Term],
    dimensions: int,
) -> Segment:
    """Turn a store's records, all or those of a delta, into arrays. Passages and entities are sorted by id."""
    passages = _passages(documents, dimensions)
    table = _entities(entities, dimensions)
    pairs = sorted(
        (short_key(s.first), short_key(s.second), s.score, *(s.origin == origin for origin in _ORIGINS))
        for s in synonyms
    )
    return Segment.of(passages, table, np.array(pairs, _SYNONYM), _terms(vocabulary))


def untouched(segment: Segment, delta: Delta) -> tuple[Array, Array]:
    """Flag the passages, and the entities, that the delta leaves as they are."""
    return locate(delta.documents, segment.passages.document) < 0, locate(delta.entities, segment.entities.key) < 0


def merge(base: Segment, delta: Delta) -> Segment:
    """Return `base` without what `delta` touched, and with what it holds."""
    passages, entities = untouched(base, delta)
    return Segment.of(
        _merged(base.passages, passages, delta.segment.passages_for(base)),
        _merged(base.entities, entities, delta.segment.entities),
        merged_synonyms(base, delta),
        delta.segment.terms,
    )


def merged_synonyms(base: Segment, delta: Delta) -> Array:
    """Return the sorted pairs of the delta, and those of the base of which it has touched neither entity."""
    pairs = base.synonyms
    new = delta.segment.synonyms
    kept = pairs[(locate(delta.entities, pairs["first"]) < 0) & (locate(delta.entities, pairs["second"]) < 0)]
    synonyms = np.concatenate([kept, new])
    return synonyms[np.lexsort((synonyms["second"], synonyms["first"]))]


def taken(tables: Sequence[_Table], rows: Array) -> _Table:
    """Return a table of these rows. They are numbered through all `tables`, one after the other."""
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
    """Return a name as `Entities.folded` has it."""
    return f"{' '.join(name.casefold().split())}\n"


def _merged(base: _Table, keep: Array, delta: _Table) -> _Table:
    """Return the rows of `base` that `keep` flags and all those of `delta`, in the order of their ids."""
    kept = np.flatnonzero(keep)
    places = kept.searchsorted(base.id.searchsorted(delta.id))
    rows = np.insert(kept, places, len(keep) + np.arange(len(delta.id)))
    return taken([base, delta], rows)


def _entities(entities: Iterable[Entity], dimensions: int) -> Entities:
    ids = Column(ID)
    names = Column("u1")
    vectors = Column("i1")
    phrases = []
    caseless = []
    folded = Column("u1")
    for entity in entities:
        folded.append(folded_name(entity.name).encode())
        ids.append(entity.id.encode())
        names.append(entity.name.encode())
        vectors.append(entity.vector)
        is_local_name = not any(entity.vector) and is_local(entity.id, entity.name)
        phrases.append(0 if is_local_name else phrase_hash(name_key(entity.name).split()))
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
    table |= {name: table[name].values for name in ("id", "document", "start", "dates", "heading", "length", "digest")}
    return Passages(**{**table, "vector": table["vector"].values.reshape(len(order), dimensions)})
