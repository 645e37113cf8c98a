"""How well topics agree with a hidden key, beside k-means; and the time of topics, summaries and broad search.

    python bench/topics.py DATA STORE

STORE holds the collections doc2dial and hotpotqa. Run it on an idle machine.
"""

import argparse
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import latencies, shown
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score as nmi

from graphsvc.collection import Collection
from graphsvc.evaluation.questions import load_dataset
from graphsvc.explore.topics.tree import below, topic_tree
from graphsvc.options.exploring import SummaryOptions, TopicsOptions
from graphsvc_core.cells import units
from graphsvc_core.settings import load_settings

SEEDS = range(5)


def agreement(collection: Collection, key: str) -> None:
    revision = collection.revision()
    snapshot = revision.view.snapshot
    nodes = below(topic_tree(revision.view, revision.layers), None)
    vectors = snapshot.segment.passages.vector
    documents = np.unique(snapshot.openings)
    truth = np.array([snapshot.document(row)["metadata"][key] for row in range(snapshot.passage_count)])
    homes = np.zeros(len(truth), int)
    for at, node in enumerate(nodes):
        homes[node.passages] = at
    by_document = [np.bincount(homes[snapshot.siblings[row]]).argmax() for row in documents]
    means = units(np.array([vectors[snapshot.siblings[row]].mean(axis=0) for row in documents]))
    for unit, wanted, ours, table in (
        ("passages", truth, homes, vectors),
        ("documents", truth[documents], by_document, means),
    ):
        theirs = [nmi(wanted, KMeans(len(nodes), random_state=seed).fit_predict(table)) for seed in SEEDS]
        print(
            f"NMI of {unit} in {len(nodes)} topics: {nmi(wanted, ours):.3f};",
            f"k-means {np.mean(theirs):.3f}, at best {max(theirs):.3f}",
        )


def times(collection: Collection, questions: list[str]) -> None:
    for file in collection.revision().cache_dir.glob("topics-*"):
        file.unlink()
    started = time.perf_counter()
    first = collection.topics(TopicsOptions())[0]
    print(f"topics of {collection.view().snapshot.passage_count:,} passages: {time.perf_counter() - started:.1f} s")
    for subject in ({}, {"topic": first.id}, {"entity": first.entities[0]}, {"document": first.documents[0]}):
        started = time.perf_counter()
        collection.summarize(SummaryOptions(**subject))
        print(f"summary of {subject or 'the collection'}: {time.perf_counter() - started:.2f} s")
    for mode in ("graph", "broad"):
        print(mode, shown(latencies(lambda text, mode=mode: collection.search(text, mode=mode), questions)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    arguments = parser.parse_args()
    with closing(Collection(load_settings(store=arguments.store, collection="doc2dial"))) as collection:
        agreement(collection, "agency")
    with closing(Collection(load_settings(store=arguments.store, collection="hotpotqa", reader="quote"))) as collection:
        times(collection, [query.text for query in load_dataset(arguments.data / "hotpotqa", "test").queries])


if __name__ == "__main__":
    main()
