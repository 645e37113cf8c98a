"""How far a large collection's delta and mask agree with a merged and a restricted snapshot, on a real corpus.

    python bench/layers.py DATA/SET STORE

STORE holds the set's collection. A copy of it is forced to be large.
"""

import argparse
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from graphsvc import KnowledgeGraph
from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import load_dataset
from graphsvc.options.filters import conditions_of
from graphsvc.options.search import SearchOptions
from graphsvc.search.pipeline import search
from graphsvc.search.revision import Revision
from graphsvc.snapshot import scale
from graphsvc_core.progress import Progress
from graphsvc_core.settings import load_settings
from graphsvc_core.stores.lease import writing
from graphsvc_ingest.resolution.synonyms.linking import find_synonyms
from graphsvc_ingest.run.batches import plan_batch

LATE = 20  # one document in so many is in the delta: its greatest share, near the least size of a large collection


def compare(row: str, queries: list, layered: Revision, plain: Revision) -> None:
    found = [
        [search(lambda own=own: own, query.text, SearchOptions()).results for query in queries]
        for own in (layered, plain)
    ]
    shared = [len({h.passage_id for h in a} & {h.passage_id for h in b}) / 5 for a, b in zip(*found, strict=True)]
    recalls = (estimate([measure(*pair)["recall@5"] for pair in zip(queries, own, strict=True)]) for own in found)
    print(f"{row}: hits in common {estimate(shared)}; Recall@5 {next(recalls)}, beside {next(recalls)}", flush=True)


def add_late(collection: Collection, ids: list[str]) -> None:
    """Takes the documents out, builds a base, and puts them back with the vectors that they had."""
    store = collection.store
    documents = list(store.documents(ids))
    vectors = {entity.id: entity.vector for entity in store.entities()}
    collection.delete(ids)
    shutil.rmtree(store.cache_dir, ignore_errors=True)
    collection.follower.forget()
    collection.revision()
    with writing(store) as commit:
        commit(plan_batch(store, documents, [], lambda names: [vectors[id] for id in names]))
        find_synonyms(store, commit, None, Progress())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    arguments = parser.parse_args()
    name = arguments.dataset.name
    queries = load_dataset(arguments.dataset, "test").queries
    with TemporaryDirectory() as folder, patch.object(scale, "EXACT_PASSAGES", 1000):
        with KnowledgeGraph(arguments.store, name) as graph:
            graph.copy(folder)
        with closing(Collection(load_settings(store=folder, collection=name))) as collection:
            merged = collection.revision()
            ids = list(map(merged.view.snapshot.document_id, merged.view.snapshot.by_id.tolist()))
            half = merged.view.filtered(conditions_of({"id": {"lt": ids[len(ids) // 2]}}))
            compare("a mask of half", queries, replace(merged, view=half), replace(merged, view=half.exact()))
            add_late(collection, ids[::LATE])
            layered = collection.revision()
            compare(f"a delta of {len(layered.layers.delta.documents)} documents", queries, layered, merged)


if __name__ == "__main__":
    main()
