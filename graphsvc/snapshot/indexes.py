"""A snapshot: one revision's segment, and the indexes that derivation.py makes of it."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import Index, Level, sealed
from graphsvc.results import Hit, PathStep
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, as_rows, locate
from graphsvc.snapshot.build.references import has_rival_targets
from graphsvc.snapshot.dates import iso_of, settled
from graphsvc.snapshot.segment import Segment
from graphsvc.snapshot.sketch import Sketch
from graphsvc_core.dates.days import Days
from graphsvc_core.lazy import lazy
from graphsvc_core.references import RELATIONS
from graphsvc_core.text.keys import name_key, spelling_rank

# A name is looked for in other passages if at least this share of its occurrences were extracted as a name.
# It keeps the film "Brother" from claiming every brother.
MIN_NAMENESS = 0.1

_NOT_ADOPTED = re.compile(
    r"(?im)^\W{0,6}(?:status|state)\W{1,8}(?:rejected|withdrawn|draft|proposed|declined|deferred)\b"
)


@dataclass(frozen=True, slots=True)
class Postings:
    """An inverted index."""

    terms: Array  # sorted hashes
    by_term: Ragged  # sorted by passage

    def level(self) -> Level:
        """Return it as kernels take it."""
        return sealed(Level(self.terms, self.by_term.offsets, self.by_term.values))


@dataclass(frozen=True, slots=True)
class Columns:
    """The documents' metadata, by key. A key that the delta has too is listed again."""

    keys: Array
    values: Ragged  # each once
    cells: Ragged  # a document's first passage, which of those values it has, and the position among the segment's


@dataclass(frozen=True)
class Snapshot:
    """Passages and entities are known here by their rows in `segment`, and a document by its first passage.

    kernels/layouts.py has the fields of a link, a fact, a tally and a synonym.
    """

    segment: Segment
    allowed: Array  # by passage: whether a search may use it. A deletion or a filter clears that
    searched: Array  # the rows of those
    present: Array  # by entity: whether one of them mentions it
    openings: Array  # by passage: its document's first passage
    by_id: Array  # those first passages, in the order of their documents' ids
    columns: Columns
    siblings: Ragged  # by a document's first passage: all its passages, in the order of the text
    positions: Array  # by passage: its position in `siblings`
    postings: Postings
    recent: Postings  # those of the delta
    mean_length: Array  # one number, over the searched passages
    phrases: Array  # sorted hashes of name keys, and of the vocabulary's aliases
    phrase_entities: Array
    respelt: Array  # the sorted entities of the base that the delta spells otherwise
    spellings: Ragged  # of those
    passage_sketch: Sketch  # empty unless the segment is compact
    name_sketch: Sketch
    occurrences: Ragged  # by passage: the entities whose words it holds, extracted or not
    written: Array  # by entity: the number of those passages
    nameness: Array  # by entity: the share of them that extracted it as a name
    tallies: Array  # by entity
    types: Array  # by entity: the code of the type that most of its mentions have
    links: Ragged  # by passage, sorted by entity
    holders: Ragged  # by entity: positions in `links`, first those of the passages that are about it
    facts: Ragged  # by passage
    entity_facts: Ragged  # by entity: positions in `facts`, first those of which it is the subject
    synonyms: Ragged  # by entity, the strongest first
    references: Ragged  # by the first passage of the document that is cited, required or replaced
    form_phrases: Array  # sorted hashes of aliases and local names, once for each passage that writes one
    form_uses: Array  # parallel to them: the entity, the passage, and the position in the segment's `forms`

    @lazy
    def limits(self) -> scale.Limits:
        """The limits for the passages that may be searched. Under a narrow filter, search is always exact."""
        return self.segment.limits_for(len(self.searched))

    @lazy
    def index(self) -> Index:
        """The terms, as kernels take them."""
        searched_share = len(self.searched) / max(self.passage_count, 1)
        if searched_share == 1:
            counted_below = 0
        elif searched_share > 0.9 and self.limits.long_run:
            counted_below = self.limits.long_run
        else:
            counted_below = self.passage_count + 1
        terms = self.segment.passages.terms
        index = Index(
            base=self.postings.level(),
            recent=self.recent.level(),
            starts=terms.offsets,
            terms=terms.values,
            lengths=self.lengths,
            mean_length=max(float(self.mean_length[0]), 1e-9),
            allowed=self.allowed,
            counted_below=counted_below,
        )
        return sealed(index)

    @lazy
    def related(self) -> Array:
        """By passage: whether its document has a reference to another or from one."""
        flags = np.zeros(self.passage_count, bool)
        edges = self.references.values
        flags[edges["source"]] = flags[edges["target"]] = True
        return flags.take(self.openings) if len(edges) else flags

    @lazy
    def dates(self) -> Array:
        """By passage: its DATES."""
        return settled(self.segment.passages.dates)

    @lazy
    def dated_span(self) -> Days | None:
        """From the first to the last day of the passages that may be searched; `None` unless two differ in date."""
        days = self.dates["passage"].take(self.searched, axis=0)
        days = days[days[:, 0] > 0]
        if not len(days) or days[:, 0].min() == days[:, 0].max():
            return None
        return Days(int(days.min()), int(days.max()))

    @lazy
    def nameable(self) -> Array:
        """By entity: whether it may be found by its stored name.

        It may not if a filter leaves only names that were merged into it, for that name is then another document's.
        """
        mentions = self.segment.passages.mentions
        if len(self.searched) == self.passage_count or not mentions.values["merged"].any():
            return self.present
        unmerged = mentions.values[self.allowed.repeat(mentions.lengths()) & ~mentions.values["merged"]]
        flags = np.zeros(self.entity_count, bool)
        flags[self.segment.entity_rows(unmerged["entity"])] = True
        return np.asarray(flags & self.present)

    @lazy
    def has_rival_targets(self) -> bool:
        """Whether a filter can change which document a reference means."""
        return has_rival_targets(self.segment)

    @lazy
    def document_count(self) -> int:
        """Of those that may be searched."""
        return int(np.count_nonzero(np.bincount(self.openings.take(self.searched))))

    @property
    def passage_count(self) -> int:
        return len(self.segment.passages.id)

    @property
    def entity_count(self) -> int:
        return len(self.segment.entities.id)

    @property
    def lengths(self) -> Array:
        return self.segment.passages.length

    def around(self, passages: Array, steps: Array) -> Array:
        """Return, by [passage, step], the passage so many further on in its document, or -1."""
        return kernels.scans.around(as_rows(passages), steps, self.openings, self.positions, self.siblings.values)

    def document(self, passage: int) -> dict[str, Any]:
        """Return the id, the title, the source, the metadata, the file and the date as written of its document."""
        fields: dict[str, Any] = json.loads(self.segment.passages.shared.text(self.openings[passage]))
        return fields

    def document_id(self, passage: int) -> str:
        return self.segment.passages.name.text(self.openings[passage])

    def opening_of(self, id: str) -> int | None:
        """Return the first passage of the document with this id, or `None` if there is none that may be searched."""
        position = bisect_left(self.by_id, id, key=self.document_id)
        if position == len(self.by_id):
            return None
        opening = int(self.by_id[position])
        return opening if self.allowed[opening] and self.document_id(opening) == id else None

    def passage(self, passage: int) -> dict[str, Any]:
        """Return the fields of a hit that do not depend on the question."""
        rows = self.segment.passages
        fields = {"passage_id": rows.id[passage].decode(), **json.loads(rows.record.text(passage))}
        fields |= {**self.document(passage), "date": iso_of(self.dates["passage"][passage])}
        return {name: value for name, value in fields.items() if name not in ("file", "gap", "dated")}

    def successors(self, passage: int) -> list[int]:
        """Return the documents that replace this passage's, less those whose status says that they were not adopted."""
        if not self.related[passage]:
            return []
        edges = self.references[self.openings[passage]]
        later = edges["source"][edges["relation"] == RELATIONS.index("replaces")].tolist()
        return [row for row in sorted(set(later)) if not _NOT_ADOPTED.search(self._header(row))]

    def current(self, passages: Array) -> Array:
        """Flag the passages whose documents have no successor. If every one has, flag them all."""
        flags = np.array([not self.successors(row) for row in passages.tolist()], bool)
        return flags if flags.any() else ~flags

    def _header(self, opening: int) -> str:
        """Return the lines in which a document may state its status: its metadata, and the start of its text."""
        passage = self.passage(opening)
        return "\n".join([*(f"{key}: {value}" for key, value in passage["metadata"].items()), passage["text"][:500]])

    def hit(self, passage: int, score: float, path: Sequence[PathStep] = ()) -> Hit:
        superseded_by = sorted(map(self.document_id, self.successors(passage)))
        return Hit(score=float(f"{score:.6g}"), path=list(path), superseded_by=superseded_by, **self.passage(passage))

    def predicates(self, passage: int) -> list[str]:
        """Return the predicate of each of a passage's facts."""
        return list(json.loads(self.segment.passages.predicates.text(passage)))

    def relation(self, position: int) -> str | None:
        """Return the schema's name for the fact at a position in `facts`, if it has one."""
        passage = self.facts.values["passage"][position]
        names = self.segment.passages.relations.text(passage).split("\n")
        return "".join(names[position - self.facts.offsets[passage] :][:1]) or None

    def fact(self, position: int) -> tuple[str, str, str, str]:
        """Return the subject, the predicate and the object at a position in `facts`, and the id of its passage."""
        subject, object, passage, _ = self.facts.values[position].item()
        predicate = self.predicates(passage)[position - self.facts.offsets[passage]]
        return (
            self.name(subject),
            predicate,
            self.name(object),
            self.segment.passages.id[passage].decode(),
        )

    def forms_of(self, entity: int) -> Array:
        """Return the positions in `form_uses` of an entity's aliases and local names."""
        entities, order = self._forms_by_entity
        first, last = entities.searchsorted(np.array([entity, entity + 1], entities.dtype))
        return order[first:last]

    @lazy
    def _forms_by_entity(self) -> tuple[Array, Array]:
        order = np.argsort(self.form_uses["entity"], kind="stable")
        return self.form_uses["entity"][order], order

    def bearer_of(self, entity: int) -> int:
        """Return the entity that this one is short for, or itself. Only bearers.py's snapshots have such."""
        return entity

    def short_names(self, entity: int) -> list[int]:
        """Return the entities that are short for this one."""
        return []

    def entity_id(self, entity: int) -> str:
        return str(self.segment.entities.id[entity].decode())

    def name(self, entity: int) -> str:
        """Return an entity's name, as the passages that may be searched spell it."""
        stored = self._stored_name(entity)
        if len(self.searched) == self.passage_count:
            return stored
        passages = self.segment.passages
        key = self.segment.entities.key[entity]
        spellings = set[str]()
        for position in self.holders[entity]:
            passage = self.links.values["passage"][position]
            if self.allowed[passage]:
                mentions = np.flatnonzero(passages.mentions[passage]["entity"] == key).tolist()
                spellings.update(passages.spellings.text(passage).split("\n")[mention] for mention in mentions)
                if stored in spellings:
                    return stored
        return best_spelling(spellings, stored)

    def _stored_name(self, entity: int) -> str:
        if len(self.respelt):
            [position] = locate(self.respelt, np.array([entity]))
            if position >= 0:
                return self.spellings.text(position)
        return self.segment.entities.name.text(entity)


def best_spelling(spellings: Iterable[str], stored: str) -> str:
    """Return the name to show for an entity, of those that some documents give it.

    `stored` is its name among all documents. The names that were merged into it are shown only if none of these
    documents has its own.
    """
    key = name_key(stored)
    return min(spellings, key=lambda name: (name_key(name) != key, spelling_rank(name)), default=stored)


def mean_of(lengths: Array) -> Array:
    """Return the mean as an array of one number, because a snapshot's file holds only arrays."""
    return np.array([lengths.mean() if len(lengths) else 0], np.float32)
