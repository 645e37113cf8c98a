"""Passage sets: calibrated on half of the test questions and measured on the rest, and then over random halves.

    python bench/guarantees.py DATA STORE [--set NAME]...

STORE holds a collection named after each set. Nothing is written to it. The ranker was fitted to the dev splits.
"""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np

from graphsvc.collection import Collection
from graphsvc.evaluation.coverage import passage_covering
from graphsvc.evaluation.labels import evidence_score
from graphsvc.evaluation.questions import load_dataset
from graphsvc.evaluation.runs import rankings_of
from graphsvc.search.coverage.passage_sets import passage_threshold
from graphsvc_core.errors import CoverageError
from graphsvc_core.settings import load_settings

SETS = ("hotpotqa", "nq", "musique")
LEVELS = (0.8, 0.9)
SPLITS = 200


def over_splits(scores: list[float], count: int, level: float) -> str:
    """Mean coverage, and its standard error."""
    random = np.random.default_rng(0)
    shares = []
    for _ in range(SPLITS):
        shuffled = random.permutation(scores)
        try:
            shares.append(100 * np.mean(shuffled[count:] >= passage_threshold(shuffled[:count].tolist(), level)))
        except CoverageError:
            return "refused"
    return f"{np.mean(shares):.2f} ± {np.std(shares, ddof=1) / np.sqrt(SPLITS):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--set", action="append")
    arguments = parser.parse_args()
    print("| set | level | coverage | mean size | fixed k | over random splits |")
    for name in arguments.set or SETS:
        with closing(Collection(load_settings(store=arguments.store, collection=name))) as graph:
            ranked = list(rankings_of(graph, load_dataset(arguments.data / name, "test").queries, "auto"))
        dev = ranked[::2]
        test = ranked[1::2]
        scores = [evidence_score(*pair) for pair in dev + test]
        for level in LEVELS:
            try:
                row = passage_covering(test, passage_threshold(scores[: len(dev)], level), level)
            except CoverageError as error:
                print(f"| {name} | {level} | {error} |")
                continue
            figures = row.coverage, row.mean_size, row.fixed_k, over_splits(scores, len(dev), level)
            print(f"| {name} | {level} | {' | '.join(map(str, figures))} |", flush=True)


if __name__ == "__main__":
    main()
