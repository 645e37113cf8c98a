"""A user's own verdicts on pairs of names, which outrank what the synonym pass finds."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from graphsvc_core.stores.protocol import Store, require_known_format
from graphsvc_core.text.keys import entity_id

ARTIFACT = "synonym-corrections"
_VERSION = 1

Verdict: TypeAlias = Literal["added", "blocked"]


@dataclass(frozen=True, slots=True, order=True)
class Correction:
    """Kept by name, so it outlives the entities and applies again when they return."""

    first: str
    second: str
    verdict: Verdict


Corrections: TypeAlias = dict[frozenset[str], Correction]


def pair_of(first: str, second: str) -> frozenset[str]:
    return frozenset((entity_id(first), entity_id(second)))


def load_corrections(store: Store) -> Corrections:
    if (data := store.artifacts().get(ARTIFACT)) is None:
        return {}
    stored = json.loads(data)
    require_known_format(stored["version"], store.location, _VERSION)
    return {pair_of(row["first"], row["second"]): Correction(**row) for row in stored["corrections"]}


def dump_corrections(corrections: Corrections) -> bytes:
    return json.dumps({"version": _VERSION, "corrections": [asdict(c) for c in sorted(corrections.values())]}).encode()
