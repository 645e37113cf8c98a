"""The changes that `update` makes to documents' metadata."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from graphsvc.options.files import parse_assignments
from graphsvc_core.errors import UsageError
from graphsvc_core.metadata import folded


def parse_changes(assignments: Iterable[str], unset: Iterable[str]) -> dict[str, Any]:
    """The command line's form. A key that is given several times gets a list."""
    values = defaultdict[str, list[str]](list)
    for text in assignments:
        [(key, value)] = parse_assignments([text]).items()
        values[key].append(value)
    if both := values.keys() & (gone := dict.fromkeys(map(str.strip, unset))):
        raise UsageError(f"{min(both)!r} is both set and unset. Drop one of the two.")
    return {key: own if len(own) > 1 else own[0] for key, own in values.items()} | gone


def checked_changes(changes: object) -> dict[str, Any]:
    """By the metadata's own keys. As in a filter, a record's field `source` is `metadata.source`."""
    if not isinstance(changes, Mapping) or not changes:
        raise UsageError("There is nothing to change. Give a key and its value, or a key to unset.")
    if own := {"id", "source"} & {folded(str(key)) for key in changes}:
        raise UsageError(f"A document's {min(own)} cannot be changed. For a field so named, use metadata.{min(own)}.")
    checked = {re.sub(r"(?i)^metadata\.", "", str(key).strip()): value for key, value in changes.items()}
    if "" in checked or len(set(map(folded, checked))) < len(changes):
        raise UsageError("A metadata key is empty, or is given twice. Keys are the same in any case.")
    return checked
