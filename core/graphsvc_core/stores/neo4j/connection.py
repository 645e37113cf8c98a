"""Transactions on a Neo4j server, with the driver's errors translated."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import methodcaller
from typing import Any, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from graphsvc_core.errors import StoreError, StoreReadOnlyError, StoreUnavailableError, UsageError
from graphsvc_core.patience import is_patient
from graphsvc_core.settings import Neo4jSettings
from graphsvc_core.stores.neo4j.cypher import statement, statements

_CONNECT_SECONDS = 5.0
_RETRY_SECONDS = 4.0  # rides out a dropped connection, and still reports a dead server within 15 s
_ROWS = 2000  # per statement
_OLDEST = (5, 26)
USUAL_DATABASE = "neo4j"  # a server that lacks it, as on Aura, is asked for the user's home database

_T = TypeVar("_T")

log = logging.getLogger("graphsvc")

# The driver logs each retry, which Python prints where logging is not set up. The error that follows says enough.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class _NoDatabaseError(StoreError):
    """The server has none of that name."""


class Transaction:
    """Runs statements by name, so no caller can put text into one."""

    def __init__(self, transaction: neo4j.ManagedTransaction, scope: dict[str, Any]) -> None:
        self._transaction = transaction
        self._scope = scope

    def run(self, name: str, /, **parameters: Any) -> list[Any]:
        text = statement(name).replace("{prefix}", self._scope.get("prefix", ""))
        return list(self._transaction.run(text, self._scope | parameters))

    def each(self, name: str, rows: Sequence[Any], /, **parameters: Any) -> list[Any]:
        """Run a statement over `$rows`, in portions."""
        portions = (rows[start : start + _ROWS] for start in range(0, len(rows), _ROWS))
        return [record for portion in portions for record in self.run(name, rows=portion, **parameters)]


class Connection:
    """`scope` is given to every statement. The work of a transaction may run more than once."""

    def __init__(self, address: str, settings: Neo4jSettings, scope: dict[str, Any]) -> None:
        if "@" in address:
            raise UsageError("A store's address cannot hold credentials. Set NEO4J_USERNAME and NEO4J_PASSWORD.")
        self._settings = settings
        self._scope = scope
        self._database: str | None = settings.database or USUAL_DATABASE
        self._given_up = False
        try:
            parts = urlsplit(address)
            host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
            self.address = f"{parts.scheme}://{host}:{parts.port or 7687}"
            if parts.scheme.partition("+")[0] not in ("neo4j", "bolt") or not host or parts.path.strip("/"):
                raise ValueError(address)
            self._driver = neo4j.GraphDatabase.driver(
                address,
                auth=(settings.username, settings.password.get_secret_value()) if settings.password else None,
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=_CONNECT_SECONDS,
                liveness_check_timeout=0,  # else a connection that died in silence is waited on for two minutes
                max_transaction_retry_time=_RETRY_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, ConfigurationError):
            raise UsageError(
                "The store's address is not of the form neo4j://HOST:PORT. A database is named by NEO4J_DATABASE, "
                "and a folder with a name like an address as ./NAME."
            ) from None
        self._reachable = False

    def read(self, work: Callable[[Transaction], _T]) -> _T:
        return self._retried(lambda session: session.execute_read(lambda t: work(Transaction(t, self._scope))))

    def write(self, work: Callable[[Transaction], _T]) -> _T:
        return self._retried(lambda session: session.execute_write(lambda t: work(Transaction(t, self._scope))))

    def create_schema(self) -> None:
        """The constraints and indexes that the database lacks."""
        online = {name for (name,) in self.read(lambda transaction: transaction.run("online_indexes"))}
        missing = sorted(statements("schema").keys() - online)
        for name in missing:
            self.create_index(name, name)
        for name in missing:
            self.read(methodcaller("run", "await_index", name=name))

    def create_index(self, statement: str, name: str) -> None:
        try:
            self.write(methodcaller("run", statement, name=name))
        except StoreError as error:
            if "AlreadyExists" not in str(error):  # else another job has just made it
                raise

    def close(self) -> None:
        self._driver.close()

    def _retried(self, work: Callable[[neo4j.Session], _T]) -> _T:
        """A job outwaits a restart or a change of leader. Once it has given up, its cleaning up does not wait again."""
        deadline = time.monotonic() + self._settings.retry_seconds
        has_waited = False
        while True:
            database = self._database
            try:
                with self._session() as session:
                    result = work(session)
                self._given_up = False
                return result
            except _NoDatabaseError:
                if self._settings.database or not database:
                    raise
                self._database = None
            except StoreUnavailableError:
                if not is_patient() or (self._given_up and not has_waited) or time.monotonic() > deadline:
                    raise
                if not has_waited:
                    log.warning("Neo4j does not answer. Waiting up to %.0f s for it.", self._settings.retry_seconds)
                self._given_up = has_waited = True
                time.sleep(1)

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        try:
            if not self._reachable:  # one attempt, without the retries of a transaction
                self._require_version(self._driver.get_server_info().agent)
                self._reachable = True
            # The shared bookmarks let a read on a cluster see this process's own writes.
            bookmarks = self._driver.execute_query_bookmark_manager
            with self._driver.session(database=self._database, bookmark_manager=bookmarks) as session:
                yield session
        except Neo4jError as error:
            raise self._refusal(error) from None
        except (DriverError, OSError, ValueError) as error:  # the last is what a name that does not resolve gives
            if isinstance(error, ValueError) and self._reachable:
                raise
            self._reachable = False
            raise StoreUnavailableError(
                f"Neo4j at {self.address} cannot be reached. Check that it is running, that this is its Bolt port, and "
                "whether it uses TLS (+s); then run again. What was stored is kept."
            ) from error

    def _require_version(self, agent: str) -> None:
        numbers = tuple(int(part) for part in agent.partition("/")[2].split("-")[0].split(".")[:2] if part.isdigit())
        if numbers and numbers < _OLDEST:
            raise StoreError(f"The server at {self.address} is {agent}. graphsvc needs Neo4j 5.26 or later.")

    def _refusal(self, error: Neo4jError) -> StoreError:
        code = (error.code or "").rpartition(".")[2]
        settings = self._settings
        where = f"Neo4j at {self.address}"
        if isinstance(error, AuthError) or code in ("AuthenticationRateLimit", "CredentialsExpired"):
            fix = "Check NEO4J_USERNAME and NEO4J_PASSWORD" if settings.password else "Set NEO4J_PASSWORD"
            return StoreError(f"{where} refused the login of {settings.username!r} ({code}). {fix}.")
        if code == "DatabaseNotFound":
            return _NoDatabaseError(
                f"{where} has no database {self._database or 'for this user'!r}. Check NEO4J_DATABASE."
            )
        if code == "Forbidden" or "ReadOnly" in code:
            return StoreReadOnlyError(f"{where} does not let {settings.username!r} write ({code}). Check its rights.")
        message = (error.message or "").partition("\n")[0][:300]
        if code == "ConstraintValidationFailed":
            return StoreError(
                f"{where} has a constraint that graphsvc's nodes break ({message}). Use another database."
            )
        if error.is_retryable() or code in ("Terminated", "DatabaseUnavailable"):
            return StoreUnavailableError(
                f"{where} could not finish ({code}: {message}). Run again; what was stored is kept."
            )
        return StoreError(f"{where} refused a statement ({code}: {message}). What was stored is kept.")
