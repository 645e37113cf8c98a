"""How often the reader abstains once the gold documents of its questions are deleted.

    python bench/abstention.py DATASET STORE [--limit 200]

STORE holds a collection named after the data set. The documents are deleted from a copy of it.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from graphsvc import KnowledgeGraph
from graphsvc.evaluation.metrics import estimate
from graphsvc.evaluation.questions import load_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    parser.add_argument("--limit", type=int, default=200)
    arguments = parser.parse_args()
    dataset = load_dataset(arguments.dataset, "test").sampled(arguments.limit)
    with TemporaryDirectory() as folder:
        with KnowledgeGraph(arguments.store, dataset.name) as whole:
            whole.copy(folder)
        with KnowledgeGraph(folder, dataset.name) as graph:
            graph.delete({id for query in dataset.queries for id in query.gold})
            statuses = [graph.ask(query.text, mode="graph").status for query in dataset.queries]
    print(f"{len(statuses)} questions; abstained: {estimate([status == 'abstained' for status in statuses])}")


if __name__ == "__main__":
    main()
