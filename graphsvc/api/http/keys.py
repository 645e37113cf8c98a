"""Who may do what."""

import hashlib
import json
import logging
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from graphsvc.api.runtime.logs import event
from graphsvc.collection import ONLY_PART
from graphsvc.options.filters import Condition, conditions_of, scope_of
from graphsvc_core.errors import AccessError, ForbiddenError, UsageError
from graphsvc_core.settings import Settings


@dataclass(frozen=True, slots=True)
class Access:
    """`collections` is `None` for all of them. With a `scope`, only the documents that meet it exist."""

    writes: bool
    collections: tuple[str, ...] | None = None
    scope: tuple[Condition, ...] = ()

    def require_whole(self) -> None:
        if self.scope:
            raise ForbiddenError(ONLY_PART)

    def allows(self, collection: str) -> bool:
        return self.collections is None or collection in self.collections

    def collection(self, named: str | None, default: str) -> str:
        """The one that a request is for. The refusal is the same whether or not it exists."""
        if named is None:
            return default if self.collections is None or self.allows(default) else self.collections[0]
        if not self.allows(named):
            raise ForbiddenError("This key is not for that collection.")
        return named


class Keys:
    """The file is read at each request, so a change to it holds from the next one on."""

    def __init__(self, settings: Settings) -> None:
        given = ((settings.api_key, True), (settings.read_key, False))
        self._fixed = _hashed([(key.get_secret_value(), Access(writes)) for key, writes in given if key], {})
        self._file = settings.keys_file and settings.keys_file.expanduser()
        self._content = _content_of(self._file) if self._file else b""
        self._keys = self._loaded()

    def __bool__(self) -> bool:
        return bool(self._fixed or self._file)

    def access(self, authorization: bytes) -> Access:
        """A key is looked up by its hash, so the time tells nothing of it."""
        if not self:
            return Access(writes=True)
        self._follow_file()
        scheme, _, key = authorization.partition(b" ")
        if (access := self._keys.get(_hash(key.strip()))) is None or scheme.lower() != b"bearer":
            raise AccessError("The key is missing or wrong. Send it as `Authorization: Bearer KEY`.")
        return access

    def _follow_file(self) -> None:
        """While the file has a fault, none of its keys holds: the edit may have been meant to take one away."""
        if self._file and (content := _content_of(self._file)) != self._content:
            self._content = content
            self._keys = self._fixed
            try:
                self._keys = self._loaded()
                event("keys read again")
            except UsageError as error:
                event("keys of the file refused", logging.ERROR, message=str(error))

    def _loaded(self) -> dict[bytes, Access]:
        entries = _parsed(self._file, self._content) if self._file else []
        scopes = (scope_of(entry.filter) for entry in entries)
        return _hashed([(e.key, Access(e.role == "write", e.collections, next(scopes))) for e in entries], self._fixed)


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt "collections" must not open them all

    key: Annotated[str, Field(pattern=r"^[!-~]+$")]
    role: Literal["read", "write"]
    collections: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    filter: Annotated[dict[str, Any], Field(min_length=1)] | None = None
    name: str = ""

    @model_validator(mode="after")
    def _check_filter(self) -> Self:
        if self.filter and self.role == "write":
            raise ValueError("a key with a filter can only read")
        try:
            conditions_of(self.filter)
        except UsageError:
            raise ValueError("its filter takes values, lists of values, or gt, gte, lt, lte and ne") from None
        return self


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    keys: Annotated[list[_Entry], Field(min_length=1)]


def _hashed(keys: list[tuple[str, Access]], others: dict[bytes, Access]) -> dict[bytes, Access]:
    hashed = others | {_hash(key.encode()): access for key, access in keys}
    if len(hashed) < len(others) + len(keys):
        raise UsageError("One key is set twice. Give each role a key of its own.")
    return hashed


def _content_of(path: Path) -> bytes | str:
    """Its bytes, or why there are none."""
    try:
        return path.read_bytes()
    except OSError as error:
        return str(error.strerror)


def _parsed(path: Path, content: bytes | str) -> list[_Entry]:
    """No message quotes the file, which holds secrets."""
    cause = content
    try:
        if isinstance(content, bytes):
            text = content.decode("utf-8-sig")
            is_json = path.suffix == ".json" or text.lstrip().startswith("{")
            data = json.loads(text) if is_json else tomllib.loads(text)
            return _File.model_validate({"keys": data} if isinstance(data, list) else data).keys
    except ValidationError as error:
        first = error.errors()[0]
        place = [str(part) for part in first["loc"] if isinstance(part, int) or part in {"keys", *_Entry.model_fields}]
        cause = f"{'.'.join(place) or 'its top level'}: {first['msg'].removeprefix('Value error, ')}"
    except ValueError:
        cause = "it is neither TOML nor JSON"
    raise UsageError(
        f"GRAPHSVC_KEYS_FILE, {path}, cannot be used ({cause!s}). It holds a list `keys`, whose entries have a `key`, "
        "a `role` (read or write) and, optionally, `collections` and a `filter`."
    )


def _hash(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
