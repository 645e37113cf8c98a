"""Where collections live."""

from pathlib import Path

from graphsvc_core.errors import NoCollectionError, UnfinishedRebuildError
from graphsvc_core.models.encoders.loading import rebuild_command
from graphsvc_core.settings import Neo4jSettings, Settings
from graphsvc_core.stores.jobs import JobQueue
from graphsvc_core.stores.protocol import Head, Store
from graphsvc_core.stores.sqlite.jobs import SqliteQueue
from graphsvc_core.stores.sqlite.store import SqliteStore


def open_store(settings: Settings) -> Store:
    """The store that the settings name. Nothing is created until it is written to."""
    if not settings.is_neo4j:
        return SqliteStore(Path(settings.store).expanduser(), settings.collection_name)
    from platformdirs import user_cache_path

    from graphsvc_core.stores.neo4j.store import Neo4jStore  # the driver is slow to import

    cache = (settings.cache_dir or user_cache_path("graphsvc")).expanduser().absolute()
    return Neo4jStore(settings.store, settings.collection_name, Neo4jSettings.load(), cache)


def open_queue(settings: Settings) -> JobQueue:
    if settings.is_neo4j:
        from graphsvc_core.stores.neo4j.jobs import Neo4jQueue

        return Neo4jQueue(settings.store, Neo4jSettings.load())
    return SqliteQueue(Path(settings.store).expanduser().absolute())


def no_collection(store: Store) -> NoCollectionError:
    return NoCollectionError(
        f"There is no collection {store.collection!r} in {store.location}. "
        "Create it with `graphsvc index PATH`, or check --store and --collection."
    )


def require_head(store: Store) -> Head:
    head = store.head()
    if head is None:
        raise no_collection(store)
    return head


def require_usable(head: Head) -> Head:
    """Vectors of two encoders can be neither searched nor added to."""
    if head.settings.reencoding:
        raise UnfinishedRebuildError(
            f"The collection is being moved to the encoder {head.settings.encoder}. Wait for that job or, if it was "
            f"stopped, run `{rebuild_command(head.settings.encoder)}` again."
        )
    return head
