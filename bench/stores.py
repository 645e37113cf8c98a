"""The same data set in SQLite and in Neo4j: indexing, a new process's start, warm searches, copying, and equality.

    python bench/stores.py DATASET neo4j://127.0.0.1

Run it on an idle machine. It adds a collection with a new name to the server, and leaves it there.
"""

import argparse
import json
import os
import secrets
import statistics
import tempfile
from pathlib import Path

from speed import timed

QUESTIONS = 500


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
            results = [
                json.loads(line)
                for line in timed("search", "--queries", questions, "--json", "--store", store)[1].splitlines()
            ]
            print(f"{name}: warm search, median {statistics.median(result['elapsed_ms'] for result in results):.1f} ms")
            outputs.append(([result["results"] for result in results], timed("export", "--store", store)[1]))
        print(f"equal results: {outputs[0][0] == outputs[1][0]}; equal exports: {outputs[0][1] == outputs[1][1]}")
        seconds, _ = timed("copy", "--store", arguments.address, "--to", f"{folder}/copy")
        print(f"copy from Neo4j to a folder {seconds:.0f} s")


if __name__ == "__main__":
    main()
