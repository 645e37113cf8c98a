"""The key that `serve` makes when none is set, and how its owner's `Client` finds it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from graphsvc_core.files.private import private_folder, replacing
from graphsvc_core.loopback import is_loopback
from graphsvc_core.text.keys import digest


def store_key(location: str) -> tuple[str, Path]:
    """A store's key and its file. It is kept, so that links and scripts outlast a restart."""
    private_folder(folder := _folder())
    path = folder / f"key-{digest(location)}"
    with FileLock(folder / "keys.lock", mode=0o600):
        if not (path.exists() and path.read_text("ascii").strip()):
            _write(path, secrets.token_urlsafe(32))
        return path.read_text("ascii").strip(), path


@contextmanager
def published(address: str, port: int, key: str) -> Iterator[None]:
    """The lock ends with the server, so no client sends the key to whoever takes the port next."""
    record = _record(address, port)
    with FileLock(record.with_suffix(".lock"), mode=0o600):
        _write(record, key)
        try:
            yield
        finally:
            record.unlink(missing_ok=True)


def running_here(host: str, port: int) -> tuple[str, str] | None:
    """The address and the key of this user's server at `host`, if one is running."""
    named = host.endswith("localhost")
    for address in (["127.0.0.1", "::1"] if named else [host]) if is_loopback(host) else []:
        record = _record(address, port)
        with suppress(OSError):
            key = record.read_text("ascii")
            try:
                with FileLock(record.with_suffix(".lock"), timeout=0, mode=0o600):
                    pass
            except Timeout:
                return address, key
    return None


def _record(address: str, port: int) -> Path:
    return _folder() / f"server-{digest(address, port)}"


def _write(path: Path, key: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(key.encode())
    path.chmod(0o600)


def _folder() -> Path:
    return user_state_path("graphsvc") / "keys"
