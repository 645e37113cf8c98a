"""Copying one revision of a collection between any two stores, with no model work."""

from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from graphsvc_core.errors import StoreDamagedError, TargetExistsError, UnfinishedCopyError, UsageError
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import holding
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.stores.sqlite.store import SqliteStore

_DOCUMENTS = 200
_ROWS = 4000


def copy_collection(source: Store, target: Store, progress: Progress, *, replace: bool) -> None:
    """The copy ends at the source's revision token, as it holds the same. Until then it cannot pass for whole."""
    require_head(source)
    if source.identity() == target.identity():
        raise UsageError("The target is the collection itself. Name another store.")
    if replace:
        target.clear_damage()
    with holding(target) as owner, ExitStack() as stack:
        if (occupied := _has_data(target)) and not replace:
            raise TargetExistsError(
                f"The collection {target.collection!r} in {target.location} already has data. "
                "Add --replace to overwrite it."
            )
        if occupied and not target.empties_atomically:
            # A damaged or busy source must fail before the target is given up.
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="graphsvc-")))
            staged = stack.enter_context(closing(SqliteStore(folder, source.collection)))
            copy_collection(source, staged, progress, replace=False)
            source = staged
        _transfer(source, target, owner, progress)


def _transfer(source: Store, target: Store, owner: str, progress: Progress) -> None:
    with target.emptied(owner), source.one_revision():
        head = require_head(source)
        counts = source.counts()
        progress.begin("Copying", "records", counts.entities + counts.passages + counts.synonyms)
        target.commit(Batch(settings=head.settings, artifacts=source.artifacts()), owner)
        for entities in portions(source.entities(), _ROWS):
            target.commit(Batch(entities=entities), owner)
            progress.advance(len(entities), len(entities))
        for documents in portions(source.documents(), _DOCUMENTS):
            target.commit(Batch(documents=documents), owner)
            progress.advance(len(documents), sum(len(indexed.passages) for indexed in documents))
        for synonyms in portions(source.synonyms(), _ROWS):
            target.commit(Batch(synonyms=synonyms), owner)
            progress.advance(len(synonyms), len(synonyms))
        if target.counts() != counts:
            raise StoreDamagedError(
                f"The collection in {source.location} has parts that belong to no document, so it was not copied. "
                "Restore it from a backup, or index the documents into a new collection."
            )
        target.commit(Batch(revision=head.revision), owner)


def _has_data(store: Store) -> bool:
    try:
        return store.head() is not None and bool(store.counts().documents or store.artifacts())
    except UnfinishedCopyError:
        return False
    except StoreDamagedError:
        return True
