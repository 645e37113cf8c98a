"""A snapshot: one revision's segment, and the indexes that derivation.py makes of it."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import Index, Level, sealed
from graphsvc.results import Hit, PathStep
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, as_rows, locate
from graphsvc.snapshot.build.references import has_rival_targets, join_references
from graphsvc.snapshot.segment import Segment
from graphsvc.snapshot.sketch import Sketch
from graphsvc_core.lazy import lazy
from graphsvc_core.references import RELATIONS
from graphsvc_core.text.keys import name_key, spelling_rank

# A name is looked for in other passages if at least this share of its occurrences were extracted as a name.
# It keeps the film "Brother" from claiming every brother.
MIN_NAMENESS = 0.1

_NOT_ADOPTED = re.compile(
    r"(?im)^\W{0,6}(?:status|state)\W{1,8}(?:rejected|withdrawn|draft|proposed|declined|deferred)\b"
)


_LONG_RUN = 20_000  # postings, among which a few that are no longer there hardly move an idf


@dataclass(frozen=True, slots=True)
class Postings:
    terms: Array  # sorted hashes
    by_term: Ragged  # sorted by passage


@dataclass(frozen=True, slots=True)
class Columns:
    """The documents' metadata, by key. A key that the delta has too is listed again."""

    keys: Array
    values: Ragged  # each once
    cells: Ragged  # a document's first passage, which of those values it has, and the position among the segment's


@dataclass(frozen=True)
class Snapshot:
    """Passages and entities are known here by their rows in `segment`."""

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
    def index(self) -> Index:
        levels = (
            sealed(Level(own.terms, own.by_term.offsets, own.by_term.values)) for own in (self.postings, self.recent)
        )
        share, terms = len(self.searched) / max(self.passage_count, 1), self.segment.passages.terms
        counted_below = 0 if share == 1 else _LONG_RUN if self.is_large and share > 0.9 else self.passage_count + 1
        mean = max(float(self.mean_length[0]), 1e-9)
        return sealed(
            Index(
                next(levels), next(levels), terms.offsets, terms.values, self.lengths, mean, self.allowed, counted_below
            )
        )

    @lazy
    def related(self) -> Array:
        """By passage: whether its document has a reference to another or from one."""
        flags, edges = np.zeros(self.passage_count, bool), self.references.values
        flags[edges["source"]] = flags[edges["target"]] = True
        return flags.take(self.openings) if len(edges) else flags

    @lazy
    def nameable(self) -> Array:
        """By entity: whether it may be found by its stored name.

        It may not if a filter leaves only names that were merged into it, for that name is then another document's.
        """
        mentions = self.segment.passages.mentions
        if len(self.searched) == self.passage_count or not mentions.values["merged"].any():
            return self.present
        own = mentions.values[self.allowed.repeat(mentions.lengths()) & ~mentions.values["merged"]]
        flags = np.zeros(self.entity_count, bool)
        flags[self.segment.entity_rows(own["entity"])] = True
        return np.asarray(flags & self.present)

    @lazy
    def _has_rival_targets(self) -> bool:
        return has_rival_targets(self.segment)

    @property
    def passage_count(self) -> int:
        return len(self.segment.passages.id)

    @property
    def entity_count(self) -> int:
        return len(self.segment.entities.id)

    @property
    def lengths(self) -> Array:
        return self.segment.passages.length

    @property
    def is_large(self) -> bool:
        """Whether a search is approximate. One under a narrow filter is not."""
        return self.segment.is_compact and len(self.searched) >= scale.EXACT_PASSAGES

    def with_only(self, allowed: Array, searched: Array) -> "Snapshot":
        """As far as words, vectors and references go. `searched` are the rows that `allowed` flags."""
        if self._has_rival_targets:
            references = join_references(self.segment, self.openings, allowed)
        else:
            edges = self.references.values
            references = self.references.where(allowed[edges["source"]] & allowed[edges["target"]])
        mean = mean_of(self.lengths.take(searched))
        return replace(self, allowed=allowed, searched=searched, mean_length=mean, references=references)

    def around(self, passages: Array, steps: Array) -> Array:
        """By [passage, step]: the passage so many further on in its document, or -1."""
        return kernels.scans.around(as_rows(passages), steps, self.openings, self.positions, self.siblings.values)

    def document(self, passage: int) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self.segment.passages.shared.text(self.openings[passage]))
        return fields

    def document_id(self, passage: int) -> str:
        return self.segment.passages.name.text(self.openings[passage])

    def opening_of(self, id: str) -> int | None:
        """The first passage of a document that may be searched."""
        rows = self.by_id[bisect_left(self.by_id, id, key=self.document_id) :][:1].tolist()
        return rows[0] if rows and self.allowed[rows[0]] and self.document_id(rows[0]) == id else None

    def passage(self, passage: int) -> dict[str, Any]:
        """The fields of a hit that do not depend on the question."""
        rows = self.segment.passages
        fields = {"passage_id": rows.id[passage].decode(), **json.loads(rows.record.text(passage))}
        return {name: value for name, value in (fields | self.document(passage)).items() if name not in ("file", "gap")}

    def successors(self, passage: int) -> list[int]:
        """The documents that replace its own, less those whose status says that they were not adopted."""
        if not self.related[passage]:
            return []
        edges = self.references[self.openings[passage]]
        later = edges["source"][edges["relation"] == RELATIONS.index("replaces")].tolist()
        return [row for row in sorted(set(later)) if not _NOT_ADOPTED.search(self._header(row))]

    def current(self, passages: Array) -> Array:
        """Flags those whose documents have no successor; or all, if there is none such."""
        flags = np.array([not self.successors(row) for row in passages.tolist()], bool)
        return flags if flags.any() else ~flags

    def _header(self, opening: int) -> str:
        passage = self.passage(opening)
        return "\n".join([*(f"{key}: {value}" for key, value in passage["metadata"].items()), passage["text"][:500]])

    def hit(self, passage: int, score: float, path: Sequence[PathStep] = ()) -> Hit:
        superseded_by = sorted(map(self.document_id, self.successors(passage)))
        return Hit(score=float(f"{score:.6g}"), path=list(path), superseded_by=superseded_by, **self.passage(passage))

    def predicates(self, passage: int) -> list[str]:
        return list(json.loads(self.segment.passages.predicates.text(passage)))

    def fact(self, position: int) -> tuple[str, str, str, str]:
        """The subject, the predicate and the object at a position in `facts`, and the id of its passage."""
        subject, object, passage, _ = self.facts.values[position].item()
        predicate = self.predicates(passage)[position - self.facts.offsets[passage]]
        return (
            self.name(subject),
            predicate,
            self.name(object),
            self.segment.passages.id[passage].decode(),
        )

    def forms_of(self, entity: int) -> Array:
        """Positions in `form_uses`."""
        entities, order = self._forms_by_entity
        first, last = entities.searchsorted(np.array([entity, entity + 1], entities.dtype))
        return order[first:last]

    @lazy
    def _forms_by_entity(self) -> tuple[Array, Array]:
        order = np.argsort(self.form_uses["entity"], kind="stable")
        return self.form_uses["entity"][order], order

    def entity_id(self, entity: int) -> str:
        return str(self.segment.entities.id[entity].decode())

    def name(self, entity: int) -> str:
        """As the passages that may be searched spell it."""
        is_respelt = len(self.respelt) and (at := locate(self.respelt, np.array([entity]))[0]) >= 0
        best = self.spellings.text(at) if is_respelt else self.segment.entities.name.text(entity)
        if len(self.searched) == self.passage_count:
            return best
        passages, key, found = self.segment.passages, self.segment.entities.key[entity], set[str]()
        for position in self.holders[entity]:
            if self.allowed[row := self.links.values["passage"][position]]:
                for at in np.flatnonzero(passages.mentions[row]["entity"] == key).tolist():
                    found.add(passages.spellings.text(row).split("\n")[at])
                if best in found:
                    return best
        return best_spelling(found, best)


def best_spelling(spellings: Iterable[str], stored: str) -> str:
    """The name to show for an entity, of those that some documents give it. `stored` is its name among all documents.

    The names that were merged into it are shown only if none of these documents has its own.
    """
    key = name_key(stored)
    return min(spellings, key=lambda name: (name_key(name) != key, spelling_rank(name)), default=stored)


def mean_of(lengths: Array) -> Array:
    return np.array([lengths.mean() if len(lengths) else 0], np.float32)
