"""Snapshots on disk: a file of arrays per revision. Any of it may be deleted at any time."""

import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_type_hints

from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.files.arrays import load_arrays, save_arrays
from graphsvc_core.files.private import private_folder

# Raise it with any change to the arrays or to how they are derived. Other versions are rebuilt, never migrated.
SNAPSHOT_VERSION = 7
_PREFIX = f"snapshot-v{SNAPSHOT_VERSION}-"
_ABANDONED_SECONDS = 3600  # a draft this old has lost its writer

log = logging.getLogger("graphsvc")


def saved_revisions(folder: Path) -> list[str]:
    return [path.name.removeprefix(_PREFIX) for path in folder.glob(f"{_PREFIX}*")]


def load(folder: Path, revision: str) -> Snapshot | None:
    """The snapshot, mapped into memory; `None` if it is missing or damaged."""
    arrays = load_arrays(folder / f"{_PREFIX}{revision}")
    snapshot: Snapshot | None = _assemble(Snapshot, arrays, "snapshot") if arrays else None
    return snapshot


@contextmanager
def building(folder: Path) -> Iterator[None]:
    """One process at a time, so that the others load its work. Where no lock can be had, each builds its own."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            private_folder(folder)
            stack.enter_context(FileLock(folder / "building.lock", mode=0o600))
        yield


def save(folder: Path, revision: str, snapshot: Snapshot, outdated: Iterable[str]) -> None:
    """Write the snapshot atomically, and remove those of `outdated`. A process that has one mapped keeps it."""
    try:
        private_folder(folder)
        save_arrays(folder / f"{_PREFIX}{revision}", dict(_arrays(snapshot, "snapshot")))
    except OSError as error:
        cause = error.strerror or error
        log.warning("The search snapshot cannot be saved in %s (%s); each start rebuilds it.", folder, cause)
    with suppress(OSError):
        abandoned = [path for path in folder.glob("draft-*") if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS]
        other_versions = [path for path in folder.glob("snapshot-*") if not path.name.startswith(_PREFIX)]
        for old in [*abandoned, *other_versions, *(folder / f"{_PREFIX}{old}" for old in outdated if old != revision)]:
            shutil.rmtree(old) if old.is_dir() else old.unlink(missing_ok=True)


def _arrays(value: Any, name: str) -> Iterator[tuple[str, Array]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name), f"{name}.{field.name}")
    else:
        yield name, value


def _assemble(kind: Any, arrays: dict[str, Array], name: str) -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return arrays[name]
    return kind(**{field: _assemble(hint, arrays, f"{name}.{field}") for field, hint in get_type_hints(kind).items()})
