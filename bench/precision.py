"""Precision against the share of questions that are answered, and whether `--precision` keeps its promise.

    python bench/precision.py DATA STORE PLOT [--limit 80]

STORE holds a collection named after each set. The promise is tried on their test questions together.
"""

import argparse
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from graphsvc.collection import Collection
from graphsvc.conformal.precision import Outcome, precision_bar
from graphsvc.evaluation.plots import Chart, draw_charts
from graphsvc.evaluation.questions import load_dataset
from graphsvc.training.calibration import outcomes_of
from graphsvc_core.errors import CoverageError
from graphsvc_core.settings import load_settings

SETS = ("nq", "2wiki", "hotpotqa")
LEVELS = (0.7, 0.75, 0.8)
SPLITS = 200


def report(by_set: dict[str, list[Outcome]], plot: Path) -> None:
    lines = {}
    for name, outcomes in by_set.items():
        right = [outcome.is_right for outcome in sorted(outcomes, reverse=True)]
        counts = np.arange(1, len(right) + 1)
        lines[name] = (100 * counts / len(right))[4:], (100 * np.cumsum(right) / counts)[4:]
    draw_charts([Chart("The reader span", "answered, most confident first (%)", "right (%)", lines)], plot)

    pooled = [outcome for outcomes in by_set.values() for outcome in outcomes]
    for level in LEVELS:
        random = np.random.default_rng(0)
        kept = []
        for _ in range(SPLITS):
            shuffled = [pooled[at] for at in random.permutation(len(pooled))]
            half = len(pooled) // 2
            with suppress(CoverageError):
                bar = precision_bar(shuffled[:half], level)
                kept.append([outcome.is_right for outcome in shuffled[half:] if outcome.confidence >= bar])
        precisions = np.array([np.mean(own) for own in kept if own])
        print(
            f"{level}: promised in {len(kept)} of {SPLITS} splits, with a mean precision of {precisions.mean():.1%}; "
            f"the other half was below the level in {np.sum(precisions < level)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "plot"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--limit", type=int, default=80)
    arguments = parser.parse_args()
    by_set = {}
    for name in SETS:
        questions = load_dataset(arguments.data / name, "test").sampled(arguments.limit).queries
        with closing(Collection(load_settings(store=str(arguments.store), collection=name))) as collection:
            by_set[name] = outcomes_of(collection, questions, "auto")
    report(by_set, arguments.plot)


if __name__ == "__main__":
    main()
