"""The user's schema: their own types of entity and of relation. A collection keeps it among its settings."""

import json
import re
from dataclasses import asdict, dataclass, field
from functools import cache

from graphsvc_core.entity_types import TYPES

NAME = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*")
NAME_CHARACTERS = 40
# What graphsvc's own labels and relationships in Neo4j are called.
RESERVED_TYPES = ("entity", "passage", "topic", "named_document", "term")
RESERVED_RELATIONS = (
    *("relates", "mentions", "about", "next", "synonym", "summarizes", "refers_to"),
    *("has_passage", "has_entity", "has_document", "has_subtopic"),
)


@dataclass(frozen=True, slots=True)
class Relation:
    """It runs from an entity of one of the types `sources` to one of `targets`. With none listed, any will do."""

    name: str
    means: str
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    wordings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Schema:
    entities: dict[str, str] = field(default_factory=dict)  # what each type means
    relations: tuple[Relation, ...] = ()

    @property
    def own_types(self) -> list[str]:
        """Those that graphsvc does not have by itself."""
        return [name for name in self.entities if name not in TYPES]


def dump_schema(schema: Schema) -> str:
    return json.dumps(asdict(schema), ensure_ascii=False) if schema.entities or schema.relations else ""


@cache
def load_schema(stored: str) -> Schema:
    if not stored:
        return Schema()
    fields = json.loads(stored)
    relations = (
        Relation(row["name"], row["means"], tuple(row["sources"]), tuple(row["targets"]), tuple(row["wordings"]))
        for row in fields["relations"]
    )
    return Schema(fields["entities"], tuple(relations))


def label_of(type: str | None) -> str | None:
    """Return the Neo4j label for a type of entity, or `None` if its name cannot be one."""
    name = "_".join((type or "").lower().split())
    if not NAME.fullmatch(name) or len(name) > NAME_CHARACTERS or name in RESERVED_TYPES or name.startswith("graphsvc"):
        return None
    return "NamedDocument" if name == "document" else name.title().replace("_", "")
