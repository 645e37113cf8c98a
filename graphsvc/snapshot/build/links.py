"""Linking passages to entities: the extracted mentions, and the known names that the extractor missed."""

from typing import NamedTuple

import numpy as np

from graphsvc.kernels.layouts import DERIVED, LINK, NAME
from graphsvc.snapshot.arrays import Array, Ragged, distinct, locate, records
from graphsvc.snapshot.indexes import MIN_NAMENESS
from graphsvc.snapshot.phrases import find_phrases, outermost, sieve_of
from graphsvc.snapshot.segment import Segment

# Without capitals an extractor misses most occurrences of a name, so their share says little.
_CASELESS_NAMENESS = 0.5
_BLOCK = 4096  # passages that are worked on at once, which bounds the temporary arrays


class Names(NamedTuple):
    """Sorted hashes of name keys, and the entity of each."""

    phrases: Array
    entities: Array


class Linking(NamedTuple):
    """The fields of a snapshot that have these names."""

    occurrences: Ragged
    written: Array
    nameness: Array
    links: Ragged


def link_passages(segment: Segment, names: Names) -> Linking:
    """Link every passage to its mentions, and to the entities whose words it has and which are often enough a name."""
    entity_count = len(segment.entities.id)
    mentions = segment.passages.mentions.values
    named = np.bincount(segment.entity_rows(mentions["entity"][mentions["kind"] <= NAME]), minlength=entity_count)
    search = NameSearch(segment, names, np.arange(len(segment.passages.id)))
    occurrences = search.occurrences(named > 0)
    written = np.bincount(occurrences.values, minlength=entity_count).astype(np.int32)
    nameness = nameness_of(segment.entities.caseless, named, written)
    return Linking(occurrences, written, nameness, search.links(nameness >= MIN_NAMENESS))


def nameness_of(caseless: Array, named: Array, written: Array) -> Array:
    """Return, for each entity, the share of the passages with its words in which it was extracted as a name."""
    floor = _CASELESS_NAMENESS * (caseless & (named > 0))
    return np.asarray(np.maximum(named / np.maximum(written, 1), floor))


class _Matches(NamedTuple):
    """The runs of some passages' words that spell a name."""

    ends: Array
    entities: Array
    pairs: Array
    places: Array  # the number of the bit of each one's sentence


class NameSearch:
    """Finds all known names in the words of the passages `rows`.

    A *pair* is a passage and an entity as one number: the position in `rows` times the number of entities, plus the
    entity's row. Sorted pairs are so by passage, and then by entity.
    """

    def __init__(self, segment: Segment, names: Names, rows: Array) -> None:
        passages = segment.passages
        self._rows = rows
        self._passages = passages
        self._entity_count = max(len(segment.entities.id), 1)
        which, positions = passages.mentions.spread(rows)
        entities = segment.entity_rows(passages.mentions.values["entity"][positions])
        self._extracted_pairs = which * self._entity_count + entities
        self._extracted_kinds = passages.mentions.values["kind"][positions]
        self._extracted_places = passages.mentions.values["places"][positions]
        sieve = sieve_of(names.phrases, int(passages.length[rows].sum()))
        self._blocks = [self._matches(names, sieve, first) for first in range(0, len(rows), _BLOCK)]

    def occurrences(self, is_named: Array) -> Ragged:
        """Return the entities whose words each passage has, other than inside the name of one that `is_named`."""
        spelt = (block.pairs[outermost(block.ends, is_named[block.entities])] for block in self._blocks)
        which, entities = np.divmod(distinct(np.concatenate([self._extracted_pairs, *spelt])), self._entity_count)
        return Ragged.sized(np.bincount(which, minlength=len(self._rows)), entities.astype(np.int32))

    def links(self, is_namelike: Array) -> Ragged:
        """Return each passage's links: its mentions, and a DERIVED one to each other `is_namelike` entity that it
        spells.
        """
        # A part of a longer name is no link, and has no place of its own.
        blocks = [(block, outermost(block.ends, is_namelike[block.entities])) for block in self._blocks]
        spelt = (block.pairs[are_whole & is_namelike[block.entities]] for block, are_whole in blocks)
        pairs = distinct(np.concatenate([self._extracted_pairs, *spelt]))
        extracted = pairs.searchsorted(self._extracted_pairs)
        kinds = np.full(len(pairs), DERIVED, np.uint8)
        kinds[extracted] = self._extracted_kinds
        places = np.zeros(len(pairs) + 1, np.uint16)  # the last takes the matches that are no link
        places[extracted] = self._extracted_places
        for block, are_whole in blocks:
            np.bitwise_or.at(places, locate(pairs, block.pairs[are_whole]), np.uint16(1) << block.places[are_whole])

        which, entities = np.divmod(pairs, self._entity_count)
        passages = self._rows[which]
        links = records(LINK, entity=entities, passage=passages, kind=kinds, places=places[:-1])
        # Of a document's links to one entity, all but the strongest and earliest are repeats.
        documents = self._passages.document[passages]
        order = np.lexsort((self._passages.start[passages], kinds, entities, documents))
        links["repeat"][order[1:]] = (np.diff(entities[order]) == 0) & (np.diff(documents[order]) == 0)
        return Ragged.sized(np.bincount(which, minlength=len(self._rows)), links)

    def _matches(self, names: Names, sieve: Array, first: int) -> _Matches:
        """Search the block of passages that begins at the position `first` in `rows`."""
        which, words = self._passages.words.spread(self._rows[first : first + _BLOCK])
        starts, ends, positions = find_phrases(self._passages.words.values.take(words), names.phrases, sieve)
        entities = names.entities[positions]
        pairs = (first + which[starts]) * self._entity_count + entities
        return _Matches(ends.astype(np.int32), entities, pairs, self._passages.places.values[words[starts]])
