"""The job queue in Neo4j. Its statements are in cypher/jobs.cypher."""

from typing import Any

from graphsvc_core.settings import Neo4jSettings
from graphsvc_core.stores.jobs import JOBS_VERSION, KEEP_SECONDS, QueuedJob, Status
from graphsvc_core.stores.neo4j.connection import Connection, Transaction
from graphsvc_core.stores.protocol import require_known_format


class Neo4jQueue:
    """Implements `JobQueue`. Every write first locks the queue's one node."""

    def __init__(self, address: str, settings: Neo4jSettings) -> None:
        self._server = Connection(address, settings, {})
        self._has_schema = False

    def add(self, id: str, collection: str, payload: bytes, most: int) -> bool:
        if not self._has_schema:
            self._server.create_schema()
            self._has_schema = True
        return bool(
            self._locked("add_job", id=id, collection=collection, payload=payload, most=most, keep=KEEP_SECONDS)
        )

    def get(self, id: str) -> QueuedJob | None:
        return next(
            (QueuedJob(*row) for row in self._server.read(lambda transaction: transaction.run("job", id=id))), None
        )

    def latest(self, collection: str, limit: int) -> list[QueuedJob]:
        rows = self._server.read(lambda transaction: transaction.run("latest_jobs", collection=collection, limit=limit))
        return [QueuedJob(*row) for row in rows]

    def cancel(self, id: str, detail: str) -> None:
        self._locked("cancel_job", id=id, detail=detail)

    def has_work(self) -> bool:
        return bool(self._server.read(lambda transaction: transaction.run("next_job")))

    def has_jobs_for(self, collection: str) -> bool:
        return bool(self._server.read(lambda transaction: transaction.run("open_job", collection=collection)))

    def take(self, owner: str, seconds: float) -> tuple[QueuedJob, bytes] | None:
        def work(transaction: Transaction) -> tuple[QueuedJob, bytes] | None:
            self._lock(transaction)
            for (id,) in transaction.run("next_job"):
                [(payload,)] = transaction.run("take_job", id=id, owner=owner, seconds=seconds)
                return QueuedJob(*transaction.run("job", id=id)[0]), bytes(payload)
            return None

        return self._server.write(work) if self.has_work() else None

    def update(self, id: str, owner: str, status: Status, detail: str, seconds: float) -> bool:
        return bool(self._locked("update_job", id=id, owner=owner, status=status, detail=detail, seconds=seconds))

    def forget(self, collection: str, *, only_ended: bool) -> None:
        self._server.write(
            lambda transaction: transaction.run("forget_jobs", collection=collection, only_ended=only_ended)
        )

    def close(self) -> None:
        self._server.close()

    def _locked(self, name: str, /, **parameters: Any) -> list[Any]:
        def work(transaction: Transaction) -> list[Any]:
            self._lock(transaction)
            return transaction.run(name, **parameters)

        return self._server.write(work)

    def _lock(self, transaction: Transaction) -> None:
        [(version,)] = transaction.run("lock_queue", format=JOBS_VERSION)
        require_known_format(version, self._server.address, JOBS_VERSION)
