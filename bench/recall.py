"""Recall on the test splits, as a Markdown table. Indexes each set into STORE first, if it is not there.

    python bench/recall.py DATA STORE [--extractor names] [--set NAME]... [--row ROW]... [--left-out FOLDER]

A row is a mode, or a variant of `graph`: see VARIANTS. `left-out` takes the rankers of bench/train.py.
"""

import argparse
import random
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from path_worlds import TEST

from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import LabelledQuestion, load_dataset
from graphsvc.options.search import SearchOptions
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.pipeline import search
from graphsvc.search.ranker.network import Ranker
from graphsvc.snapshot.graph import LinkWeights
from graphsvc.snapshot.view import View
from graphsvc_core.settings import load_settings

SETS = ("locomo", "qmsum", "obliqa", "tatqa", "covidqa", "doc2dial", "2wiki", "hotpotqa", "musique", "nq", "news")
PATHS = "paths"  # the generated sets together


def misspelt(question: str) -> str:
    """With two letters swapped inside the longest capitalised word, but for the first."""
    name = max(re.finditer(r"(?<= )[A-Z][a-z]{4,}", question), key=lambda word: len(word[0]), default=None)
    if not name:
        return question
    at = random.Random(question).randrange(name.start() + 1, name.end() - 1)
    return question[:at] + question[at + 1] + question[at] + question[at + 2 :]


TUNINGS = {
    "no-synonyms": Tuning(LinkWeights(synonym=0)),
    "no-walk": Tuning(rounds=0),
    "no-chains": Tuning(length=1),
    "no-meetings": Tuning(meeting=0),
}
REWORDINGS = {"lower-case": str.lower, "misspelt": misspelt}
VARIANTS = (*TUNINGS, *REWORDINGS, "left-out")


def opened(data: Path, store: str, name: str, extractor: str) -> Collection:
    collection = Collection(load_settings(store=store, collection=name, extractor=extractor))
    if collection.store.head() is None:
        collection.index(data / name / "corpus.jsonl")
    return collection


def run(collection: Collection, queries: list[LabelledQuestion], row: str, left_out: Path) -> list[dict[str, float]]:
    whole = collection.revision()
    tuning = TUNINGS.get(row, Tuning())
    ranker = cache(lambda: Ranker.from_bytes(left_out.read_bytes())) if row == "left-out" else whole.ranker
    revision = replace(
        whole, view=View(whole.view.snapshot, whole.view.encoder, tuning.links), tuning=tuning, ranker=ranker
    )
    options = SearchOptions(mode="graph" if row in VARIANTS else row)
    results = (search(lambda: revision, REWORDINGS.get(row, str)(query.text), options) for query in queries)
    return [{"ms": own.elapsed_ms, **measure(query, own.results)} for query, own in zip(queries, results, strict=True)]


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
    for row in arguments.row or ["auto", "graph", "flat", "dense", "bm25", *TUNINGS, *REWORDINGS]:
        cells = []
        times = []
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
