"""The Neo4j store. Its statements are in cypher/."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from graphsvc_core.errors import (
    StoreBusyError,
    StoreDamagedError,
    StoreReadOnlyError,
    StoreReplacedError,
    UnfinishedCopyError,
)
from graphsvc_core.models.llm.reply_cache import ReplyScope
from graphsvc_core.portions import portions
from graphsvc_core.records import (
    ALIAS_PREDICATE,
    HEAD_CHARACTERS,
    CollectionSettings,
    Document,
    Entity,
    Extraction,
    IndexedDocument,
    Synonym,
)
from graphsvc_core.settings import Neo4jSettings
from graphsvc_core.stores.lease import LEASE_SECONDS, is_held, lease_lost
from graphsvc_core.stores.migration import migrate_collection
from graphsvc_core.stores.neo4j.connection import USUAL_DATABASE, Connection, Transaction
from graphsvc_core.stores.neo4j.cypher import key_prefix
from graphsvc_core.stores.neo4j.derived import dating_documents, linking_documents, typing_entities, write_for_queries
from graphsvc_core.stores.neo4j.rows import batch_rows, document_key, read_documents, to_passage
from graphsvc_core.stores.protocol import (
    FORMAT_VERSION,
    LOG_LENGTH,
    UNPLACED,
    Batch,
    Changes,
    Counts,
    Head,
    Stamp,
    require_known_format,
)
from graphsvc_core.text.keys import digest

_DOCUMENT_PAGE = 500
_ENTITY_PAGE = 10_000
_QUERIED_FORMAT = 4  # the first with dates, values, vectors and names of facts for users' own queries


class Neo4jStore:
    """Implements `Store`. All writers of a collection lock its one node first, so they cannot deadlock."""

    poll_seconds = 0.5
    empties_atomically = False

    def __init__(self, address: str, collection: str, settings: Neo4jSettings, cache: Path) -> None:
        self.collection = collection
        constants = {"collection": collection, "prefix": key_prefix(collection), "head": HEAD_CHARACTERS}
        self._server = Connection(address, settings, constants)
        self.vector_index = f"graphsvc_vectors_{collection}"
        self._wants_vector_index = settings.vector_index
        self.location = self._server.address
        self.folder = cache
        self.cache_dir = cache / "neo4j" / digest(self.location, settings.database or USUAL_DATABASE, collection)
        self.replies = ReplyScope(cache, self.cache_dir.name)

    def head(self) -> Head | None:
        state = self._server.read(self._state)
        if _format_of(state) < FORMAT_VERSION:
            migrate_collection(self)
        if state.get("copying"):
            raise UnfinishedCopyError(
                f"A copy into, or a drop of, the collection {self.collection!r} at {self.location} has not finished. "
                "Wait for it or, if it was stopped, run it again."
            )
        try:
            return (
                Head(state["revision"], CollectionSettings(**json.loads(state["settings"])))
                if "revision" in state
                else None
            )
        except (KeyError, TypeError, ValueError) as error:
            raise StoreDamagedError(
                f"The settings of the collection {self.collection!r} at {self.location} cannot be read. "
                "Restore it with `graphsvc copy --replace`."
            ) from error

    def identity(self) -> str | None:
        return self._server.read(self._state).get("identity")

    def changes_since(self, revision: str) -> Changes | None:
        commits = self._server.read(self._state).get("commits", 0)
        rows = self._rows("changes_since", revision=revision, commits=commits, length=LOG_LENGTH)
        return Changes.of(row[1:] for row in rows[1:]) if rows and rows[0][0] == revision else None

    @contextmanager
    def one_revision(self) -> Iterator[None]:
        """Neo4j has no snapshot isolation, so this can only find out afterwards that a commit came between."""
        before = self._quiet_revision()
        try:
            yield
        except Exception:
            self._require_revision(before)  # a node that vanished under a read can fail it in many ways
            raise
        self._require_revision(before)

    def counts(self) -> Counts:
        return Counts(*self._rows("counts")[0])

    def failures(self, limit: int) -> list[tuple[str, str, str]]:
        return [tuple(row) for row in self._rows("failures", limit=limit)]

    def stamps(self, ids: Collection[str]) -> dict[str, Stamp]:
        return {id: Stamp(*rest) for id, *rest in self._by_page("stamps", [document_key(id) for id in ids])}

    def stamps_from(self, origin: str, prefix: str = "") -> dict[str, Stamp]:
        [(rows,)] = self._rows("stamps_from", origin=origin, start=prefix)
        return {id: Stamp(fingerprint, origin, file) for id, fingerprint, file in rows}

    def listing(self, after: str, limit: int) -> list[Document]:
        return [Document.described(*row) for row in self._rows("listing", after=after, limit=limit)]

    def described(self, ids: Collection[str]) -> list[Document]:
        return [Document.described(*row) for row in self._by_page("described", list(map(document_key, ids)))]

    def overlaid(self) -> set[str]:
        return set(self._rows("overlaid")[0][0])

    def documents(self, ids: Collection[str] | None = None) -> Iterator[IndexedDocument]:
        wanted = sorted(set(ids) if ids is not None else (id for (id,) in self._rows("document_ids")))
        for start in range(0, len(wanted), _DOCUMENT_PAGE):
            yield from self._server.read(partial(read_documents, ids=wanted[start : start + _DOCUMENT_PAGE]))

    def mentioning(self, entities: Collection[str]) -> set[str]:
        return {id for (id,) in self._each("mentioning", list(entities))}

    def model_work(self, contents: Collection[str]) -> dict[str, tuple[bytes, bytes | Extraction]]:
        ids = [id for (id,) in self._each("passages_with_content", list(contents))]
        passages = (to_passage(row, "") for row in self._each("passages", ids))
        return {passage.content: (passage.vector, passage.findings or passage.extraction) for passage in passages}

    def entities(self, ids: Collection[str] | None = None) -> Iterator[Entity]:
        for id, name, vector, pending in self._by_entity("entities", ids):
            yield Entity(id, name, bytes(vector), pending)

    def has_pending(self) -> bool:
        return bool(self._rows("any_pending"))

    def spellings(self, entities: Collection[str], without: Collection[str]) -> dict[str, set[str]]:
        return {id: set(names) for id, names in self._each("spellings", list(entities), without=list(without))}

    def aliases(self, entities: Collection[str]) -> set[tuple[str, str]]:
        facts = self._each("aliases", list(entities), predicate=ALIAS_PREDICATE)
        return {(first, second) for first, second in (*facts, *self._each("stated_aliases", list(entities)))}

    def synonyms(self, entities: Collection[str] | None = None) -> Iterator[Synonym]:
        return iter({Synonym(*row) for row in self._by_entity("synonyms", entities)})

    def artifacts(self) -> dict[str, bytes]:
        return {name: bytes(data) for name, data in self._rows("artifacts")}

    def collections(self) -> list[str]:
        return sorted(name for (name,) in self._rows("collections"))

    def create(self) -> None:
        migrate_collection(self)  # which also refuses a newer format, before anything is added to the schema
        self._create_schema()
        self._write("create", format=FORMAT_VERSION)

    def format(self) -> int:
        return _format_of(self._server.read(self._state))

    def migrate(self, version: int, owner: str) -> None:
        """It takes many transactions. `format` is raised in the first, so an earlier release keeps out from then on."""
        self._write_held(owner, "update", properties={"format": version, "migrating_from": version - 1})
        self._create_schema()
        last = ""
        while last is not None:
            [(last,)] = self._write_held(owner, f"migrate_to_{version}", after=last, unplaced=UNPLACED)
        if version == _QUERIED_FORMAT:
            self._write_all_for_queries(owner)
        self._write_held(owner, "update", properties={"migrating_from": None})

    def clear_damage(self) -> None:
        """Nodes can always be written over, and the server's files are its own affair."""

    def damaged_files(self) -> list[Path]:
        return []

    def is_being_written(self) -> bool:
        state = self._server.read(self._state)
        return "lease_owner" in state and is_held(state["lease_expires"], state["now"], LEASE_SECONDS)

    def claim(self, owner: str, seconds: float) -> float | None:
        def work(transaction: Transaction) -> float | None:
            state = self._state(transaction, "locked_state")
            if state.get("lease_owner", owner) != owner and is_held(state["lease_expires"], state["now"], seconds):
                return float(state["lease_expires"])
            transaction.run("extend_lease", owner=owner, seconds=seconds)
            return None

        return self._server.write(work)

    def renew(self, owner: str, seconds: float) -> None:
        self._if_held(owner, "extend_lease", owner=owner, seconds=seconds)

    def release(self, owner: str) -> None:
        self._if_held(owner, "update", properties={"lease_owner": None})

    def commit(self, batch: Batch, owner: str) -> None:
        rows = batch_rows(batch)

        def work(transaction: Transaction) -> None:
            state = self._held_state(transaction, owner)
            if state.get("revision") == batch.revision:
                return  # an earlier attempt went through, though its answer was lost
            if state.get("has_topics") and batch.document_ids:
                transaction.run("remove_topics")
            with (
                typing_entities(transaction, batch),
                linking_documents(transaction, batch),
                dating_documents(transaction, batch),
            ):
                for name, values in rows.items():
                    transaction.each(name, values)
            if batch.quiet:
                transaction.run("update", properties={"quiet_commit": batch.revision})
                return
            number = state["commits"] + 1
            touched = dict(zip(("documents", "entities", "removed"), batch.log_entry, strict=True))
            transaction.run("log_change", number=number, length=LOG_LENGTH, revision=batch.revision, **touched)
            settings = {"settings": json.dumps(asdict(batch.settings))} if batch.settings else {}
            transaction.run("update", properties={"commits": number, "revision": batch.revision, **settings})
            transaction.run("extend_lease", owner=owner, seconds=LEASE_SECONDS)

        self._server.write(work)

    def put_topics(self, rows: Sequence[dict[str, Any]], revision: str, owner: str) -> None:
        """They stay until a document changes, so that no label outlives the text that it came from."""

        def work(transaction: Transaction) -> None:
            if self._held_state(transaction, owner).get("revision") != revision:
                raise StoreBusyError(f"The collection {self.collection!r} changed meanwhile. Run again.")
            transaction.run("remove_topics")
            transaction.run("add_topics", topics=rows)

        self._server.write(work)

    @contextmanager
    def emptied(self, owner: str) -> Iterator[None]:
        """One transaction cannot hold a large collection, so it is marked as unfinished until the last commit."""
        self._clear(owner)
        yield
        self._write_held(owner, "update", properties={"copying": None})

    def compact(self, owner: str) -> None:
        self._write_held(owner, "trim_log")

    def drop(self, owner: str) -> None:
        self._clear(owner)
        self._write_held(owner, "drop")
        self._write("drop_vector_index", name=self.vector_index)

    def close(self) -> None:
        self._server.close()

    def _create_schema(self) -> None:
        self._server.create_schema()
        if self._wants_vector_index:
            self._server.create_index("create_vector_index", self.vector_index)

    def _state(self, transaction: Transaction, name: str = "state") -> dict[str, Any]:
        rows = transaction.run(name)
        state: dict[str, Any] = rows[0][0] if rows else {}
        require_known_format(state.get("format", FORMAT_VERSION), self.location)
        return state

    def _held_state(self, transaction: Transaction, owner: str) -> dict[str, Any]:
        state = self._state(transaction, "locked_state")
        if state.get("lease_owner") != owner:
            raise lease_lost(self.collection)
        return state

    def _write_all_for_queries(self, owner: str) -> None:
        def work(transaction: Transaction, ids: list[str]) -> None:
            self._held_state(transaction, owner)
            write_for_queries(transaction, ids)

        for ids in portions((id for (id,) in self._rows("document_ids")), _DOCUMENT_PAGE):
            self._server.write(partial(work, ids=ids))

    def _clear(self, owner: str) -> None:
        self._write_held(owner, "update", properties={"copying": True, "revision": None, "epoch": owner})
        while self._write_held(owner, "clear_some")[0][0]:
            pass

    def _write_held(self, owner: str, name: str, /, **parameters: Any) -> list[Any]:
        def work(transaction: Transaction) -> list[Any]:
            self._held_state(transaction, owner)
            return transaction.run(name, **parameters)

        return self._server.write(work)

    def _if_held(self, owner: str, name: str, /, **parameters: Any) -> None:
        def work(transaction: Transaction) -> None:
            if self._state(transaction, "locked_state").get("lease_owner") == owner:
                transaction.run(name, **parameters)

        self._server.write(work)

    def _quiet_revision(self) -> tuple[object, object]:
        """The last copy's mark and the revision, while no commit is half applied: the writers' lock ensures that."""
        try:
            state = self._server.write(partial(self._state, name="locked_state"))
        except StoreReadOnlyError:
            state = self._server.read(self._state)
        return state.get("epoch"), (state.get("revision"), state.get("quiet_commit"))

    def _require_revision(self, revision: tuple[object, object]) -> None:
        if (now := self._quiet_revision()) != revision:
            raise (StoreBusyError if now[0] == revision[0] else StoreReplacedError)(
                f"A job wrote to the collection {self.collection!r} while it was being read. Run again when it ends."
            )

    def _by_entity(self, name: str, ids: Collection[str] | None) -> Iterator[Any]:
        return self._by_page(name, sorted(set(ids)) if ids is not None else self._rows("entity_ids")[0][0])

    def _by_page(self, name: str, wanted: Sequence[str]) -> Iterator[Any]:
        """For statements that collect their rows into one record, which the driver reads far faster."""
        for start in range(0, len(wanted), _ENTITY_PAGE):
            yield from (row for (rows,) in self._each(name, wanted[start : start + _ENTITY_PAGE]) for row in rows)

    def _rows(self, name: str, /, **parameters: Any) -> list[Any]:
        return self._server.read(lambda transaction: transaction.run(name, **parameters))

    def _each(self, name: str, rows: Sequence[Any], /, **parameters: Any) -> list[Any]:
        return self._server.read(lambda transaction: transaction.each(name, rows, **parameters)) if rows else []

    def _write(self, name: str, /, **parameters: Any) -> None:
        self._server.write(lambda transaction: transaction.run(name, **parameters))


def _format_of(state: dict[str, Any]) -> int:
    return int(state.get("migrating_from", state.get("format", FORMAT_VERSION)))
