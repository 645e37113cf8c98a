"""Linking passages to entities: the extracted mentions, and the known names that the extractor missed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphsvc.kernels.layouts import CITED, DERIVED, LINK, NAME
from graphsvc.snapshot.arrays import Array, Ragged, distinct, locate, records
from graphsvc.snapshot.build.former import Former
from graphsvc.snapshot.build.postings import spelling
from graphsvc.snapshot.indexes import MIN_NAMENESS, Postings
from graphsvc.snapshot.phrases import find_phrases, outermost, sieve_of
from graphsvc.snapshot.segment import Segment

# Without capitals an extractor misses most occurrences of a name, so their share says little.
_CASELESS_NAMENESS = 0.5
_BLOCK = 4096  # passages that are worked on at once, which bounds the temporary arrays


class Names(NamedTuple):
    """Sorted hashes of name keys, and the entity of each."""

    phrases: Array
    entities: Array


class Linked(NamedTuple):
    """Fields of a snapshot."""

    occurrences: Ragged
    written: Array
    nameness: Array
    links: Ragged


def link_passages(segment: Segment, names: Names, postings: Postings, former: Former | None) -> Linked:
    """A passage keeps its `former` links unless it spells a name that came, went or changed its standing."""
    count, mentions = len(segment.entities.id), segment.passages.mentions.values
    named = np.bincount(segment.entity_rows(mentions["entity"][mentions["kind"] <= NAME]), minlength=count)

    rows = np.arange(len(segment.passages.id))
    if former:
        changed = _changed_names(segment, former, former.snapshot.nameness > 0, named > 0)
        rows = _redone(segment, postings, former.fresh_passages, changed)
    scan = Scan(segment, names, rows)
    occurrences = scan.occurrences(named > 0)
    if former:
        table = former.snapshot.occurrences
        occurrences = former.patched(Ragged(table.offsets, former.later_entities[table.values]), rows, occurrences)
    written = np.bincount(occurrences.values, minlength=count).astype(np.int32)
    nameness = nameness_of(segment.entities.caseless, named, written)

    namelike = nameness >= MIN_NAMENESS
    if not former:
        return Linked(occurrences, written, nameness, scan.links(namelike))
    changed = _changed_names(segment, former, former.snapshot.nameness >= MIN_NAMENESS, namelike)
    rows = _redone(segment, postings, rows, changed)
    scan = scan if len(rows) == len(scan.rows) else Scan(segment, names, rows)
    table = former.snapshot.links.where(former.snapshot.links.values["kind"] != CITED)
    table = Ragged(table.offsets, table.values.copy())
    table.values["entity"] = former.later_entities[table.values["entity"]]
    table.values["passage"] = former.later_passages[table.values["passage"]]
    return Linked(occurrences, written, nameness, former.patched(table, rows, scan.links(namelike)))


def nameness_of(caseless: Array, named: Array, written: Array) -> Array:
    floor = _CASELESS_NAMENESS * (caseless & (named > 0))
    return np.asarray(np.maximum(named / np.maximum(written, 1), floor))


def _changed_names(segment: Segment, former: Former, before: Array, now: Array) -> list[str]:
    """Of the entities that came or went, or whose flag is not what it was."""
    later = former.later_entities
    same = np.zeros(len(now), bool)
    same[later[later >= 0]] = before[later >= 0] == now[later[later >= 0]]
    gone = map(former.snapshot.name, np.flatnonzero(later < 0).tolist())
    return [*gone, *map(segment.entities.name.text, np.flatnonzero(~same).tolist())]


def _redone(segment: Segment, postings: Postings, passages: Array, names: Iterable[str]) -> Array:
    """`passages` and those that may spell `names`, with the rest of their documents, on which `repeat` depends."""
    documents = segment.passages.document
    if (spelt := spelling(postings, names)) is None:
        return np.arange(len(documents))
    return np.flatnonzero(locate(distinct(documents[np.concatenate([passages, spelt])]), documents) >= 0)


class _Matches(NamedTuple):
    """Names that the words of some passages spell."""

    ends: Array
    entities: Array
    pairs: Array
    places: Array


class Scan:
    """The names in the passages `rows`. A pair is a position among those x the number of entities + an entity."""

    def __init__(self, segment: Segment, names: Names, rows: Array) -> None:
        self.rows, self._passages = rows, segment.passages
        self._count = max(len(segment.entities.id), 1)
        which, positions = segment.passages.mentions.spread(rows)
        self._extracted = which * self._count + segment.entity_rows(
            segment.passages.mentions.values["entity"][positions]
        )
        self._kinds = segment.passages.mentions.values["kind"][positions]
        self._places = segment.passages.mentions.values["places"][positions]
        sieve = sieve_of(names.phrases, int(segment.passages.length[rows].sum()))
        self._blocks = [self._matches(names, sieve, first) for first in range(0, len(rows), _BLOCK)]

    def occurrences(self, named: Array) -> Ragged:
        free = (pairs[outermost(ends, named[entities])] for ends, entities, pairs, _ in self._blocks)
        holding, held = np.divmod(distinct(np.concatenate([self._extracted, *free])), self._count)
        return Ragged.sized(np.bincount(holding, minlength=len(self.rows)), held.astype(np.int32))

    def links(self, namelike: Array) -> Ragged:
        # A part of a longer name is no link, and has no place of its own.
        blocks = [(block, outermost(block.ends, namelike[block.entities])) for block in self._blocks]
        found = (block.pairs[whole & namelike[block.entities]] for block, whole in blocks)
        every = distinct(np.concatenate([self._extracted, *found]))
        kinds = np.full(len(every), DERIVED, np.uint8)
        kinds[every.searchsorted(self._extracted)] = self._kinds
        places = np.zeros(len(every) + 1, np.uint16)  # the last takes the names that are no link
        places[every.searchsorted(self._extracted)] = self._places
        for block, whole in blocks:
            np.bitwise_or.at(places, locate(every, block.pairs[whole]), np.uint16(1) << block.places[whole])
        which, entities = np.divmod(every, self._count)
        values = records(LINK, entity=entities, passage=self.rows[which], kind=kinds, places=places[:-1])
        documents = self._passages.document[self.rows[which]]
        order = np.lexsort((self._passages.start[self.rows[which]], kinds, entities, documents))
        values["repeat"][order[1:]] = (np.diff(entities[order]) == 0) & (np.diff(documents[order]) == 0)
        return Ragged.sized(np.bincount(which, minlength=len(self.rows)), values)

    def _matches(self, names: Names, sieve: Array, first: int) -> _Matches:
        which, words = self._passages.words.spread(self.rows[first : first + _BLOCK])
        starts, ends, positions = find_phrases(self._passages.words.values.take(words), names.phrases, sieve)
        entities, places = names.entities[positions], self._passages.places.values[words[starts]]
        return _Matches(ends.astype(np.int32), entities, (first + which[starts]) * self._count + entities, places)
