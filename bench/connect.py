"""How often `connect` names the right entity first, on the test sets of path_corpus.py.

    python bench/connect.py DATA STORE

Each hub is first looked up with `entities`, because an extractor may have stored only part of its name.
"""

import argparse
import json
from pathlib import Path

from path_worlds import TEST

from graphsvc import KnowledgeGraph
from graphsvc.evaluation.metrics import estimate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    arguments = parser.parse_args()
    rows = []
    for name in TEST:
        with KnowledgeGraph(arguments.store, name) as graph:
            for line in (arguments.data / name / "queries.jsonl").read_text().splitlines():
                asked = json.loads(line)["metadata"]
                hubs = [graph.entities(hub)[0].id for hub in asked["hubs"]]
                named = [join.entity for join in graph.connect(*hubs, k=5).results]
                rows.append([asked["answers"][0] in named[:k] for k in (1, 5)])
    print("first {}, among five {}".format(*map(estimate, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
