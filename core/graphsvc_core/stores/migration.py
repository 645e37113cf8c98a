"""Bringing a collection of an earlier format up to date, when it is first opened."""

import logging
import time
from contextlib import suppress

from graphsvc_core.errors import StoreBusyError, StoreReadOnlyError, StoreTooOldError
from graphsvc_core.files.private import close_to_others
from graphsvc_core.stores.lease import leased
from graphsvc_core.stores.protocol import FORMAT_VERSION, Store

_PATIENCE_SECONDS = 30.0  # for another process that is migrating, or a job of the earlier release

log = logging.getLogger("graphsvc")


def migrate_collection(store: Store) -> None:
    """Each step is the store's own, and runs under the write lease."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (stored := store.format()) < FORMAT_VERSION:
        try:
            with leased(store) as owner:
                with suppress(OSError):
                    close_to_others(store.folder)
                for version in range(store.format() + 1, FORMAT_VERSION + 1):
                    log.info("Migrating the collection %r to format %d.", store.collection, version)
                    store.migrate(version, owner)
        except StoreBusyError:
            if time.monotonic() > deadline:
                raise
        except StoreReadOnlyError as error:
            raise StoreTooOldError(
                f"The collection {store.collection!r} in {store.location} has format {stored} and must be migrated to "
                f"{FORMAT_VERSION}, but cannot be written to. Run `graphsvc stats` on it once as a user who can write, "
                "or on a copy of its folder."
            ) from error
