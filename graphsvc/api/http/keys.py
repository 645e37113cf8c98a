"""Who may do what."""

import hashlib
import hmac
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graphsvc_core.errors import AccessError, ForbiddenError, UsageError
from graphsvc_core.settings import Settings


@dataclass(frozen=True, slots=True)
class Access:
    """`collections` is `None` for all of them."""

    writes: bool
    collections: tuple[str, ...] | None = None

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
    def __init__(self, keys: list[tuple[str, Access]]) -> None:
        self._keys = [(_hash(key.encode()), access) for key, access in keys]

    def __bool__(self) -> bool:
        return bool(self._keys)

    def access(self, authorization: bytes) -> Access:
        """Hashes are compared, and all of them, so the time tells neither a key's length nor its place."""
        if not self._keys:
            return Access(writes=True)
        scheme, _, key = authorization.partition(b" ")
        given = _hash(key.strip())
        matches = [access for known, access in self._keys if hmac.compare_digest(known, given)]
        if not matches or scheme.lower() != b"bearer":
            raise AccessError("The key is missing or wrong. Send it as `Authorization: Bearer KEY`.")
        return matches[0]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt "collections" must not open them all

    key: Annotated[str, Field(pattern=r"^[!-~]+$")]
    role: Literal["read", "write"]
    collections: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    name: str = ""


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    keys: Annotated[list[_Entry], Field(min_length=1)]


def load_keys(settings: Settings) -> Keys:
    given = ((settings.api_key, True), (settings.read_key, False))
    keys = [(key.get_secret_value(), Access(writes)) for key, writes in given if key]
    if settings.keys_file:
        entries = _read(settings.keys_file.expanduser())
        keys += [(entry.key, Access(entry.role == "write", entry.collections)) for entry in entries]
    if len({key for key, _ in keys}) < len(keys):
        raise UsageError("One key is set twice. Give each role a key of its own.")
    return Keys(keys)


def _read(path: Path) -> list[_Entry]:
    """No message quotes the file, which holds secrets."""
    try:
        text = path.read_text("utf-8-sig")
        data = json.loads(text) if path.suffix == ".json" or text.lstrip().startswith("{") else tomllib.loads(text)
        return _File.model_validate({"keys": data} if isinstance(data, list) else data).keys
    except OSError as error:
        cause = str(error.strerror)
    except ValidationError as error:
        first = error.errors()[0]
        place = [str(part) for part in first["loc"] if isinstance(part, int) or part in {"keys", *_Entry.model_fields}]
        cause = f"{'.'.join(place) or 'its top level'}: {first['msg']}"
    except ValueError:
        cause = "it is neither TOML nor JSON"
    raise UsageError(
        f"GRAPHSVC_KEYS_FILE, {path}, cannot be used ({cause}). It holds a list `keys`, whose entries have a `key`, "
        "a `role` (read or write) and, optionally, `collections`."
    )


def _hash(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
