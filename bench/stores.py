"""The same data set in SQLite and in Neo4j: indexing, a new process's start, warm searches, copying, and equality.

    python bench/stores.py DATASET neo4j://127.0.0.1

Run it on an idle machine. It adds a collection with a new name to the server, and leaves it there.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUESTIONS = 500


def timed(*arguments: object) -> tuple[float, str]:
    """Return the seconds that a command takes, and its output."""
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-m", "graphsvc", *map(str, arguments)], text=True)
    return time.perf_counter() - started, output


def vector_index_cost(folder_store: str, address: str) -> None:
    """A copy does no model work, so it shows what storing costs."""
    for wanted in ("false", "true"):
        os.environ["NEO4J_VECTOR_INDEX"] = wanted
        timed("collections", "drop", os.environ["GRAPHSVC_COLLECTION"], "--store", address)
        seconds, _ = timed("copy", "--store", folder_store, "--to", address)
        print(f"copy to Neo4j, with NEO4J_VECTOR_INDEX={wanted}: {seconds:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("address")
    arguments = parser.parse_args()
    os.environ["GRAPHSVC_COLLECTION"] = f"bench-{secrets.token_hex(4)}"
    with tempfile.TemporaryDirectory() as folder:
        stores = {"Neo4j": arguments.address, "SQLite": f"{folder}/store"}
        questions = Path(folder, "questions.jsonl")
        questions.write_bytes(b"\n".join((arguments.dataset / "queries.jsonl").read_bytes().splitlines()[:QUESTIONS]))
        os.environ["GRAPHSVC_CACHE_DIR"] = f"{folder}/cache"
        for name, store in stores.items():
            print(
                f"{name}: index {timed('index', arguments.dataset / 'corpus.jsonl', '--store', store)[0]:.0f} s",
                flush=True,
            )

        os.environ["GRAPHSVC_CACHE_DIR"] = f"{folder}/new-cache"
        seconds, _ = timed("search", "Who?", "--store", arguments.address)
        print(f"Neo4j: first search with only the address {seconds:.1f} s")
        outputs = []
        for name, store in stores.items():
            _, output = timed("search", "--queries", questions, "--mode", "graph", "--json", "--store", store)
            results = list(map(json.loads, output.splitlines()))
            print(f"{name}: warm search, median {statistics.median(result['elapsed_ms'] for result in results):.1f} ms")
            outputs.append(([result["results"] for result in results], timed("export", "--store", store)[1]))
        print(f"equal results: {outputs[0][0] == outputs[1][0]}; equal exports: {outputs[0][1] == outputs[1][1]}")
        seconds, _ = timed("copy", "--store", arguments.address, "--to", f"{folder}/copy")
        print(f"copy from Neo4j to a folder {seconds:.0f} s")
        vector_index_cost(stores["SQLite"], arguments.address)


if __name__ == "__main__":
    main()
