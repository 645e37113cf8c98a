"""The checkout beside an earlier release, each in processes of its own.

As a script, it answers searches from its input with their times, for `in_turns`.
"""

import io
import json
import os
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
TURN = 20  # questions that a side searches at a time, so that a slow minute of the machine hits every side


class Side(NamedTuple):
    name: str
    source: Path
    store: Path

    @property
    def environment(self) -> dict[str, str]:
        folders = (str(self.source / part) for part in ("", "core", "ingest", "router"))
        return {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}

    def command(self, collection: str, *arguments: object) -> list[str]:
        place = "--store", self.store, "--collection", collection, "--json"
        return [sys.executable, "-P", "-m", "graphsvc", *map(str, (*arguments, *place))]

    def timed(self, collection: str, *arguments: object) -> tuple[float, str]:
        started = time.perf_counter()
        command = self.command(collection, *arguments)
        done = subprocess.run(command, env=self.environment, stdout=subprocess.PIPE, text=True, check=True)
        return time.perf_counter() - started, done.stdout


def sides_in(folder: Path, release: str | None) -> list[Side]:
    """Each has a store of its own in `folder`, where the release's source is unpacked too."""
    if not release:
        return [Side("checkout", ROOT, folder / "checkout")]
    if not (source := folder / f"{release}-source").exists():
        archive = subprocess.run(["git", "archive", release], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(source, filter="data")
    return [Side(release, source, folder / release), *sides_in(folder, None)]


def in_turns(sides: Sequence[Side], collection: str, questions: Sequence[str]) -> None:
    """Prints the times of each side's searches, and of encoding the questions alone."""
    with ExitStack() as stack:
        workers = {}
        times = {}
        for name, side, task in [*((side.name, side, "search") for side in sides), ("floor", sides[-1], "encode")]:
            command = [sys.executable, "-P", __file__, str(side.store), collection, task]
            worker = subprocess.Popen(command, env=side.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            workers[name] = stack.enter_context(worker)
            times[name] = []
            worker.stdout.readline()
        for start in range(0, len(questions), TURN):
            for name, worker in workers.items():
                worker.stdin.write(json.dumps(questions[start : start + TURN]).encode() + b"\n")
                worker.stdin.flush()
                times[name] += json.loads(worker.stdout.readline())
    for name, own in times.items():
        median = statistics.median(own)
        slow = statistics.quantiles(own, n=20)[-1]
        print(f"{name}: a search's median {median:.1f} ms, p95 {slow:.1f} ms", flush=True)


def _answer(store: str, collection: str, task: str) -> None:
    from graphsvc import KnowledgeGraph

    run = partial(KnowledgeGraph(store, collection).search, mode="graph")
    if task == "encode":
        from graphsvc_core.models.encoders.loading import wanted_encoder
        from graphsvc_core.settings import load_settings

        run = wanted_encoder(load_settings()).question
    run("Ready?")
    print(flush=True)
    for line in sys.stdin:
        times = []
        for question in json.loads(line):
            started = time.perf_counter()
            run(question)
            times.append(1000 * (time.perf_counter() - started))
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    _answer(*sys.argv[1:])
