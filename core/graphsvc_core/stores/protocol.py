"""What a store is: one collection's documents and graph, written in batches by one job at a time."""

import json
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from graphsvc_core.errors import StoreVersionError
from graphsvc_core.metadata import Metadata
from graphsvc_core.models.llm.reply_cache import ReplyScope
from graphsvc_core.records import CollectionSettings, Document, Entity, Extraction, IndexedDocument, Synonym

# The version of what a store holds, name keys and ids included.
FORMAT_VERSION = 4
# Format 1 knew only a file's source. Migration gives such a document this origin, followed by the source's name.
UNPLACED = "source:"
# Revisions that the change log keeps. A reader that is further behind starts again.
LOG_LENGTH = 1000


@dataclass(frozen=True, slots=True)
class Head:
    """A collection's present state. `revision` is a random token, so a restored backup never passes for it."""

    revision: str
    settings: CollectionSettings


@dataclass(frozen=True, slots=True)
class Counts:
    documents: int
    passages: int
    entities: int
    facts: int
    synonyms: int
    failed: int


class Stamp(NamedTuple):
    """Enough of a stored document to tell whether it is up to date."""

    fingerprint: str
    origin: str
    file: str


@dataclass(frozen=True, slots=True)
class Changes:
    """Ids of what was written or removed. An entity is also listed when its synonyms were found anew.

    `removed` are the documents that were deleted, even if one of that id is there again.
    """

    documents: frozenset[str]
    entities: frozenset[str]
    removed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, entries: Iterable[Sequence[str]]) -> "Changes":
        """From entries of the log, each with a JSON list for every field."""
        lists = [[json.loads(ids) for ids in entry] for entry in entries]
        return cls(*(frozenset(id for entry in lists for id in entry[at]) for at in range(3)))


@dataclass(frozen=True, slots=True)
class Batch:
    """One transaction, worked out in full beforehand so that a store only has to apply it.

    `documents` and `entities` replace any with the same id. A removed entity takes its synonyms with it. A
    `settled` entity stops being pending and loses its synonyms, before `synonyms` are added. `refiled` gives
    stored documents another origin and file, and `overlays` another overlay. A `quiet` batch holds nothing that a
    search uses, and keeps the revision.
    """

    documents: Sequence[IndexedDocument] = ()
    removed_documents: Sequence[str] = ()
    refiled: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    overlays: Mapping[str, Metadata] = field(default_factory=dict)
    entities: Sequence[Entity] = ()
    removed_entities: Sequence[str] = ()
    settled: Sequence[str] = ()
    synonyms: Sequence[Synonym] = ()
    artifacts: Mapping[str, bytes] = field(default_factory=dict)
    settings: CollectionSettings | None = None
    quiet: bool = False
    revision: str = field(default_factory=lambda: secrets.token_hex(12))

    @property
    def document_ids(self) -> list[str]:
        return [*self.removed_documents, *(indexed.document.id for indexed in self.documents)]

    @property
    def log_entry(self) -> tuple[str, str, str]:
        """What `Changes.of` reads."""
        entities = [*self.removed_entities, *self.settled, *(entity.id for entity in self.entities)]
        documents = [*self.document_ids, *self.overlays]
        return json.dumps(documents), json.dumps(entities), json.dumps(list(self.removed_documents))


class Store(Protocol):
    """Reading never creates anything. Iterators run in no promised order, unless they say so."""

    collection: str
    location: str  # for messages: never holds a password
    folder: Path  # the local one that holds all of this store's files
    cache_dir: Path  # a folder in it for this collection's snapshots
    replies: ReplyScope
    poll_seconds: float  # how long a searcher may go without asking for the head
    empties_atomically: bool  # whether the former contents survive a failure inside `emptied`

    def head(self) -> Head | None:
        """`None` until the collection's first commit. A collection of an earlier format is migrated first."""

    def identity(self) -> str | None:
        """Equal for two addresses of the very same collection. `None` if it was never created."""

    def changes_since(self, revision: str) -> Changes | None:
        """What later commits touched; `None` if `revision` is not in the log, and the reader must start again."""

    def one_revision(self) -> AbstractContextManager[None]:
        """Reads inside see one revision, or leaving raises `StoreBusyError`."""

    def counts(self) -> Counts: ...

    def failures(self, limit: int) -> list[tuple[str, str, str]]:
        """The document, the id and the cause of the passages whose extraction failed, by passage id."""

    def stamps(self, ids: Collection[str]) -> dict[str, Stamp]:
        """Of each of these documents that exists."""

    def stamps_from(self, origin: str, prefix: str = "") -> dict[str, Stamp]:
        """Of each document of an origin whose file's path begins with `prefix`."""

    def listing(self, after: str, limit: int) -> list[Document]:
        """The first documents whose ids sort after `after`, with only the head of their text."""

    def described(self, ids: Collection[str]) -> list[Document]:
        """Those of these documents that exist, with only the head of their text."""

    def overlaid(self) -> set[str]:
        """The ids of the documents that have an overlay."""

    def documents(self, ids: Collection[str] | None = None) -> Iterator[IndexedDocument]:
        """Whole documents, sorted by id."""

    def mentioning(self, entities: Collection[str]) -> set[str]:
        """The ids of the documents that mention one of these entities."""

    def model_work(self, contents: Collection[str]) -> dict[str, tuple[bytes, bytes | Extraction]]:
        """For each of these content keys that a sound passage has: its vector, and its findings or else its graph."""

    def entities(self, ids: Collection[str] | None = None) -> Iterator[Entity]: ...

    def has_pending(self) -> bool:
        """Whether any entity waits for the synonym pass."""

    def spellings(self, entities: Collection[str], without: Collection[str]) -> dict[str, set[str]]:
        """How each entity is spelt outside the documents `without`. One that is not mentioned there is absent."""

    def aliases(self, entities: Collection[str]) -> set[tuple[str, str]]:
        """The ids of each alias fact and each stated alias that has one of these. A stated one may be no entity."""

    def synonyms(self, entities: Collection[str] | None = None) -> Iterator[Synonym]:
        """Each synonym edge that touches one of these entities, once."""

    def artifacts(self) -> dict[str, bytes]:
        """Named data that belongs to the collection besides its graph."""

    def collections(self) -> list[str]:
        """The names of all collections at this location, sorted."""

    def create(self) -> None:
        """Prepare the store for this collection's first lease. Harmless when repeated."""

    def format(self) -> int:
        """The version of what is stored, which an unfinished migration has not raised."""

    def migrate(self, version: int, owner: str) -> None:
        """From the format before `version` to that one. Stopped anywhere, it can be run again."""

    def clear_damage(self) -> None:
        """Before a restore: move away whatever is too damaged to be written over."""

    def damaged_files(self) -> list[Path]:
        """Those that `clear_damage` has moved away."""

    def is_being_written(self) -> bool:
        """Whether a job holds the lease."""

    def claim(self, owner: str, seconds: float) -> float | None:
        """Take the write lease and return `None`; or, if another holds it, return when that expires."""

    def renew(self, owner: str, seconds: float) -> None:
        """Extend the lease if it is still `owner`'s. One that was lost stays lost: its holder's view is stale."""

    def release(self, owner: str) -> None: ...

    def commit(self, batch: Batch, owner: str) -> None:
        """Apply all of `batch` or none, and renew the lease. Raises `StoreBusyError` unless that is `owner`'s."""

    def emptied(self, owner: str) -> AbstractContextManager[None]:
        """Remove everything, for the commits inside to replace.

        Until they are done, readers see the former contents or get `UnfinishedCopyError`; also if they never are.
        """

    def compact(self, owner: str) -> None:
        """Cut the log down to the present revision, and erase what was deleted from any local file."""

    def drop(self, owner: str) -> None:
        """Remove the collection altogether."""

    def close(self) -> None: ...


def require_known_format(version: int, location: str, newest: int = FORMAT_VERSION) -> None:
    if version > newest:
        raise StoreVersionError(
            f"The store at {location} has format {version}, and this graphsvc reads up to {newest}. "
            "Upgrade graphsvc; the store was not changed."
        )
