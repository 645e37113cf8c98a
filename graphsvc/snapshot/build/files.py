"""Snapshots on disk: a file for the base, and one for what has changed since. Either may be deleted at any time."""

import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.build.overlay import overlaid
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.segment import Delta
from graphsvc_core.files.arrays import load_arrays, save_arrays
from graphsvc_core.files.private import private_folder
from graphsvc_core.lazy import lazy

# Raise it with any change to the arrays or to how they are derived. Other versions are rebuilt, never migrated.
SNAPSHOT_VERSION = 15
_PREFIX = f"snapshot-v{SNAPSHOT_VERSION}-"
_ON = "-on-"
_ABANDONED_SECONDS = 3600  # a draft this old has lost its writer

_T = TypeVar("_T")

log = logging.getLogger("graphsvc")


class Saved(NamedTuple):
    """The revision that a file brings a snapshot to, and that of its base. They are one for the base itself."""

    revision: str
    base: str

    @property
    def name(self) -> str:
        return self.base if self.revision == self.base else f"{self.revision}{_ON}{self.base}"


@dataclass(frozen=True)
class Layers:
    """One revision's snapshot, as its parts."""

    folder: Path
    saved: Saved
    base: Snapshot
    delta: Delta | None = None

    @lazy
    def snapshot(self) -> Snapshot:
        """The base with the delta laid over it."""
        if self.delta is None or not self.delta.size:
            return self.base
        # Laying it over uses the base up, so that gets a mapping of its own.
        base = _read(Snapshot, self.folder / f"{_PREFIX}{self.saved.base}", again=True) or self.base
        return overlaid(base, self.delta)

    @property
    def path(self) -> Path:
        """The file of its newest part."""
        return self.folder / f"{_PREFIX}{self.saved.name}"

    @property
    def wants_merging(self) -> bool:
        return self.delta is not None and self.delta.size >= scale.DELTA_PASSAGES


def listed(folder: Path) -> list[Saved]:
    """Return the saved snapshots whose base is there, the bases first.

    There is seldom more than one base and one delta.
    """
    names = [path.name.removeprefix(_PREFIX) for path in folder.glob(f"{_PREFIX}*")]
    found = (Saved(name.partition(_ON)[0], name.rpartition(_ON)[2]) for name in sorted(names, key=len))
    return [saved for saved in found if saved.base in names]


def load(folder: Path, saved: Saved, held: Layers | None = None) -> Layers | None:
    """Map a saved snapshot into memory; or return `None` if a part is missing or damaged. A `held` base is reused."""
    base = held.base if held and held.saved.base == saved.base else _read(Snapshot, folder / f"{_PREFIX}{saved.base}")
    if base is None or saved.revision == saved.base:
        return Layers(folder, saved, base) if base else None
    delta = _read(Delta, folder / f"{_PREFIX}{saved.name}")
    return Layers(folder, saved, base, delta) if delta else None


@contextmanager
def building(folder: Path) -> Iterator[None]:
    """Let one process build at a time, so that the others load its work. Where no lock can be had, each builds."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            private_folder(folder)
            stack.enter_context(FileLock(folder / "building.lock", mode=0o600))
        yield


def save(layers: Layers, outdated: Iterable[Saved]) -> None:
    """Write the newest part of a snapshot atomically, and remove `outdated`.

    A process that has a file mapped keeps it.
    """
    folder = layers.folder
    part = layers.delta or layers.base
    # A base leaves room after each array for the rows of a delta, as a share of its own size.
    room = 0 if layers.delta else layers.base.limits.delta_passages / max(layers.base.passage_count, 1)
    try:
        private_folder(folder)
        save_arrays(layers.path, dict(_arrays(part, "")), room)
    except OSError as error:
        cause = error.strerror or error
        log.warning("The search snapshot cannot be saved in %s (%s); each start rebuilds it.", folder, cause)
    with suppress(OSError):
        for old in outdated:
            if old.name not in (layers.saved.name, layers.saved.base) and not (layers.delta and old.name == old.base):
                with suppress(PermissionError):  # Windows keeps a file that is mapped. A later snapshot removes it
                    (folder / f"{_PREFIX}{old.name}").unlink(missing_ok=True)
        abandoned = [path for path in folder.glob("draft-*") if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS]
        found = list(folder.glob("snapshot-*"))
        usable = {f"{_PREFIX}{saved.name}" for saved in listed(folder)}
        for path in [*abandoned, *(path for path in found if path.name not in usable)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _read(kind: type[_T], path: Path, *, again: bool = False) -> _T | None:
    arrays = load_arrays(path, again=again)
    part: _T | None = _assemble(kind, arrays, "") if arrays else None
    return part


def _arrays(value: Any, name: str) -> Iterator[tuple[str, Array]]:
    """Yield every array in some nested dataclasses, with the dotted path to it."""
    if is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name), f"{name}.{field.name}")
    else:
        yield name, value


def _assemble(kind: Any, arrays: dict[str, Array], name: str) -> Any:
    """Put together again the dataclass that `_arrays` took apart."""
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return arrays[name]
    return kind(**{field: _assemble(hint, arrays, f"{name}.{field}") for field, hint in get_type_hints(kind).items()})
