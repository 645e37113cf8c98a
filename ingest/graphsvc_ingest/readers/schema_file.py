"""A schema as users write it, in TOML."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

from graphsvc_core.entity_types import TYPES
from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.schema import NAME, NAME_CHARACTERS, RESERVED_RELATIONS, Relation, Schema, label_of
from graphsvc_ingest.readers.decoding import reading, text_at

_MOST_BYTES = 100_000
_KEYS = ("means", "from", "to", "wordings")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+")


def read_schema(path: Path) -> Schema:
    if not path.is_file():
        raise NotFoundError(f"There is no schema at {path}. Check the path.")
    with reading(path):
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"a schema may have {_MOST_BYTES:,} bytes.")
        try:
            with text_at(path) as file:
                written = tomllib.loads(file.read())
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"it is not TOML ({error}).") from None
        tables = _table(written, "the schema", ("entities", "relations"))
        entities = {name: _text(means, name) for name, means in _named(tables.get("entities", {}), "entities").items()}
        if bad := [name for name in entities if not label_of(name)]:
            raise InputError(f"graphsvc uses the name {bad[0]!r} itself. Call that type otherwise.")
        relations = _named(tables.get("relations", {}), "relations")
        return Schema(entities, tuple(_relation(name, own, [*TYPES, *entities]) for name, own in relations.items()))


def _relation(name: str, written: Any, types: list[str]) -> Relation:
    if name in RESERVED_RELATIONS:
        raise InputError(f"graphsvc uses the name {name!r} itself. Call that relation otherwise.")
    fields = _table(written, f"relations.{name}", _KEYS)
    sources, targets = (tuple(map(_name, _texts(fields.get(end, []), f"{name}.{end}"))) for end in ("from", "to"))
    if unknown := [type for type in (*sources, *targets) if type not in types]:
        near = "".join(f" Did you mean {own!r}?" for own in difflib.get_close_matches(unknown[0], types, 1))
        raise InputError(f"the relation {name!r} names the type {unknown[0]!r}, which [entities] lacks.{near}")
    means = _text(fields.get("means", ""), f"{name}.means")
    return Relation(name, means, sources, targets, _texts(fields.get("wordings", []), f"{name}.wordings"))


def _table(written: Any, place: str, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise InputError(f"{place} must be a table with the keys {', '.join(keys)}.")
    fields = {key.lower(): value for key, value in written.items()}
    if unknown := [key for key in fields if key not in keys]:
        raise InputError(f"{place} has the key {unknown[0]!r}. It may have: {', '.join(keys)}.")
    return fields


def _named(written: Any, place: str) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise InputError(f"{place} must be a table, which begins with the line [{place}].")
    named = {_name(key): value for key, value in written.items()}
    if len(named) < len(written):
        raise InputError(f"two of the {place} have the same name, but for its spelling.")
    return named


def _name(written: str) -> str:
    """WorksFor, WORKS_FOR and "works for" are all works_for."""
    name = _WORD_START.sub("_", written.strip()).lower()
    if not NAME.fullmatch(name) or len(name) > NAME_CHARACTERS:
        raise InputError(
            f"{written[:60]!r} cannot be a name. Use up to {NAME_CHARACTERS} letters from a to z, digits and "
            "underscores, with a letter first."
        )
    return name


def _texts(written: Any, place: str) -> tuple[str, ...]:
    return tuple(_text(own, place) for own in (written if isinstance(written, list) else [written]))


def _text(written: Any, place: str) -> str:
    if not isinstance(written, str):
        raise InputError(f"{place} must be text in quotes.")
    return " ".join(written.split())
