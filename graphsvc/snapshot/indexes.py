"""A snapshot: one revision's segment, and the indexes that derivation.py makes of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphsvc.results import Hit, PathStep
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged
from graphsvc.snapshot.segment import Segment
from graphsvc.snapshot.sketch import Sketch
from graphsvc_core.references import RELATIONS

# A name is looked for in other passages if at least this share of its occurrences were extracted as a name.
# It keeps the film "Brother" from claiming every brother.
MIN_NAMENESS = 0.1

_NOT_ADOPTED = re.compile(
    r"(?im)^\W{0,6}(?:status|state)\W{1,8}(?:rejected|withdrawn|draft|proposed|declined|deferred)\b"
)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Passages and entities are known here by their rows in `segment`."""

    segment: Segment
    searched: Array  # the rows of the passages that a search may use: all, unless there is a filter
    openings: Array  # by passage: its document's first passage
    siblings: Ragged  # by a document's first passage: all its passages, in the order of the text
    positions: Array  # by passage: its position in `siblings`
    terms: Array  # sorted hashes
    postings: Ragged  # by term
    mean_length: Array  # one number, over the searched passages
    phrases: Array  # sorted hashes of name keys, and of the vocabulary's aliases
    phrase_entities: Array
    passage_sketch: Sketch  # empty unless the segment is compact
    name_sketch: Sketch
    occurrences: Ragged  # by passage: the entities whose words it holds, extracted or not
    written: Array  # by entity: the number of those passages
    nameness: Array  # by entity: the share of them that extracted it as a name
    links: Ragged  # by passage, sorted by entity
    holders: Ragged  # by entity: positions in `links`, first those of the passages that are about it
    facts: Ragged  # by passage
    entity_facts: Ragged  # by entity: positions in `facts`, first those of which it is the subject
    synonyms: Ragged  # by entity, the strongest first
    references: Ragged  # by the first passage of the document that is cited, required or replaced
    form_phrases: Array  # sorted hashes of aliases and local names, once for each passage that writes one
    form_uses: Array  # parallel to them: the entity, the passage, and the position in the segment's `forms`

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

    def around(self, passages: Array, steps: Array) -> Array:
        """By [passage, step]: the passage so many further on in its document, or -1."""
        at, order = self.positions[passages][:, None] + steps, self.siblings.values
        others = order.take(at, mode="clip")
        return np.where(
            (at >= 0) & (at < len(order)) & (self.openings[others] == self.openings[passages][:, None]), others, -1
        )

    def document(self, passage: int) -> dict[str, Any]:
        return dict(json.loads(self.segment.passages.shared.text(self.openings[passage])))

    def passage(self, passage: int) -> dict[str, Any]:
        """The fields of a hit that do not depend on the question."""
        rows = self.segment.passages
        return {
            "passage_id": rows.id[passage].decode(),
            **json.loads(rows.record.text(passage)),
            **{name: value for name, value in self.document(passage).items() if name != "file"},
        }

    def successors(self, passage: int) -> list[int]:
        """The documents that replace its own, less those whose status says that they were not adopted."""
        edges = self.references[self.openings[passage]]
        later = edges["source"][edges["relation"] == RELATIONS.index("replaces")].tolist() if len(edges) else []
        return [row for row in sorted(set(later)) if not _NOT_ADOPTED.search(self._header(row))]

    def current(self, passages: Array) -> Array:
        """Flags those whose documents have no successor; or all, if there is none such."""
        flags = np.array([not self.successors(row) for row in passages.tolist()], bool)
        return flags if flags.any() else ~flags

    def _header(self, opening: int) -> str:
        passage = self.passage(opening)
        return "\n".join([*(f"{key}: {value}" for key, value in passage["metadata"].items()), passage["text"][:500]])

    def hit(self, passage: int, score: float, path: Sequence[PathStep] = ()) -> Hit:
        superseded_by = sorted(self.document(row)["document_id"] for row in self.successors(passage))
        return Hit(score=float(f"{score:.6g}"), path=list(path), superseded_by=superseded_by, **self.passage(passage))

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
