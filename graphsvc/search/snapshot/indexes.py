"""A snapshot: one revision's segment, and the indexes derived from it with array operations alone."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from graphsvc.search.arrays import Array, Ragged, distinct, locate, records, top
from graphsvc.search.snapshot.phrases import find_phrases, outermost
from graphsvc.search.snapshot.segment import CUES, DERIVED, NAME, Passages, Segment

MAX_SYNONYMS = 8  # per entity, the strongest; those that a passage or the user stated are never cut
# A name is looked for in other passages if at least this share of its occurrences were extracted as a name.
# It keeps the film "Brother" from claiming every brother.
MIN_NAMENESS = 0.1
# Without capitals an extractor misses most occurrences of a name, so that share says little.
_CASELESS_NAMENESS = 0.5

_BLOCK = 4096  # passages that are worked on at once, which bounds the temporary arrays

_POSTING = np.dtype([("passage", "i4"), ("count", "u2"), ("places", "u2")])
# `repeat`: another passage of the document has a link to the entity that is of a stronger kind, or earlier.
_LINK = np.dtype([("entity", "i4"), ("kind", "u1"), ("repeat", "?"), ("places", "u2")])
_FACT = np.dtype([("subject", "i4"), ("object", "i4"), ("cues", "u2", (CUES,))])
_SYNONYM = np.dtype([("entity", "i4"), ("score", "f4")])


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Passages and entities are known here by their rows in `segment`."""

    segment: Segment
    searched: Array  # the rows of the passages that a search may use: all, unless there is a filter
    openings: Array  # by passage: its document's first passage
    terms: Array  # sorted hashes
    postings: Ragged  # by term
    lengths: Array  # by passage, in terms
    phrases: Array  # sorted hashes of name keys, and of the vocabulary's aliases
    phrase_entities: Array
    signs: Array  # the sign bits of the name vectors: [64-bit word, entity]
    occurrences: Ragged  # by passage: the entities whose words it holds, extracted or not
    written: Array  # by entity: the number of those passages
    nameness: Array  # by entity: the share of them that extracted it as a name
    links: Ragged  # by passage, sorted by entity
    holders: Ragged  # by entity: positions in `links`
    facts: Ragged  # by passage
    entity_facts: Ragged  # by entity: positions in `facts`
    synonyms: Ragged  # by entity, the strongest first

    @property
    def passage_count(self) -> int:
        return len(self.segment.passages.id)

    @property
    def entity_count(self) -> int:
        return len(self.segment.entities.id)

    @property
    def is_filtered(self) -> bool:
        return len(self.searched) < self.passage_count

    def best(self, scores: Array, k: int) -> Array:
        """The rows of the `k` searched passages that score highest."""
        return np.asarray(self.searched[top(scores[self.searched], k)]) if self.is_filtered else top(scores, k)

    def type_of(self, entity: int) -> str | None:
        """In the vocabulary."""
        [row] = locate(self.segment.terms.key, self.segment.entities.key[entity : entity + 1])
        return self.segment.terms.type.text(row) if row >= 0 else None

    def document(self, passage: int) -> dict[str, Any]:
        return dict(json.loads(self.segment.passages.shared.text(self.openings[passage])))

    def passage(self, passage: int) -> dict[str, Any]:
        """The fields of a hit that do not depend on the question."""
        rows = self.segment.passages
        return {
            "passage_id": rows.id[passage].decode(),
            **json.loads(rows.record.text(passage)),
            **self.document(passage),
        }

    def predicates(self, passage: int) -> list[str]:
        return list(json.loads(self.segment.passages.predicates.text(passage)))

    def fact(self, position: int) -> tuple[str, str, str, str]:
        """The subject, the predicate and the object at a position in `facts`, and the id of its passage."""
        passage, fact = int(self.facts.offsets.searchsorted(position, "right")) - 1, self.facts.values[position]
        predicate = self.predicates(passage)[position - self.facts.offsets[passage]]
        return (
            self.name(fact["subject"]),
            predicate,
            self.name(fact["object"]),
            self.segment.passages.id[passage].decode(),
        )

    def entity_id(self, entity: int) -> str:
        return str(self.segment.entities.id[entity].decode())

    def name(self, entity: int) -> str:
        return self.segment.entities.name.text(entity)


def derive(segment: Segment) -> Snapshot:
    passages, entities = segment.passages, segment.entities
    count = len(entities.id)
    phrase_entities = np.argsort(entities.phrase, kind="stable").astype(np.int32)
    phrases = entities.phrase[phrase_entities]
    links, occurrences, nameness = _links(segment, phrases, phrase_entities)
    phrases, phrase_entities = _with_aliases(segment, phrases, phrase_entities)
    terms, postings, lengths = _postings(passages.terms)
    raw = passages.facts.values
    ends = {end: locate(entities.key, raw[end]) for end in ("subject", "object")}
    positions = np.arange(len(raw), dtype=np.int32)
    openings = np.flatnonzero(passages.shared.lengths())
    openings = openings[np.argsort(passages.document[openings])]
    return Snapshot(
        segment=segment,
        searched=np.arange(len(passages.id)),
        openings=openings[locate(passages.document[openings], passages.document)].astype(np.int32),
        terms=terms,
        postings=postings,
        lengths=lengths,
        phrases=phrases,
        phrase_entities=phrase_entities,
        signs=np.ascontiguousarray(sign_bits(entities.vector).T),
        occurrences=occurrences,
        written=np.bincount(occurrences.values, minlength=count).astype(np.int32),
        nameness=nameness,
        links=links,
        holders=Ragged.grouped(links.values["entity"], np.arange(len(links.values), dtype=np.int32), count),
        facts=Ragged(passages.facts.offsets, records(_FACT, **ends, cues=raw["cues"])),
        entity_facts=Ragged.grouped(np.concatenate(list(ends.values())), np.tile(positions, 2), count),
        synonyms=capped_synonyms(segment),
    )


def sign_bits(vectors: Array) -> Array:
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)


def _postings(counts: Ragged) -> tuple[Array, Ragged, Array]:
    """The terms, the postings of each, and the passages' lengths."""
    parts = [counts.values[counts.offsets[first] : counts.offsets[last]] for first, last in _blocks(len(counts))]
    terms = distinct(np.concatenate([np.zeros(0, np.uint64), *(distinct(part["term"]) for part in parts)]))
    rows = np.concatenate(
        [np.zeros(0, np.int32), *(terms.searchsorted(part["term"]).astype(np.int32) for part in parts)]
    )
    postings = records(_POSTING, passage=counts.owners(), count=counts.values["count"], places=counts.values["places"])
    lengths = np.diff(np.concatenate([[0], np.cumsum(postings["count"], dtype=np.uint32)])[counts.offsets])
    return terms, Ragged.grouped(rows, postings, len(terms)), lengths.astype(np.float32)


def _blocks(count: int) -> Iterator[tuple[int, int]]:
    return pairwise([*range(0, count, _BLOCK), count])


def _matches(passages: Passages, phrases: Array, phrase_entities: Array, count: int) -> Iterator[tuple[Array, ...]]:
    """For a block of passages at a time: the end, entity, pair and place of each name that their words spell."""
    words = passages.words
    for first, last in _blocks(len(words)):
        starts, ends, positions = find_phrases(words.values[words.offsets[first] : words.offsets[last]], phrases)
        entities, rows = (
            phrase_entities[positions],
            words.offsets.searchsorted(starts + words.offsets[first], "right") - 1,
        )
        yield (
            ends.astype(np.int32),
            entities,
            rows * count + entities,
            passages.places.values[starts + words.offsets[first]],
        )


def _links(segment: Segment, phrases: Array, phrase_entities: Array) -> tuple[Ragged, Ragged, Array]:
    """The extracted mentions, and the known names that the extractor missed. A pair is passage x count + entity."""
    passages, count = segment.passages, max(len(segment.entities.id), 1)
    mentioned, kinds = (
        locate(segment.entities.key, passages.mentions.values["entity"]),
        passages.mentions.values["kind"],
    )
    extracted = passages.mentions.owners().astype(np.int64) * count + mentioned
    named = np.bincount(mentioned[kinds <= NAME], minlength=count)

    blocks = list(_matches(passages, phrases, phrase_entities, count))
    free = (pairs[outermost(ends, named[entities] > 0)] for ends, entities, pairs, _ in blocks)
    holding, held = np.divmod(distinct(np.concatenate([extracted, *free])), count)
    size = len(segment.entities.id)
    nameness = nameness_of(segment, named[:size], np.bincount(held, minlength=size))
    namelike = nameness >= MIN_NAMENESS
    found = (pairs[outermost(ends, namelike[rows]) & namelike[rows]] for ends, rows, pairs, _ in blocks)
    derived = distinct(np.concatenate([extracted[:0], *found]))
    derived = derived[locate(np.sort(extracted), derived) < 0]

    every = np.concatenate([extracted, derived])
    order = np.argsort(every)
    kinds = np.concatenate([kinds, np.full(len(derived), DERIVED, np.uint8)])
    every, places = every[order], np.zeros(len(every) + 1, np.uint16)  # the last takes the names that are no link
    for ends, rows, pairs, numbers in blocks:
        whole = outermost(ends, namelike[rows])  # a part of a longer name has no place of its own
        np.bitwise_or.at(places, locate(every, pairs[whole]), np.uint16(1) << numbers[whole])
    rows, entities = np.divmod(every, count)
    values = records(_LINK, entity=entities, kind=kinds[order], places=places[:-1])
    documents = passages.document[rows]
    order = np.lexsort((passages.start[rows], values["kind"], entities, documents))
    values["repeat"][order[1:]] = (np.diff(entities[order]) == 0) & (np.diff(documents[order]) == 0)
    passage_count = len(passages.id)
    return (
        Ragged.grouped(rows, values, passage_count),
        Ragged.grouped(holding, held.astype(np.int32), passage_count),
        nameness,
    )


def _with_aliases(segment: Segment, phrases: Array, phrase_entities: Array) -> tuple[Array, Array]:
    """An alias goes before an entity of the same name, so it is the one found; unless that is a term itself."""
    terms = segment.terms
    rows = locate(segment.entities.key, terms.key)
    meant = rows[terms.aliases.owners()]
    usable = (meant >= 0) & ~np.isin(terms.aliases.values, segment.entities.phrase[rows[rows >= 0]])
    phrases = np.concatenate([terms.aliases.values[usable], phrases])
    order = np.argsort(phrases, kind="stable")
    return phrases[order], np.concatenate([meant[usable], phrase_entities])[order].astype(np.int32)


def nameness_of(segment: Segment, named: Array, written: Array) -> Array:
    floor = _CASELESS_NAMENESS * (segment.entities.caseless & (named > 0))
    return np.asarray(np.maximum(named / np.maximum(written, 1), floor))


def capped_synonyms(segment: Segment) -> Ragged:
    keys, pairs = segment.entities.key, segment.synonyms
    first, second = locate(keys, pairs["first"]), locate(keys, pairs["second"])
    source, target, score = np.concatenate([first, second]), np.concatenate([second, first]), np.tile(pairs["score"], 2)
    order = np.lexsort((target, -score, source))
    place = np.arange(len(order)) - np.searchsorted(source[order], source[order])
    order = order[(place < MAX_SYNONYMS) | (score[order] == 1)]
    return Ragged.grouped(source[order], records(_SYNONYM, entity=target[order], score=score[order]), len(keys))
