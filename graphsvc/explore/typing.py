"""The type of each entity, by the vote of the mentions that a view has."""

import numpy as np

from graphsvc.snapshot.arrays import Array, locate
from graphsvc.snapshot.rows import type_code
from graphsvc.snapshot.view import View
from graphsvc_core.entity_types import TYPES, vote_weight
from graphsvc_core.errors import UsageError


class Types:
    """Gives what `leading_type` gives, for all entities at once."""

    def __init__(self, view: View) -> None:
        snapshot, segment = view.snapshot, view.snapshot.segment
        self._names = sorted({*TYPES, *map(segment.terms.type.text, range(len(segment.terms.type)))})
        mentions = segment.passages.mentions.values[segment.passages.mentions.spread(snapshot.searched)[1]]
        entities, best = locate(segment.entities.key, mentions["entity"]), np.zeros(snapshot.entity_count, np.int64)
        self._types = np.full(snapshot.entity_count, self._names.index("other"), np.int32)
        for at, name in enumerate(self._names):
            votes = np.bincount(entities[mentions["type"] == type_code(name)], minlength=len(best)) * vote_weight(name)
            self._types[votes > best] = at
            np.maximum(best, votes, out=best)

    def of(self, entity: int) -> str:
        return self._names[int(self._types[entity])]

    def checked(self, type: str) -> str:
        """As it is spelt here."""
        wanted = type.strip().casefold().replace("organisation", "organization")
        for name in sorted(self._names, key=lambda name: name != type):
            if name.casefold() in (wanted, type.strip().casefold()):
                return name
        raise UsageError(f"There is no type {type[:50]!r}. Use one of: {', '.join(self._names[:50])}.")

    def having(self, type: str) -> Array:
        """A flag for each entity."""
        return np.asarray(self._types == self._names.index(self.checked(type)))
