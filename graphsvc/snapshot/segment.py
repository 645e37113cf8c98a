"""Stored records as columns. Everything here is local to one passage or one entity, so segments can be merged.

Rows refer to each other by key, never by row number, and hold raw counts.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np
import regex

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.build.columns import Column
from graphsvc.snapshot.phrases import phrase_hash, word_hash, word_hashes
from graphsvc_core.records import ALIAS_PREDICATE, Entity, IndexedDocument, Passage, Synonym
from graphsvc_core.stores.protocol import Changes
from graphsvc_core.text.keys import KEY_LENGTH, entity_id, name_key
from graphsvc_core.text.layout import Outline, rejoined
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import terms, words
from graphsvc_core.vocabulary import Term

# How a passage comes to be linked to an entity. DERIVED: its text holds a name that was extracted elsewhere.
ABOUT, NAME, PHRASE, VALUE, DERIVED = range(5)
_KINDS = {"name": NAME, "phrase": PHRASE, "value": VALUE}

# Where in a passage a word or a name stands, as bits: HEAD for the name of its subject, then one for each sentence.
# Sentences past the last bit share it.
PLACES = 16
HEAD, FIRST_SENTENCE = 1, 2
_TITLE_CHARACTERS = 1000  # of a hit; the stored document has all of it
_MAX_COUNT = np.iinfo(np.uint16).max

CUES = 3  # words of a predicate that are kept for matching
CUE_VALUES = 1 << 16  # few enough for a lookup table per question, and enough that a clash is rare
_CUE_LETTERS = 5
_AGENT = re.compile(r"(?<=...)[eo]r$")  # so that "editor" meets "edited", which the stemmer keeps apart

_CASELESS = regex.compile(r"\p{Lo}[\p{Lo}\p{M}\p{Lm}· ]+")

_BLOCK = 4096  # vectors that are made compact at once

_ID = f"S{KEY_LENGTH}"
_TERM = np.dtype([("term", "u8"), ("count", "u2"), ("places", "u2")])
_MENTION = np.dtype([("entity", "u8"), ("kind", "u1")])
_FACT = np.dtype([("subject", "u8"), ("object", "u8"), ("cues", "u2", (CUES,)), ("alias", "?")])
_SYNONYM = np.dtype([("first", "u8"), ("second", "u8"), ("score", "f4"), ("alias", "?")])
_PASSAGE_COLUMNS: dict[str, Any] = {
    "id": _ID,
    "document": "u8",
    "start": "i8",
    "record": "u1",
    "shared": "u1",
    "predicates": "u1",
    "vector": "<f4",
    "words": "u8",
    "places": "u1",
    "terms": _TERM,
    "mentions": _MENTION,
    "facts": _FACT,
}


@dataclass(frozen=True, slots=True)
class Passages:
    """Sorted by id, so that equal graphs give equal arrays."""

    id: Array
    document: Array  # a hash of its document's id
    start: Array
    record: Ragged  # JSON: what a hit shows of the passage
    shared: Ragged  # JSON: what it shows of the document, in the document's first passage only
    predicates: Ragged  # JSON: those of its facts
    vector: Array
    words: Ragged
    places: Ragged  # of each word: the number of its bit
    terms: Ragged
    mentions: Ragged
    facts: Ragged


@dataclass(frozen=True, slots=True)
class Entities:
    """Sorted by id."""

    id: Array
    key: Array
    name: Ragged
    phrase: Array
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


def short_key(id: str) -> int:
    """The first 64 bits of an id, which sort as the ids do."""
    return int(id[:16], 16)


def cues(stems: Iterable[str]) -> list[int]:
    """What a predicate and a question must share for the one to answer the other. Never 0."""
    return [word_hash(_AGENT.sub("", stem)[:_CUE_LETTERS]) % (CUE_VALUES - 1) + 1 for stem in stems]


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
    ids, names, vectors, phrases, caseless = Column(_ID), Column("u1"), Column("i1"), [], []
    for entity in entities:
        ids.append(entity.id.encode())
        names.append(entity.name.encode())
        vectors.append(entity.vector)
        phrases.append(phrase_hash(name_key(entity.name).split()))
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
    columns = {name: Column(dtype) for name, dtype in _PASSAGE_COLUMNS.items()}
    for row in (row for indexed in documents for row in _passage_rows(indexed)):
        for name, column in columns.items():
            column.append(row[name])
    order = np.argsort(columns["id"].flat(), kind="stable")
    table: dict[str, Any] = {name: column.finish(order) for name, column in columns.items()}
    table |= {name: table[name].values for name in ("id", "document", "start")}
    return Passages(**{**table, "vector": table["vector"].values.reshape(len(order), dimensions)})


def _passage_rows(indexed: IndexedDocument) -> Iterator[dict[str, bytes]]:
    outline = Outline(indexed.document.text)
    for at, passage in enumerate(indexed.passages):
        yield _passage_row(indexed, passage, outline.headings(passage.start), opening=not at)


def _passage_row(indexed: IndexedDocument, passage: Passage, headings: list[str], *, opening: bool) -> dict[str, bytes]:
    document, whole = indexed.document, rejoined(passage.text)
    title = words(document.heading)
    sentences = [words(whole[start:end]) for start, end in pairwise([0, *sentence_starts(whole), len(whole)])]
    numbers = [min(number, PLACES - 1) for number in range(1, len(sentences) + 1)]
    extraction = passage.extraction
    record = {
        "text": passage.text,
        "page": passage.page,
        "headings": headings,
        "start": passage.start,
        "end": passage.end,
        "summary": passage.summary,
        "covers": indexed.covered_by(passage),
    }
    shared = {
        "document_id": document.id,
        "title": document.title[:_TITLE_CHARACTERS],
        "source": document.source,
        "metadata": document.metadata,
        "file": document.file,
    }
    counts = Counter(terms(title))
    places = {term: HEAD for mention in extraction.mentions if mention.about for term in terms(words(mention.name))}
    for number, stems in zip(numbers, map(terms, sentences), strict=True):
        counts.update(stems)
        places |= {term: places.get(term, 0) | 1 << number for term in stems}
    # A passage is also found by its section's headings, and by the halves of a word that a line's end may have broken.
    context = [*headings, passage.text if whole != passage.text else ""]
    counts.update(term for term in dict.fromkeys(terms(words("\n".join(context)))) if term not in counts)
    mentions = [
        (short_key(m.entity), ABOUT if m.about else NAME if m.label else _KINDS[m.kind]) for m in extraction.mentions
    ]
    facts = [
        (
            short_key(fact.subject),
            short_key(fact.object),
            [*cues(terms(words(fact.predicate))), *[0] * CUES][:CUES],
            fact.predicate == ALIAS_PREDICATE,
        )
        for fact in extraction.facts
    ]
    return {
        "id": passage.id.encode(),
        "document": np.uint64(word_hash(document.id)).tobytes(),
        "start": np.int64(passage.start).tobytes(),
        "record": json.dumps(record, ensure_ascii=False).encode(),
        "shared": json.dumps(shared, ensure_ascii=False).encode() if opening else b"",
        "predicates": json.dumps([fact.predicate for fact in extraction.facts], ensure_ascii=False).encode(),
        "vector": passage.vector,
        # No name holds the empty word, so none is found across it.
        "words": word_hashes([*title, "", *chain(*sentences), ""]).tobytes(),
        "places": np.array([0, *numbers, 0], np.uint8).repeat([len(title) + 1, *map(len, sentences), 1]).tobytes(),
        "terms": np.array(
            [(word_hash(term), min(count, _MAX_COUNT), places.get(term, 0)) for term, count in counts.items()], _TERM
        ).tobytes(),
        "mentions": np.array(mentions, _MENTION).tobytes(),
        "facts": np.array(facts, _FACT).tobytes(),
    }
