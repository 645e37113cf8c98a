"""Looking entities up by name."""

import re

import numpy as np

from graphsvc.options.search import checked_question
from graphsvc.results import EntityMatch
from graphsvc.snapshot.arrays import Array, locate
from graphsvc.snapshot.names import entities_named, nearest_entities
from graphsvc.snapshot.segment import DERIVED
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.lazy import lazy
from graphsvc_core.text.keys import KEY_LENGTH
from graphsvc_core.text.tokens import words

_MIN_COSINE = 0.6  # lower than for linking: a person chooses among these, and may have misspelt the name
_ID = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}")


def find_entities(view: View, query: str, limit: int) -> list[EntityMatch]:
    return view.derived(_Names).find(checked_question(query, "name"), limit)


def resolve_entity(view: View, name: str) -> int:
    return view.derived(_Names).resolve(checked_question(name, "name"))


class _Names:
    def __init__(self, view: View) -> None:
        self._snapshot = view.snapshot
        self._encoder = view.encoder

    def resolve(self, name: str) -> int:
        """The entity with this id or name; else the only one whose name holds it."""
        ids = self._snapshot.segment.entities.id
        row = int(locate(ids, np.array([name], ids.dtype))[0]) if _ID.fullmatch(name) else -1
        if row >= 0 and self._passages[row]:
            return row
        if rows := entities_named(self._snapshot, name):
            return rows[0]
        if len(holding := self._holding(name)) == 1 and set(words(name)) <= set(words(self._snapshot.name(holding[0]))):
            return holding[0]
        near = [] if _ID.fullmatch(name) else [repr(match.name) for match in self.find(name, 3)]
        raise NotFoundError(
            f"There is no entity {name[:200]!r}. " + (f"Try {' or '.join(near)}." if near else "Check the name.")
        )

    def find(self, query: str, limit: int) -> list[EntityMatch]:
        """The entity of that name; then names that hold all its words, the most mentioned first; then near names."""
        snapshot = self._snapshot
        rows = entities_named(snapshot, query) + self._holding(query)
        if len(set(rows)) < limit:
            rows += [link.entity for link in nearest_entities(snapshot, self._encoder(), query, _MIN_COSINE)]
        return [
            EntityMatch(
                id=snapshot.entity_id(row),
                name=snapshot.name(row),
                type=snapshot.type_of(row),
                passages=int(self._passages[row]),
                synonyms=[snapshot.name(other) for other in snapshot.synonyms[row]["entity"]],
            )
            for row in list(dict.fromkeys(rows))[:limit]
        ]

    def _holding(self, query: str) -> list[int]:
        """The most mentioned first."""
        parts = query.casefold().split()
        rows = [
            row for row, name in enumerate(self._folded) if parts[0] in name and all(part in name for part in parts)
        ]
        rows = [row for row in rows if self._passages[row]]  # the others were only in deleted documents
        return sorted(rows, key=lambda row: (-self._passages[row], self._folded[row]))

    @lazy
    def _folded(self) -> list[str]:
        return [self._snapshot.name(row).casefold() for row in range(self._snapshot.entity_count)]

    @lazy
    def _passages(self) -> Array:
        links = self._snapshot.links.values
        return np.bincount(links["entity"][links["kind"] != DERIVED], minlength=self._snapshot.entity_count)
