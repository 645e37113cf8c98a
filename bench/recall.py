"""Recall on the test splits, as a Markdown table. Indexes each set into STORE first, if it is not there.

python bench/recall.py DATA STORE [--extractor names] [--mode MODE]... [--set NAME]...
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

SETS = ("2wiki", "hotpotqa", "musique", "nq", "news")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--extractor", default="parser")
    parser.add_argument("--mode", action="append")
    parser.add_argument("--set", action="append")
    arguments = parser.parse_args()
    modes, sets = arguments.mode or ["graph", "flat", "dense", "bm25"], arguments.set or SETS
    cells: dict[str, list[str]] = {mode: [] for mode in modes}
    for name in sets:
        command = ["eval", arguments.data / name, "--index", "--store", arguments.store, "--json"]
        done = subprocess.run(
            [sys.executable, "-m", "graphsvc", *command, *(f"--mode={mode}" for mode in modes)],
            env={**os.environ, "GRAPHSVC_EXTRACTOR": arguments.extractor},
            stdout=subprocess.PIPE,
            check=True,
        )
        for mode, figures in json.loads(done.stdout)["modes"].items():
            first = "" if "evidence@5" in figures else f"{figures['recall@2']['mean']:.1f} / "
            cells[mode].append(
                first + "{mean:.1f} ({low:.1f}-{high:.1f})".format(**figures.get("evidence@5", figures["recall@5"]))
            )
    print(f"| Mode | {' | '.join(sets)} |\n|---|{'---|' * len(sets)}")
    for mode, row in cells.items():
        print(f"| `{mode}` | {' | '.join(row)} |")


if __name__ == "__main__":
    main()
