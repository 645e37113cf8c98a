"""A vocabulary as users keep it: a table, JSON, or a name on each line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Failure
from graphsvc_core.text.keys import name_key
from graphsvc_core.vocabulary import UNTYPED, Term, merged
from graphsvc_ingest.readers.compression import checked_size, open_bytes
from graphsvc_ingest.readers.decoding import read_whole, reading, warner
from graphsvc_ingest.readers.kinds import kind_of
from graphsvc_ingest.readers.records import plain, take
from graphsvc_ingest.readers.tabular.csv_file import read_rows
from graphsvc_ingest.readers.tabular.json_file import read_values
from graphsvc_ingest.readers.tabular.jsonl import Line

MAX_FILE_BYTES = 100_000_000

_NAMES = ("name", "term", "canonical", "preferred_name", "label")
_ALIASES = ("aliases", "alias", "synonyms", "synonym")
_TYPES = ("type", "category", "kind", "class")
_SEPARATOR = re.compile(r"[|;\n]|,\s")  # a comma with no space after it is part of a name: 2,4-D


def read_vocabulary(path: Path) -> tuple[Term, ...]:
    """Entries for one name are merged. One fault refuses the file, as half a vocabulary would mark the wrong things."""
    if not path.is_file():
        raise NotFoundError(f"There is no vocabulary at {path}. Check the path.")
    terms = []
    with reading(path):
        for value, place, _ in _entries(path):
            where = place.removeprefix(f"{path}:").strip()
            where = f"line {where}" if where.isdigit() else where
            if isinstance(value, Failure):
                raise InputError(f"{where}{value.message.removeprefix(place)}")
            terms.append(_term(plain(value), where))
    return merged(terms)


def _entries(path: Path) -> Iterator[Line]:
    kind = kind_of(path)
    if kind == "table":
        yield from read_rows(path, (*_NAMES, *_ALIASES, *_TYPES))
    elif kind == "json":
        for value, place, alone in read_values(path):
            if alone and take(dict(value), None, _NAMES) is None:
                yield from (Line(entry, place) for name, rest in value.items() for entry in _keyed(name, rest))
            else:
                yield Line(value, place)
    else:
        checked_size(path, MAX_FILE_BYTES)
        for number, line in enumerate(read_whole(open_bytes(path), warner(path)).split("\n"), 1):
            if line.strip() and not line.startswith("#"):
                name, *aliases = re.split(r"[|\t]", line.strip())
                yield Line({"name": name, "aliases": aliases}, f"{path}:{number}")


def _keyed(name: str, rest: Any) -> list[Any]:
    """An entry of {"warfarin": ["Coumadin"]}, of {"warfarin": {"type": "drug"}}, or of {"terms": [{...}]}."""
    if isinstance(rest, list) and any(isinstance(item, dict) for item in rest):
        return rest
    return [{"name": name, **(rest if isinstance(rest, dict) else {"aliases": rest})}]


def _term(value: Any, where: str) -> Term:
    fields = value if isinstance(value, dict) else {"name": value}
    name, aliases, kind = (take(fields, None, usual) for usual in (_NAMES, _ALIASES, _TYPES))
    if not isinstance(name, str) or not name_key(name):
        raise InputError(
            f'{where} has no "name". That field, or a column with that header, is needed; aliases and type may follow.'
        )
    aliases = _SEPARATOR.split(aliases) if isinstance(aliases, str) else aliases or []
    if not isinstance(aliases, list) or not all(isinstance(part, str) for part in [*aliases, kind or ""]):
        raise InputError(f"{where}: its type must be a string, and its aliases a list of strings.")
    forms = tuple(" ".join(alias.split()) for alias in aliases if name_key(alias))
    return Term(" ".join(name.split()), (kind or "").strip() or UNTYPED, forms)
