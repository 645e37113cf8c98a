"""Snapshots on disk: a folder of .npy files per revision. Any of it may be deleted at any time."""

import logging
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from graphsvc.search.arrays import Array
from graphsvc.search.snapshot.indexes import Snapshot
from graphsvc_core.private_files import private_folder, replacing

# Raise it with any change to the arrays or to how they are derived. Other versions are rebuilt, never migrated.
SNAPSHOT_VERSION = 3
_PREFIX = f"snapshot-v{SNAPSHOT_VERSION}-"
_ABANDONED_SECONDS = 3600  # a draft this old has lost its writer

log = logging.getLogger("graphsvc")


def saved_revisions(folder: Path) -> list[str]:
    return [path.name.removeprefix(_PREFIX) for path in folder.glob(f"{_PREFIX}*")]


def load(folder: Path, revision: str) -> Snapshot | None:
    """The snapshot, mapped into memory; `None` if it is missing or a file of it is cut short."""
    place = folder / f"{_PREFIX}{revision}"
    try:
        snapshot: Snapshot = _assemble(Snapshot, place, "snapshot")
    except (FileNotFoundError, ValueError, EOFError):
        shutil.rmtree(place, ignore_errors=True)
        return None
    except OSError:
        return None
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
    draft = None
    place = folder / f"{_PREFIX}{revision}"
    try:
        private_folder(folder)
        draft = Path(tempfile.mkdtemp(prefix="draft-", dir=folder))
        draft.chmod(folder.stat().st_mode)
        for name, array in _arrays(snapshot, "snapshot"):
            with replacing(draft / f"{name}.npy") as file:
                np.save(file, array, allow_pickle=False)
        draft.rename(place)
    except OSError as error:
        if not place.exists():  # else another process was first
            log.warning(
                "The search snapshot cannot be saved in %s (%s); each start rebuilds it.",
                folder,
                error.strerror or error,
            )
    finally:
        if draft:
            shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        abandoned = [path for path in folder.glob("draft-*") if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS]
        other_versions = [path for path in folder.glob("snapshot-*") if not path.name.startswith(_PREFIX)]
        for old in [*abandoned, *other_versions, *(folder / f"{_PREFIX}{old}" for old in outdated if old != revision)]:
            shutil.rmtree(old, ignore_errors=True)


def _arrays(value: Any, name: str) -> Iterator[tuple[str, Array]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name), f"{name}.{field.name}")
    else:
        yield name, value


def _assemble(kind: Any, place: Path, name: str) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            **{field: _assemble(hint, place, f"{name}.{field}") for field, hint in get_type_hints(kind).items()}
        )
    # A plain view of the mapping: indexing np.memmap itself is several times slower.
    return np.asarray(np.load(place / f"{name}.npy", mmap_mode="r", allow_pickle=False))
