"""Indexing, the mode `graph` and start-up, beside the encoder alone and an earlier release. Use an idle machine.

    python bench/speed.py DATASET FOLDER [--release COMMIT]

A side whose store in FOLDER has the collection already is not indexed again.
"""

import argparse
import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from sides import Side, in_turns, sides_in

from graphsvc_core.models.encoders.encoder import encoding_threads
from graphsvc_core.models.encoders.loading import wanted_encoder
from graphsvc_core.settings import load_settings

REPEATS = 5
QUESTIONS = 500


def encoder_rate(corpus: Path) -> float:
    """Passages a second, on every core: the floor, and a yardstick for a machine whose speed varies."""
    with corpus.open(encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in islice(file, 300)]
    return _rate(texts)


def _rate(texts: list[str]) -> float:
    encoder = wanted_encoder(load_settings())
    started = time.perf_counter()
    with ThreadPoolExecutor(encoding_threads()) as pool:
        return len(list(pool.map(encoder.question, texts))) / (time.perf_counter() - started)


def index(side: Side, dataset: Path) -> None:
    seconds, output = side.timed(dataset.name, "index", dataset / "corpus.jsonl")
    if json.loads(output)["unchanged"]:
        print(f"{side.name}: index again, unchanged, {seconds:.1f} s")
        return
    rows = map(
        json.loads,
        subprocess.check_output(side.command(dataset.name, "export")[:-1], env=side.environment).splitlines(),
    )
    texts = [row["text"] for row in rows if row["kind"] == "passage"]
    floor = _rate(texts[:: len(texts) // 400 + 1])
    print(
        f"{side.name}: index {seconds:.0f} s, {len(texts) / seconds:.1f} passages/s; the encoder alone {floor:.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release")
    arguments = parser.parse_args()
    sides = sides_in(arguments.folder, arguments.release)
    name = arguments.dataset.name
    for side in sides:
        index(side, arguments.dataset)
    questions = [json.loads(line)["text"] for line in (arguments.dataset / "queries.jsonl").read_bytes().splitlines()]
    in_turns(sides, name, questions[:QUESTIONS])
    starts = [
        [side.timed(name, "search", questions[0], "--mode", "graph")[0] for side in sides] for _ in range(REPEATS)
    ]
    for side, seconds in zip(sides, zip(*starts, strict=True), strict=True):
        print(f"{side.name}: a search from a cold process, median {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    main()
