"""The folders that a collection was indexed from, and the options that each was read with."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePosixPath

from graphsvc_core.errors import UsageError
from graphsvc_core.stores.protocol import Store, require_known_format
from graphsvc_ingest.readers.folders import Folder
from graphsvc_ingest.readers.records import ReadOptions, plain

ORIGINS_ARTIFACT = "origins"
_VERSION = 1
_REMEMBERED = ("id_field", "title_field", "text_field", "id_prefix", "summaries", "ocr")


@dataclass(eq=False)
class Origin:
    """One folder's documents. Uploads that name a source, and no folder, have one too.

    `named`: the user chose the source's name. `scopes` has the options of each file and folder that was indexed, by
    its path within this one. `unreadable` has a document and the cause for each file of which an older version is
    served. While `renumbered`, records may still be stored under their former ids as well.

    `newest` is the latest time of change among its files, and `inodes` are those of its scopes: both tell what was
    renamed. `with_twins` are the files with a record that is stored as another file's.
    """

    key: str
    source: str
    folder: Folder | None
    named: bool = False
    scopes: dict[str, ReadOptions] = field(default_factory=dict)
    unreadable: dict[str, tuple[str, str]] = field(default_factory=dict)
    renumbered: bool = False
    newest: int = 0
    inodes: dict[str, int] = field(default_factory=dict)
    with_twins: list[str] = field(default_factory=list)

    def covers(self, name: str) -> bool:
        return any(place in self.scopes for place in places(name))

    def options(self, name: str) -> ReadOptions:
        return next((self.scopes[place] for place in places(name) if place in self.scopes), ReadOptions())


@dataclass(frozen=True, slots=True)
class Edit:
    """What a run says about options: those that it gives, and the names of those to forget."""

    given: ReadOptions = field(default_factory=ReadOptions)
    unset: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        known = [*(name.replace("_", "-") for name in _REMEMBERED), "vocabulary", "metadata"]
        for name in sorted(self.unset):
            if name.replace("_", "-") not in known and not name.startswith("metadata."):
                raise UsageError(f"--unset takes {', '.join(known)} or metadata.KEY, not {name!r}.")

    def applied(self, options: ReadOptions) -> ReadOptions:
        unset = {name.replace("-", "_") for name in self.unset}
        values = {
            name: getattr(self.given, name) or getattr(ReadOptions() if name in unset else options, name)
            for name in _REMEMBERED
        }
        kept = {k: v for k, v in options.metadata.items() if self.unset.isdisjoint(("metadata", f"metadata.{k}"))}
        return replace(options, metadata=plain({**kept, **self.given.metadata}), **values)


def places(name: str) -> list[str]:
    """A path within a folder, and each folder that holds it. The outermost is empty."""
    return [name, *map(str, PurePosixPath(name).parents[:-1]), ""]


def load_origins(store: Store) -> list[Origin]:
    if (data := store.artifacts().get(ORIGINS_ARTIFACT)) is None:
        return []
    stored = json.loads(data)
    require_known_format(stored["version"], store.location, _VERSION)
    origins = [Origin(**row) for row in stored["origins"]]
    for origin, row in zip(origins, stored["origins"], strict=True):
        origin.folder = row["folder"] and Folder(*row["folder"])
        origin.scopes = {name: ReadOptions(**options) for name, options in row["scopes"].items()}
    return origins


def dump_origins(origins: Iterable[Origin]) -> bytes:
    return json.dumps({"version": _VERSION, "origins": list(map(asdict, origins))}, sort_keys=True).encode()


def outdated_documents(store: Store) -> Iterator[tuple[str, str]]:
    """A document and the cause, for each file whose latest version could not be read."""
    for origin in load_origins(store):
        stamps = store.stamps([id for id, _ in origin.unreadable.values()]) if origin.unreadable else {}
        for file, (id, cause) in sorted(origin.unreadable.items()):
            if id in stamps and (stamps[id].origin, stamps[id].file) == (origin.key, file):
                yield id, cause
