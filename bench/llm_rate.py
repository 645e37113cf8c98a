"""How busy extraction keeps a server that takes 200 ms a call, at a concurrency of 32.

    python bench/llm_rate.py CORPUS.jsonl

The server is the tests' scripted one, in a process of its own. The figure is of a whole indexing job.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from graphsvc import KnowledgeGraph

DELAY = 0.2
CONCURRENCY = 32
DOCUMENTS = 1000


def serve(urls: "multiprocessing.Queue[str]") -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from chat_support import ChatServer, sensible

    server = ChatServer()
    server.script = lambda call: time.sleep(DELAY) or sensible(call)
    urls.put(server.url)
    server.ended.wait()


def report(stage: str, calls: float, seconds: float) -> None:
    rate = calls / seconds
    print(f"{stage}: {calls:.0f} calls, {rate:.0f}/s, {rate / (CONCURRENCY / DELAY):.0%} of the ideal rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    with parser.parse_args().corpus.open(encoding="utf-8") as file:
        records = [json.loads(line) for line in islice(file, DOCUMENTS)]
    urls: multiprocessing.Queue[str] = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[urls], daemon=True).start()
    os.environ.update(
        GRAPHSVC_LLM_URL=urls.get(), GRAPHSVC_LLM_MODEL="scripted", GRAPHSVC_LLM_CONCURRENCY=str(CONCURRENCY)
    )

    with tempfile.TemporaryDirectory() as folder, KnowledgeGraph(folder) as graph:
        started = time.perf_counter()
        calls = graph.add(records).usage["llm_calls"]
        report("indexing", calls, time.perf_counter() - started)


if __name__ == "__main__":
    main()
