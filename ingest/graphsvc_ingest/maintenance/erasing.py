"""Erasing: what was deleted from a collection, or a whole collection."""

import logging
import shutil
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from graphsvc_core.curation import load_curation
from graphsvc_core.errors import StoreError
from graphsvc_core.files.scratch import erase_abandoned
from graphsvc_core.models.llm.reply_cache import ReplyCache
from graphsvc_core.progress import Progress
from graphsvc_core.stores import no_collection, require_head
from graphsvc_core.stores.lease import Commit, holding
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.maintenance.founded import still_founded
from graphsvc_ingest.maintenance.overlays import Overlays
from graphsvc_ingest.plan.origins.labels import places
from graphsvc_ingest.plan.origins.moves import is_missing
from graphsvc_ingest.plan.origins.stored import Origin, load_registry, save_registry
from graphsvc_ingest.resolution.synonyms.linking import find_synonyms
from graphsvc_ingest.run.workers import Models, Workers


@dataclass(frozen=True, slots=True)
class Erased:
    replies: int
    corrections: int
    left: list[str]


def compact_collection(store: Store, models: Models, progress: Progress) -> Erased:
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
        commit = partial(store.commit, owner=owner)
        statements = load_curation(store).statements
        kept = still_founded(store, statements)
        if kept != list(statements):
            with closing(Workers(require_head(store).settings, models)) as workers:
                Overlays(store, commit, workers, progress).curate(lambda _: kept)
            find_synonyms(store, commit, models.wanted.models, progress)
        _erase_paths(store, commit)
        store.compact(owner)
        _remove(store.cache_dir)
        return Erased(replies.erase(keep_others=False), len(statements) - len(kept), left)


def drop_collection(store: Store) -> None:
    if store.identity() is None:
        raise no_collection(store)
    erase_abandoned(store)
    with holding(store) as owner:
        ReplyCache(store.replies).erase(keep_others=True)  # first, so that a drop that is stopped can be run again
        store.drop(owner)
    _remove(store.cache_dir)
    time.sleep(store.poll_seconds)  # after which every searcher asks the store before it answers


def _erase_paths(store: Store, commit: Commit) -> None:
    """Take out of the origins every path that has no document, with its options and its labels."""
    registry = load_registry(store)
    if not registry.origins:
        return
    for origin in list(registry.origins):
        stamps = store.stamps_from(origin.key)
        used = {place for file in {stamp.file for stamp in stamps.values()} for place in places(file)}
        for path in origin.labels.keys() - used:
            if path and origin.folder:
                registry.unsettle(origin, path)
        origin.labels = {path: given for path, given in origin.labels.items() if path in used}
        origin.scopes = {path: options for path, options in origin.scopes.items() if path in used}
        origin.unreadable = {file: cause for file, cause in origin.unreadable.items() if cause[0] in stamps}
        origin.with_twins = [file for file in origin.with_twins if file in used or _is_there(origin, file)]
        origin.vanished = [id for id in origin.vanished if id in stamps]
        origin.questions = {}  # the next run asks again
        origin.reserved = {
            file: [id for id in ids if id in stamps] for file, ids in origin.reserved.items() if _is_there(origin, file)
        }
        origin.departed = {}
        if not stamps:
            registry.origins.remove(origin)
    save_registry(store, commit, registry)


def _is_there(origin: Origin, file: str) -> bool:
    return origin.folder is not None and not is_missing(origin.folder, file)


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise StoreError(f"The cache {folder} cannot be erased ({error.strerror}). Delete it.") from error
