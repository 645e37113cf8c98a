"""The folders that a collection was indexed from, and the options and labels that each was read with."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from graphsvc_core.metadata import Metadata, folded, followed_by
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store, require_known_format
from graphsvc_core.text.keys import digest
from graphsvc_ingest.plan.origins.labels import Labels, joined, labels_at, labels_from, places
from graphsvc_ingest.readers.folders import Folder
from graphsvc_ingest.readers.records import ReadOptions

_ARTIFACT = "origins"
_VERSION = 2


class Departure(NamedTuple):
    """The file that a deleted text was in; and its overlay, if it had one, with the metadata that this lay over."""

    file: str
    overlay: Metadata
    metadata: Metadata


@dataclass(eq=False)
class Origin:
    """One folder's documents. Uploads that name a source, and no folder, have one too. Paths are within the folder."""

    key: str
    source: str
    folder: Folder | None
    named: bool = False  # the user chose the source's name
    scopes: dict[str, ReadOptions] = field(default_factory=dict)  # how each path that was indexed is read
    labels: Labels = field(default_factory=dict)
    unreadable: dict[str, tuple[str, str]] = field(default_factory=dict)  # by file: an outdated document, and why
    renumbered: bool = False  # records may still be stored under their former ids as well
    with_twins: list[str] = field(default_factory=list)  # files with a record that is stored as another file's
    vanished: list[str] = field(default_factory=list)  # ids of documents that a run missed, and kept
    # By the handle of a document in doubt: its file, and the overlay that `update` has answered with, if any.
    questions: dict[str, tuple[str, Metadata | None]] = field(default_factory=dict)
    # By a file in doubt: the ids of the stored documents that it may hold, which no other run may delete meanwhile.
    reserved: dict[str, list[str]] = field(default_factory=dict)
    departed: dict[str, list[Departure]] = field(default_factory=dict)  # by the hash of a labelled text

    def covers(self, name: str) -> bool:
        """Whether this path, or a folder that holds it, was ever indexed."""
        return any(place in self.scopes for place in places(name))

    def reading(self, name: str) -> ReadOptions:
        """Return the options of a path, without its labels."""
        return next((self.scopes[place] for place in places(name) if place in self.scopes), ReadOptions())

    def options(self, name: str) -> ReadOptions:
        return replace(self.reading(name), source=self.source, metadata=labels_at(self.labels, name))

    def adopt(self, options: Mapping[str, ReadOptions]) -> None:
        """Take over options that each hold all the labels of their path, as earlier formats have them."""
        self.scopes |= {path: replace(each, source=None, metadata={}) for path, each in options.items()}
        others = {path: given for path, given in self.labels.items() if path not in options}
        self.labels = others | labels_from({path: each.metadata for path, each in options.items()})


@dataclass
class Registry:
    """A collection's origins.

    `unsettled` has hashes of the paths that had a label which is no longer known. Nothing under them is indexed until
    it is given again, or else it would get the label of an outer path.
    """

    origins: list[Origin] = field(default_factory=list)
    unsettled: set[str] = field(default_factory=set)

    def unsettle(self, origin: Origin, path: str) -> None:
        self.unsettled |= _hashes(origin, path)

    def settle(self, origin: Origin, path: str) -> None:
        self.unsettled -= _hashes(origin, path)

    def unsettled_path(self, origin: Origin, name: str) -> str | None:
        """Return the innermost unsettled path that holds this file, if there is one."""
        paths = places(name) if self.unsettled else ()
        return next((path for path in paths if self.unsettled & _hashes(origin, path)), None)


def load_registry(store: Store) -> Registry:
    registry = Registry()
    if (data := store.artifacts().get(_ARTIFACT)) is None:
        return registry
    stored = json.loads(data)
    require_known_format(stored["version"], store.location, _VERSION)
    registry.unsettled.update(stored.get("unsettled", ()))
    for row in stored["origins"]:
        row["folder"] = row["folder"] and Folder(*row["folder"])
        row["scopes"] = {path: ReadOptions(**options) for path, options in row["scopes"].items()}
        departed = row.get("departed", {})
        row["departed"] = {text: [Departure(*fields) for fields in rows] for text, rows in departed.items()}
        registry.origins.append(_from_version_1(row, registry) if stored["version"] == 1 else Origin(**row))
    return registry


def save_registry(store: Store, commit: Commit, registry: Registry) -> None:
    rows = list(map(asdict, registry.origins))
    stored = {"version": _VERSION, "origins": rows, "unsettled": sorted(registry.unsettled)}
    data = json.dumps(stored, sort_keys=True).encode()
    if data != store.artifacts().get(_ARTIFACT):
        commit(Batch(artifacts={_ARTIFACT: data}, quiet=True))


def answer_questions(store: Store, commit: Commit, handles: Collection[str], changes: Metadata) -> set[str]:
    """Keep metadata for documents in doubt, until they are indexed. Returns the handles that were asked about."""
    registry = load_registry(store) if handles else Registry()
    answered = set()
    for origin in registry.origins:
        for handle in origin.questions.keys() & set(handles):
            file, answer = origin.questions[handle]
            origin.questions[handle] = file, followed_by(answer or {}, changes)
            answered.add(handle)
    if answered:
        save_registry(store, commit, registry)
    return answered


def outdated_documents(store: Store) -> Iterator[tuple[str, str]]:
    """Yield a document and the cause for each file whose latest version is not indexed."""
    for origin in load_registry(store).origins:
        stamps = store.stamps([id for id, _ in origin.unreadable.values()]) if origin.unreadable else {}
        for file, (id, cause) in sorted(origin.unreadable.items()):
            if id in stamps and (stamps[id].origin, stamps[id].file) == (origin.key, file):
                yield id, cause


def _hashes(origin: Origin, path: str) -> set[str]:
    """Return two hashes of a path: one outlasts a move of the folder, and one its being taken into another."""
    hashes = {digest(origin.key, path)}
    if origin.folder:
        hashes.add(digest(origin.folder.host, joined(origin.folder.path, path)))
    return hashes


def _from_version_1(row: dict[str, Any], registry: Registry) -> Origin:
    """Version 1 kept labels among the options. It could have both `Team` and `team`, and no note of the later one."""
    del row["newest"], row["inodes"]
    scopes = row.pop("scopes")
    origin = Origin(**row)
    origin.adopt(scopes)
    for path, options in scopes.items():
        keys = list(map(folded, options.metadata))
        if clashing := {key for key in keys if keys.count(key) > 1}:
            clear = {key: value for key, value in origin.labels.get(path, {}).items() if folded(key) not in clashing}
            origin.labels[path] = clear | dict.fromkeys(clashing)
            registry.unsettle(origin, path)
    return origin
