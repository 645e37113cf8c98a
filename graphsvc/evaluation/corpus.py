"""The collection that a data set is measured in."""

from contextlib import AbstractContextManager, closing
from itertools import count
from pathlib import Path

from graphsvc.collection import Collection
from graphsvc.evaluation.questions import Dataset
from graphsvc_core.errors import InputError
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings
from graphsvc_core.stores import open_store
from graphsvc_core.stores.protocol import UNPLACED, Store
from graphsvc_ingest.plan.origins.stored import load_registry
from graphsvc_ingest.readers.folders import clean_name, folder_at


def opened_for(
    dataset: Dataset | None, settings: Settings, named: str | None, progress: Progress, *, indexing: bool = False
) -> AbstractContextManager[Collection]:
    if dataset:
        settings = settings.model_copy(update={"collection": _name_for(dataset, settings, named, indexing)})
    return closing(Collection(settings, progress))


def _name_for(dataset: Dataset, settings: Settings, named: str | None, indexing: bool) -> str:
    """The one `named` on the command line; else the configured one, if it has the gold; else the data set's own.

    A corpus is never indexed into a collection that is configured, or that holds anything else.
    """
    if named or not dataset.corpus:
        return settings.collection_name
    if settings.collection and not indexing:
        with closing(open_store(settings)) as configured:
            if _holds_gold(configured, dataset):
                return settings.collection_name
    names = (f"{'eval-' * times}{dataset.name}" for times in count())
    while True:
        with closing(open_store(settings.model_copy(update={"collection": (name := next(names))}))) as own:
            if own.head() is None:
                if name != settings.collection_name:
                    return name if indexing else settings.collection_name
            elif _holds_only(own, dataset.corpus) or (not indexing and _holds_gold(own, dataset)):
                return name


def index_corpus(collection: Collection, corpus: Path, *, is_own: bool) -> None:
    """The data set's own collection comes to hold this corpus alone."""
    source = _source_of(corpus)
    result = collection.index(corpus, source=source, sync=is_own, max_delete=1 if is_own else None)
    if failed := result.failed:
        raise InputError(f"{len(failed)} records of the corpus were not indexed. The first: {failed[0].message}")
    if any(warning.code == "qualified_id" for warning in result.warnings):
        raise InputError("Other documents of the collection have ids of the corpus. Leave --collection out.")


def _holds_gold(store: Store, dataset: Dataset) -> bool:
    gold = set().union(*(query.gold for query in dataset.queries))
    return store.head() is not None and len(store.stamps(gold)) == len(gold)


def _holds_only(store: Store, corpus: Path) -> bool:
    source = _source_of(corpus)
    keys = {UNPLACED + source, *(origin.key for origin in load_registry(store).origins if origin.source == source)}
    return sum(len(store.stamps_from(key, corpus.name)) for key in keys) == store.counts().documents


def _source_of(corpus: Path) -> str:
    return clean_name(Path(folder_at(corpus.parent).path).name)
