"""An earlier snapshot, whose indexes a later one keeps wherever nothing has changed."""

import numpy as np

from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.segment import Delta, Segment, untouched


class Former:
    """`passages` and `entities` have, for each row of the later segment, its former row; -1 if it was read anew.

    `later_passages` goes the other way. So does `later_entities`, which also follows an entity that was read anew.
    """

    def __init__(self, snapshot: Snapshot, segment: Segment, delta: Delta) -> None:
        self.snapshot = snapshot
        before = snapshot.segment
        same_passages, same_entities = untouched(segment, delta)
        self.passages = np.where(same_passages, locate(before.passages.id, segment.passages.id), -1)
        self.entities = np.where(same_entities, before.entity_rows(segment.entities.key), -1)
        self.fresh_passages = np.flatnonzero(self.passages < 0)
        self.later_passages = np.full(snapshot.passage_count, -1, np.int32)
        self.later_passages[self.passages[self.passages >= 0]] = np.flatnonzero(self.passages >= 0)
        self.later_entities = segment.entity_rows(before.entities.key).astype(np.int32)

    def patched(self, table: Ragged, passages: Array, redone: Ragged) -> Ragged:
        """A former `table` by passage, in the later order, with the rows of `redone` for `passages`."""
        rows = self.passages.copy()
        rows[passages] = len(table) + np.arange(len(passages))
        return Ragged.gathered([table, redone], rows)
