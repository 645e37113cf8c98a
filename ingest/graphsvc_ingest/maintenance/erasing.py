"""Erasing: what was deleted from a collection, or a whole collection."""

import logging
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from graphsvc_core.curation import ARTIFACT, Curation, Statement, dump_curation, load_curation
from graphsvc_core.errors import StoreError
from graphsvc_core.files.scratch import erase_abandoned
from graphsvc_core.models.llm.reply_cache import ReplyCache
from graphsvc_core.stores import no_collection, require_head
from graphsvc_core.stores.lease import holding
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.text.tokens import words
from graphsvc_ingest.plan.origins.stored import ORIGINS_ARTIFACT, dump_origins, load_origins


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
        curation = load_curation(store)
        kept = replace(curation, statements=_still_named(store, curation))
        if kept != curation:
            store.commit(Batch(artifacts={ARTIFACT: dump_curation(kept)}), owner)
        known = load_origins(store)
        if (used := [origin for origin in known if store.stamps_from(origin.key)]) != known:
            store.commit(Batch(artifacts={ORIGINS_ARTIFACT: dump_origins(used)}, quiet=True), owner)
        store.compact(owner)
        _remove(store.cache_dir)
        return Erased(replies.erase(keep_others=False), len(curation.statements) - len(kept.statements), left)


def drop_collection(store: Store) -> None:
    if store.identity() is None:
        raise no_collection(store)
    erase_abandoned(store)
    with holding(store) as owner:
        ReplyCache(store.replies).erase(keep_others=True)  # first, so that a drop that is stopped can be run again
        store.drop(owner)
    _remove(store.cache_dir)
    time.sleep(store.poll_seconds)  # after which every searcher asks the store before it answers


def _still_named(store: Store, curation: Curation) -> tuple[Statement, ...]:
    """A hidden or merged name is no entity, so it is looked for in the text."""
    names = {id: name for each in curation.statements for id, name in zip(each.entities, each.names, strict=True)}
    present = {entity.id for entity in store.entities(names)}
    absent = {id: set(words(name)) for id, name in names.items() if id not in present}
    for document in (indexed.document for indexed in (store.documents() if absent else ())):
        held = set(words(f"{document.id} {document.title} {document.text} {document.metadata}"))
        absent = {id: own for id, own in absent.items() if not own <= held}
    return tuple(each for each in curation.statements if absent.keys().isdisjoint(each.entities))


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise StoreError(f"The cache {folder} cannot be erased ({error.strerror}). Delete it.") from error
