"""Records, from Python or from JSON, to documents."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from graphsvc_core.errors import InputError, UsageError
from graphsvc_core.records import Document, Failure
from graphsvc_core.text.keys import digest
from graphsvc_core.text.tokens import storable

MAX_NESTING = 64  # levels of metadata

NO_TEXT = "no_text"  # the code of a record that has none

# The usual names, in order of preference.
ID_FIELDS = ("_id", "id", "doc_id", "docid", "document_id")
TITLE_FIELDS = ("title", "headline", "subject", "name")
TEXT_FIELDS = ("text", "content", "contents", "body", "page_content", "full_text", "passage", "abstract", "description")
_SEPARATORS = re.compile(r"[\s-]+")


class _NoTextError(InputError):
    code = NO_TEXT


class Item(NamedTuple):
    """A document or the reason that there is none, where it came from, and its share of the input's size."""

    read: Document | Failure
    place: str
    size: float = 1


class Input(NamedTuple):
    items: Iterable[Item]
    size: float | None


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """`metadata` are the labels for every document."""

    source: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    id_field: str | None = None
    title_field: str | None = None
    text_field: str | None = None
    id_prefix: str = ""
    summaries: bool = False
    ocr: bool = False


def read_records(records: Iterable[Mapping[str, Any] | str], options: ReadOptions) -> Input:
    if not isinstance(records, Iterable):
        raise UsageError(f"Documents are records or strings, not a {type(records).__name__}.")

    def items() -> Iterator[Item]:
        for number, record in enumerate(records, 1):
            place = f"record {number}"
            fields = {"text": record} if isinstance(record, str) else record
            yield Item(to_document(fields, place, options.source or "", options), place)

    return Input(items(), len(records) if isinstance(records, Sized) else None)


def to_document(
    record: object, place: str, source: str, options: ReadOptions, fallback_id: str = ""
) -> Document | Failure:
    """A record with no id gets `fallback_id`, or else a hash of its content."""
    try:
        return _to_document(record, source, options, fallback_id)
    except InputError as error:
        return Failure(place, error.code, f"{place}: {error}")


def plain(value: object, depth: int = 0) -> Any:
    """`value` as what JSON can hold."""
    if depth > MAX_NESTING:
        raise InputError(f"its metadata is nested more than {MAX_NESTING} levels deep.")
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None  # data frames write NaN for a missing value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Mapping):
        return dict(
            sorted(((storable(str(key)), plain(item, depth + 1)) for key, item in value.items()), key=lambda p: p[0])
        )
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        return plain(value.tolist(), depth + 1)
    raise InputError(f"it holds a {type(value).__name__}, which JSON cannot represent. Convert it to a string.")


def as_id(value: object) -> str:
    """Ids are strings, and 7, 7.0 and "7" are the same one."""
    if isinstance(value, dict) and value.keys() == {"$oid"}:  # as MongoDB exports one
        value = value["$oid"]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"its id is {json.dumps(value)[:40]}, not a string or a number.")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def as_ids(given: Iterable[object] | str) -> list[str]:
    """Each once."""
    return list(dict.fromkeys(storable(as_id(id)) for id in ([given] if isinstance(given, str | int) else given)))


def take(fields: dict[str, Any], named: str | None, usual: tuple[str, ...] = ()) -> Any:
    """Remove and return the field `named`, else the first of `usual` that has a value. Case does not matter."""
    keys = {key: folded(key) for key in fields}
    empty = None
    for wanted in (named,) if named else usual:
        matches = [key for key, plainly in keys.items() if plainly == folded(wanted)]
        for key in sorted(matches, key=lambda key: key != wanted):
            if (value := fields.pop(key)) == "":
                empty = value
            elif value is not None:
                return value
    return empty


def field_named(names: Iterable[str], named: str | None, usual: tuple[str, ...]) -> str:
    """The field that `take` would choose; empty if there is none."""
    return str(take({name: name for name in names}, named, usual) or "")


def _to_document(record: object, source: str, options: ReadOptions, fallback_id: str) -> Document:
    if not isinstance(record, Mapping):
        raise InputError(f"expected an object with a text field, found a {type(record).__name__}.")
    fields = plain(record)
    present = ", ".join([name if value is not None else f"{name} (null)" for name, value in fields.items()][:12])
    id = take(fields, options.id_field, ID_FIELDS)
    title = take(fields, options.title_field, TITLE_FIELDS)
    text = take(fields, options.text_field, TEXT_FIELDS)
    if text is None:
        raise _NoTextError(
            f"it has no {options.text_field or 'text'!r} (its fields: {present or 'none'}). Set --text-field."
        )
    if id is None and options.id_field:
        raise InputError(f"it has no {options.id_field!r} (its fields: {present or 'none'}). Check --id-field.")
    title = _as_text(title, "title").strip()
    text = _as_text(text, "text")
    nested = (
        fields.pop("metadata") if isinstance(fields.get("metadata"), dict | None) and "metadata" in fields else None
    )
    metadata = plain({**fields, **(nested or {})})
    id = storable(fallback_id) or digest(title, text, metadata) if id in (None, "") else as_id(id)
    document = Document(storable(options.id_prefix) + id, title, text, storable(source), metadata)
    return document.labelled(plain(options.metadata))


def _as_text(value: object, what: str) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    if isinstance(value, dict | list):
        raise InputError(f"its {what} is not a string. Name another field with --{what}-field.")
    return "" if value is None else str(value)


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    return _SEPARATORS.sub("_", name.strip().casefold())
