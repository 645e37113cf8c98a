"""Indexing through Ray beside a local job on the same cores, and again with a worker killed. For an idle Linux machine.

    python bench/cluster.py DATASET

The cluster is that of the tests: a head, and two workers of one core each, on this machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from graphsvc import KnowledgeGraph

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from ray_support import ENVIRONMENT, RayCluster


def index(corpus: Path, *options: str, kill: tuple[RayCluster, float] | None = None) -> tuple[float, list[str]]:
    """Return the job's seconds and the collection's export. `kill` says whose last worker dies, and after how long."""
    with tempfile.TemporaryDirectory() as store:
        command = [sys.executable, "-m", "graphsvc", "index", str(corpus), "--store", store, *options]
        started = time.perf_counter()
        with subprocess.Popen(command, env={**os.environ, **ENVIRONMENT}, stdout=subprocess.DEVNULL) as job:
            if kill:
                cluster, delay = kill
                time.sleep(delay)
                cluster.kill_last_node()
        seconds = time.perf_counter() - started
        if job.returncode:
            raise SystemExit(f"The job failed with status {job.returncode}.")
        with KnowledgeGraph(store) as graph:
            return seconds, list(graph.export())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    corpus = parser.parse_args().dataset / "corpus.jsonl"
    local_seconds, expected = index(corpus)
    print(f"a local job: {local_seconds:.0f} s", flush=True)
    with RayCluster() as cluster:
        seconds, export = index(corpus, "--ray", cluster.address)
        print(f"Ray: {seconds:.0f} s; the same export: {export == expected}", flush=True)
        seconds, export = index(corpus, "--ray", cluster.address, kill=(cluster, seconds / 2))
        print(f"Ray, with a worker killed halfway: {seconds:.0f} s; the same export: {export == expected}")


if __name__ == "__main__":
    main()
