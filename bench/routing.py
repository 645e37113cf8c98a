"""The default router on the test splits: recall and time against the share of questions that skip the graph.

    python bench/routing.py DATA STORE [--plot FILE]

STORE holds a collection named after each set. They are then pooled into one. Run it on an idle machine.
"""

import argparse
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from pooling import POOLED, pool

from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import measure
from graphsvc.evaluation.plots import Chart, draw_charts
from graphsvc.evaluation.questions import LabelledQuestion, load_dataset
from graphsvc.search.query.reading import read_query
from graphsvc_core.settings import load_settings

SETS = ("2wiki", "hotpotqa", "musique", "nq")
RATES = np.linspace(0, 1, 11)


def run(store: str, collection: str, queries: list[LabelledQuestion]) -> dict[str, np.ndarray]:
    rows = []
    with closing(Collection(load_settings(store=store, collection=collection))) as graph:
        routing, view = graph.routing()
        graph.route("Ready?")
        for query in queries:
            question = read_query(view, query.text)  # which search needs anyway
            started = time.perf_counter()
            choice = routing.choose(view, question)
            row = {"decision ms": 1000 * (time.perf_counter() - started), "skips": choice.route == "flat"}
            row["expected"] = choice.features["graph_gain"]
            row["alike"] = graph.route(query.text.swapcase().removesuffix("?")).route == choice.route
            for mode in ("graph", "flat"):
                result = graph.search(query.text, mode=mode)
                row |= {mode: 100 * measure(query, result.results)["recall@5"], f"{mode} ms": result.elapsed_ms}
            rows.append(row)
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def skipping(table: dict[str, np.ndarray], skips: np.ndarray) -> tuple[float, float]:
    """Mean recall and milliseconds. `skips` is each question's chance of skipping."""
    recall, ms = (np.mean(skips * table[f"flat{of}"] + (1 - skips) * table[f"graph{of}"]) for of in ("", " ms"))
    return float(recall), float(ms)


def print_row(name: str, table: dict[str, np.ndarray]) -> None:
    recalls = skipping(table, table["skips"])[0], table["graph"].mean(), table["flat"].mean()
    shares = 100 * table["skips"].mean(), 100 * table["alike"].mean()
    cells = [f"{figure:.1f}" for figure in (*recalls, *shares)]
    print(f"| {name} | {' | '.join(cells)} | {np.median(table['decision ms']):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    queries = {name: load_dataset(arguments.data / name, "test").queries for name in SETS}
    print("| | auto | graph | flat | skipped | alike | decision ms |")
    for name in SETS:
        print_row(name, run(arguments.store, name, queries[name]))
    pool(arguments.store, SETS)
    print_row(POOLED, table := run(arguments.store, POOLED, [query for own in queries.values() for query in own]))

    place = table["expected"].argsort(kind="stable").argsort() / len(table["expected"])
    router = np.array([skipping(table, place < rate) for rate in RATES]) + np.array([0, table["decision ms"].mean()])
    random = np.array([skipping(table, np.full(len(place), rate)) for rate in RATES])
    print("\n| skipped | recall | ms | random: recall | ms |")
    for rate, *figures in np.column_stack([RATES, router, random]):
        print(f"| {rate:.0%} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")
    if arguments.plot:
        own = np.add(skipping(table, table["skips"]), [0, table["decision ms"].mean()])
        charts = [
            Chart(
                title,
                "Questions that skip the graph (%)",
                unit,
                {"router": (100 * RATES, router[:, at]), "random": (100 * RATES, random[:, at])},
                (100 * table["skips"].mean(), own[at]),
            )
            for at, (title, unit) in enumerate((("Recall@5", "Percent"), ("Time of a search", "Mean ms")))
        ]
        draw_charts(charts, arguments.plot)


if __name__ == "__main__":
    main()
