"""The keys and values of the documents' metadata, to offer as filters."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.options.filters import Condition
from graphsvc.snapshot.view import View

_KEYS = 50  # the most that are listed
_VALUES = 25  # of each key
_CHARACTERS = 200  # of the longest value


@dataclass(frozen=True)
class MetadataKey:
    """`values` has the commonest, with their documents; `distinct` counts all."""

    key: str
    values: dict[str, int]
    distinct: int


def metadata_keys(view: View, conditions: Sequence[Condition]) -> list[MetadataKey]:
    """Those whose values group documents come first."""
    documents = view.documents(conditions)
    found = []
    for key in view.metadata.keys(_KEYS):
        values, distinct = view.metadata.counts(documents, key, _VALUES)
        values = {value: count for value, count in values.items() if 0 < len(value) <= _CHARACTERS}
        found += [MetadataKey(key, values, distinct)] * bool(values)
    return sorted(found, key=lambda own: (not 1 < own.distinct <= _VALUES, own.key in ("id", "source"), own.key))
