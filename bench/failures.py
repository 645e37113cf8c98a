"""Sort the evidence that `graph` misses in its top five, on the dev splits, by the first cause that applies.

python bench/failures.py DATA STORE [--set NAME]...
"""

import argparse
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from dev_sets import DOCUMENTS

from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import holders
from graphsvc.evaluation.questions import load_dataset
from graphsvc.results import Hit
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc_core.settings import load_settings

SETS = ("2wiki-dev", "hotpotqa", "musique", "nq", "news", *DOCUMENTS)
HUB = 20  # passages


def names_in(snapshot: Snapshot, rows: list[int]) -> np.ndarray:
    entities = snapshot.links.values["entity"][snapshot.links.spread(np.array(rows, np.intp))[1]]
    return entities[snapshot.nameness[entities] >= MIN_NAMENESS]


def cause(snapshot: Snapshot, missed: list[int], found: list[int], shown: Array) -> str:
    if np.isin(snapshot.around(np.array(missed, np.intp), np.array([-1, 1])), shown).any():
        return "the passage before or after it won"
    if np.isin(snapshot.openings[missed], snapshot.openings[shown]).any():
        return "another passage of its document won"
    if not found:
        return "no evidence was found to start from"
    held = names_in(snapshot, found)
    held = np.append(held, snapshot.synonyms.values["entity"][snapshot.synonyms.spread(held)[1]])
    shared = np.intersect1d(held, names_in(snapshot, missed))
    if not len(shared):
        return "it shares no name with the evidence found"
    rare = snapshot.holders.lengths()[shared].min() <= HUB
    return "a rare name joins it, but it was outranked" if rare else "only a hub joins it"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--set", action="append")
    arguments = parser.parse_args()
    causes = Counter()
    for name in arguments.set or SETS:
        with closing(Collection(load_settings(store=arguments.store, collection=name))) as graph:
            snapshot = graph.view().snapshot
            by_document = {}
            for row in range(snapshot.passage_count):
                by_document.setdefault(snapshot.document(row)["document_id"], []).append(row)
            for query in load_dataset(arguments.data / name, "dev").queries:
                hits = graph.search(query.text, mode="graph").results
                shown = {hit.passage_id for hit in hits}
                best = snapshot.segment.passages.id.searchsorted([id.encode() for id in shown])
                rows = [row for id in query.gold for row in by_document[id]]
                own = [Hit(score=0, path=[], **snapshot.passage(row)) for row in rows]
                pieces = [[(rows[at], own[at].passage_id in shown) for at in piece] for piece in holders(query, own)]
                found = [row for piece in pieces for row, is_shown in piece if is_shown]
                for piece in pieces:
                    if not any(is_shown for _, is_shown in piece):
                        causes[cause(snapshot, [row for row, _ in piece], found, best)] += 1
    for text, count in causes.most_common():
        print(f"| {text} | {count} |")


if __name__ == "__main__":
    main()
