"""The type of each entity, by the vote of the mentions that a view has."""

import numpy as np

from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.build.entities import type_names
from graphsvc.snapshot.rows import type_code
from graphsvc.snapshot.view import View
from graphsvc_core.errors import UsageError


class Types:
    def __init__(self, view: View) -> None:
        snapshot = view.snapshot
        self._names = type_names(snapshot.segment)
        self._codes = {type_code(name): name for name in self._names}
        self._types = view.types

    def of(self, entity: int) -> str:
        return self._codes[int(self._types[entity])]

    def checked(self, type: str) -> str:
        """As it is spelt here."""
        wanted = type.strip().casefold().replace("organisation", "organization")
        for name in sorted(self._names, key=lambda name: name != type):
            if name.casefold() in (wanted, type.strip().casefold()):
                return name
        raise UsageError(f"There is no type {type[:50]!r}. Use one of: {', '.join(self._names[:50])}.")

    def having(self, type: str) -> Array:
        """A flag for each entity."""
        return np.asarray(self._types == type_code(self.checked(type)))
