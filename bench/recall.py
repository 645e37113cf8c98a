"""Recall on the test splits, as a Markdown table. Indexes each set into STORE first, if it is not there.

    python bench/recall.py DATA STORE [--extractor names] [--set NAME]... [--row ROW]... [--left-out FOLDER]

A row is a mode, or a variant of `graph`: see VARIANTS. `left-out` takes the rankers of bench/train_ranker.py.
"""

import argparse
import random
import re
import time
from pathlib import Path

import numpy as np
from path_worlds import TEST

from graphsvc.collection import Workbench
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import Query, load_dataset
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.networks import Ranker
from graphsvc.search.revision import Searcher
from graphsvc_core.errors import NotFoundError

SETS = ("2wiki", "hotpotqa", "musique", "nq", "news")
PATHS = "paths"  # the generated sets together


def misspelt(question: str) -> str:
    """With two letters swapped inside the longest capitalised word, but for the first."""
    name = max(re.finditer(r"(?<= )[A-Z][a-z]{4,}", question), key=lambda word: len(word[0]), default=None)
    if not name:
        return question
    at = random.Random(question).randrange(name.start() + 1, name.end() - 1)
    return question[:at] + question[at + 1] + question[at] + question[at + 2 :]


TUNINGS = {
    "no-synonyms": Tuning(synonym=0),
    "no-walk": Tuning(rounds=0),
    "no-chains": Tuning(length=1),
    "no-meetings": Tuning(meeting=0),
}
REWORDINGS = {"lower-case": str.lower, "misspelt": misspelt}
VARIANTS = (*TUNINGS, *REWORDINGS, "left-out")


def opened(data: Path, store: str, name: str, extractor: str) -> Workbench:
    graph = Workbench(store, name, extractor=extractor)
    try:
        graph.stats()
    except NotFoundError:
        graph.index(data / name / "corpus.jsonl")
    return graph


def run(graph: Workbench, queries: list[Query], row: str, left_out: Path) -> list[dict[str, float]]:
    equipment = graph.searcher.equipment._replace(tuning=TUNINGS.get(row, Tuning()))
    if row == "left-out":
        equipment = equipment._replace(ranker=Ranker.from_bytes(left_out.read_bytes()))
    searcher, mode, rows = Searcher(graph.searcher.snapshot, equipment), "graph" if row in VARIANTS else row, []
    for query in queries:
        started = time.perf_counter()
        question = searcher.encoded(REWORDINGS.get(row, str)(query.text), mode)
        route = searcher.choose(question, allow_direct=False).route if mode == "auto" else mode
        hits = searcher.search(question, 5, route).hits
        rows.append({"ms": 1000 * (time.perf_counter() - started), **measure(query, hits)})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--extractor", default="parser")
    parser.add_argument("--row", action="append")
    parser.add_argument("--set", action="append")
    parser.add_argument("--left-out", type=Path, default=Path())
    arguments = parser.parse_args()
    sets = arguments.set or (*SETS, PATHS)
    parts = {name: TEST if name == PATHS else [name] for name in sets}
    graphs = {
        part: (
            opened(arguments.data, arguments.store, part, arguments.extractor),
            load_dataset(arguments.data / part, "test"),
        )
        for own in parts.values()
        for part in own
    }
    print(f"| Row | {' | '.join(sets)} | median ms |\n|---|{'---|' * (len(sets) + 1)}")
    for row in arguments.row or ["graph", "flat", "dense", "bm25", *TUNINGS, *REWORDINGS]:
        cells, times = [], []
        for name, own in parts.items():
            ranker = arguments.left_out / f"{name.removesuffix('-untitled')}.npz"
            found = [one for graph, dataset in map(graphs.get, own) for one in run(graph, dataset.queries, row, ranker)]
            cells.append(
                estimate([one.get("evidence@5", one["all@5" if name == PATHS else "recall@5"]) for one in found])
            )
            times.append(f"{np.median([one['ms'] for one in found]):.1f}")
        print(f"| {row} | {' | '.join(map(str, cells))} | {' / '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
