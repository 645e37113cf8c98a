"""Indexing rate and peak memory, and search and start-up times, through the command line. Run it on an idle machine.

    python bench/speed.py DATASET STORE

If STORE has the collection named after DATASET already, its indexing is not timed.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from measuring import latencies, shown

from graphsvc_core.models.encoders.encoder import encoding_threads
from graphsvc_core.models.encoders.loading import wanted_encoder
from graphsvc_core.settings import load_settings

REPEATS = 7


def timed(*arguments: object) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "graphsvc", *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True
    )
    return time.perf_counter() - started, done.stdout


def encoder_rate(corpus: Path) -> float:
    """A yardstick for the machine, whose speed may vary from run to run."""
    with corpus.open(encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in islice(file, 300)]
    encoder, started = wanted_encoder(load_settings()), time.perf_counter()
    with ThreadPoolExecutor(encoding_threads()) as pool:
        return len(list(pool.map(encoder.question, texts))) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    arguments = parser.parse_args()
    place = ["--store", arguments.store, "--collection", arguments.dataset.name, "--json"]
    corpus = arguments.dataset / "corpus.jsonl"

    print(f"the encoder alone: {encoder_rate(corpus):.0f} passages/s")
    seconds, output = timed("index", corpus, *place)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    stats = json.loads(timed("stats", *place)[1])
    print({name: stats[name] for name in ("documents", "passages", "entities", "facts", "synonyms")})
    if not json.loads(output)["unchanged"]:
        print(f"index: {seconds:.0f} s, {stats['passages'] / seconds:.1f} passages/s, peak {peak:.0f} MB")
    print(f"index again, unchanged: {timed('index', corpus, *place)[0]:.1f} s")

    results = [
        json.loads(line)
        for line in timed("search", "--queries", arguments.dataset / "queries.jsonl", *place)[1].splitlines()
    ]
    warm = [result["elapsed_ms"] for result in results[1:]]
    print(f"warm search: median {statistics.median(warm):.1f} ms, p95 {statistics.quantiles(warm, n=20)[-1]:.1f} ms")
    floor = latencies(wanted_encoder(load_settings()).question, [result["question"] for result in results])
    print(f"encoding the questions alone: {shown(floor)}")
    for label, command in (("cold search", ["search", results[0]["question"], *place[:-1]]), ("--help", ["--help"])):
        print(f"{label}: median {statistics.median(timed(*command)[0] for _ in range(REPEATS)):.2f} s")

    with tempfile.TemporaryDirectory() as folder:
        (note := Path(folder, "note.jsonl")).write_text('{"id": "bench", "text": "Ada Quill lived in Kelmouth."}')
        print(f"index one more document, snapshot included: {timed('index', note, *place)[0]:.1f} s")
    timed("delete", "bench", *place)


if __name__ == "__main__":
    main()
