"""Looking entities up by name."""

from collections.abc import Callable

import numpy as np

from graphsvc.results import EntityMatch
from graphsvc.search.arrays import Array
from graphsvc.search.linking import entities_named, nearest_entities
from graphsvc.search.snapshot.indexes import Snapshot
from graphsvc.search.snapshot.segment import DERIVED
from graphsvc_core.models.encoder import Encoder


class NameLookup:
    def __init__(self, snapshot: Snapshot, encoder: Callable[[], Encoder]) -> None:
        self._snapshot = snapshot
        self._encoder = encoder
        self._folded = [snapshot.name(row).casefold() for row in range(snapshot.entity_count)]
        links = snapshot.links.values
        self._passages: Array = np.bincount(links["entity"][links["kind"] != DERIVED], minlength=snapshot.entity_count)

    def find(self, query: str, limit: int) -> list[EntityMatch]:
        """The entity of that name; then names that hold all its words, the most mentioned first; then near names."""
        snapshot, parts = self._snapshot, query.casefold().split()
        rows = entities_named(snapshot, query)
        holding = [
            row for row, name in enumerate(self._folded) if parts[0] in name and all(part in name for part in parts)
        ]
        rows += sorted(holding, key=lambda row: (-self._passages[row], self._folded[row]))
        if len(set(rows)) < limit:
            rows += [link.entity for link in nearest_entities(snapshot, self._encoder(), query)]
        return [
            EntityMatch(
                id=snapshot.segment.entities.id[row].decode(),
                name=snapshot.name(row),
                type=snapshot.type_of(row),
                passages=int(self._passages[row]),
                synonyms=[snapshot.name(other) for other in snapshot.synonyms[row]["entity"]],
            )
            for row in list(dict.fromkeys(rows))[:limit]
        ]
