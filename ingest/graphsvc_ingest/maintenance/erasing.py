"""Erasing: what was deleted from a collection, or a whole collection."""

import logging
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from graphsvc_core.errors import StoreError
from graphsvc_core.files.scratch import erase_abandoned
from graphsvc_core.models.llm.reply_cache import ReplyCache
from graphsvc_core.stores import no_collection, require_head
from graphsvc_core.stores.lease import holding
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_ingest.plan.origins.stored import ORIGINS_ARTIFACT, dump_origins, load_origins
from graphsvc_ingest.resolution.corrections import ARTIFACT, dump_corrections, load_corrections


@dataclass(frozen=True, slots=True)
class Erased:
    replies: int
    corrections: int
    left: list[str]


def compact_collection(store: Store) -> Erased:
    """No reply says which document it is about, so all go. What they gave is in the store, and is not asked again."""
    replies = ReplyCache(store.replies)
    erase_abandoned(store)
    left = list(map(str, store.damaged_files()))  # they may hold the only copy of what a backup lacked
    for path in left:
        logging.getLogger("graphsvc").warning("%s may hold deleted text. Delete it if you no longer need it.", path)
    if store.identity() is None and (erased := replies.erase(keep_others=False)):  # another machine has dropped it
        return Erased(erased, 0, left)
    require_head(store)
    with holding(store) as owner:
        corrections = load_corrections(store)
        present = {entity.id for entity in store.entities(set[str]().union(*corrections))}
        kept = {pair: correction for pair, correction in corrections.items() if pair <= present}
        if kept != corrections:
            store.commit(Batch(artifacts={ARTIFACT: dump_corrections(kept)}), owner)
        known = load_origins(store)
        if (used := [origin for origin in known if store.stamps_from(origin.key)]) != known:
            store.commit(Batch(artifacts={ORIGINS_ARTIFACT: dump_origins(used)}, quiet=True), owner)
        store.compact(owner)
        _remove(store.cache_dir)
        return Erased(replies.erase(keep_others=False), len(corrections) - len(kept), left)


def drop_collection(store: Store) -> None:
    if store.identity() is None:
        raise no_collection(store)
    erase_abandoned(store)
    with holding(store) as owner:
        ReplyCache(store.replies).erase(keep_others=True)  # first, so that a drop that is stopped can be run again
        store.drop(owner)
    _remove(store.cache_dir)
    time.sleep(store.poll_seconds)  # after which every searcher asks the store before it answers


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise StoreError(f"The cache {folder} cannot be erased ({error.strerror}). Delete it.") from error
