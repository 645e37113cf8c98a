"""Curation: the user's own statements about the graph, which outrank what indexing finds.

They are kept beside the graph, so they outlive the entities that they name and apply again when those return.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal, TypeAlias

from graphsvc_core.stores.protocol import Store, require_known_format
from graphsvc_core.text.keys import digest, entity_id

ARTIFACT = "synonym-corrections"  # its name in version 1, which held only those
_VERSION = 3

Action: TypeAlias = Literal["merge", "split", "hide", "type", "rename", "remove-fact", "add-synonym", "block-synonym"]
ON_SYNONYMS = ("add-synonym", "block-synonym")


@dataclass(frozen=True, slots=True)
class Statement:
    """`entities` has the id of each of `names`. `value` is a type, a new name or a predicate."""

    action: Action
    names: tuple[str, ...]
    entities: tuple[str, ...]
    value: str = ""

    @property
    def id(self) -> str:
        """Equal for statements that say the same."""
        ends = sorted(self.entities) if self.action in ("split", *ON_SYNONYMS) else self.entities
        return digest(self.action, ends, self.value)[:8]


@dataclass(frozen=True, slots=True)
class Curation:
    """The oldest statement comes first. `applied` is false while some documents may still follow earlier ones."""

    statements: tuple[Statement, ...] = ()
    applied: bool = True

    def saying(self, *actions: str) -> Iterable[Statement]:
        return (each for each in self.statements if each.action in actions)


def load_curation(store: Store) -> Curation:
    if (data := store.artifacts().get(ARTIFACT)) is None:
        return Curation()
    stored = json.loads(data)
    require_known_format(stored["version"], store.location, _VERSION)
    if stored["version"] == 1:
        return Curation(tuple(_of_correction(**row) for row in stored["corrections"]))
    rows = stored["statements"]
    statements = (Statement(row["action"], tuple(row["names"]), tuple(row["entities"]), row["value"]) for row in rows)
    return Curation(tuple(statements), stored["applied"])


def dump_curation(curation: Curation) -> bytes:
    return json.dumps({"version": _VERSION, **asdict(curation)}).encode()


def _of_correction(first: str, second: str, verdict: str) -> Statement:
    action: Action = "add-synonym" if verdict == "added" else "block-synonym"
    return Statement(action, (first, second), (entity_id(first), entity_id(second)))
