"""The write lease: one job per collection, and a dead job's hold runs out by itself."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

from graphsvc_core.errors import StoreBusyError, StoreError
from graphsvc_core.patience import patient
from graphsvc_core.stores.protocol import Batch, Store

# A killed job blocks the next one for at most this long. A live job renews five times within it.
LEASE_SECONDS = 15.0
_RETRY_SECONDS = 0.1

Commit: TypeAlias = Callable[[Batch], None]

log = logging.getLogger("graphsvc")


@contextmanager
def writing(store: Store) -> Iterator[Commit]:
    """Hold the collection's lease, and yield the function that commits under it."""
    with holding(store) as owner:
        yield lambda batch: store.commit(batch, owner)


def store_artifact(store: Store, name: str, data: bytes) -> None:
    with writing(store) as commit:
        commit(Batch(artifacts={name: data}))


@contextmanager
def holding(store: Store) -> Iterator[str]:
    """Hold the lease of the collection, which is made if there is none, and yield its owner's token."""
    store.create()
    with leased(store) as owner:
        yield owner


@contextmanager
def leased(store: Store) -> Iterator[str]:
    owner = secrets.token_hex(12)
    _acquire(store, owner)
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE_SECONDS / 5):
            # A missed renewal is harmless in itself: the next commit fails if the lease was lost.
            with suppress(StoreError):
                store.renew(owner, LEASE_SECONDS)

    heartbeat = threading.Thread(target=renew, name="graphsvc-lease", daemon=True)
    heartbeat.start()
    try:
        with patient():
            yield owner
    finally:
        finished.set()
        heartbeat.join(LEASE_SECONDS / 5)
        with suppress(StoreError):
            store.release(owner)


def _acquire(store: Store, owner: str) -> None:
    """Wait out a holder that has stopped renewing; give up on one that is alive."""
    first_seen = None
    while (expires := store.claim(owner, LEASE_SECONDS)) is not None:
        if first_seen is None:
            first_seen = expires
            log.info("Another job holds this collection; waiting up to %.0f s for it.", LEASE_SECONDS)
        elif expires != first_seen:
            raise StoreBusyError(
                f"The collection {store.collection!r} is busy: another job is writing to it. Run again when it ends."
            )
        time.sleep(_RETRY_SECONDS)


def is_held(expires: float, now: float, seconds: float) -> bool:
    """An expiry further off than any lease lasts means that the clock was set back."""
    return 0 < expires - now < 100 * seconds


def lease_lost(collection: str) -> StoreBusyError:
    return StoreBusyError(
        f"Another job took over the collection {collection!r} while this one was stalled. "
        "Finished work is kept; run again when that job ends."
    )
