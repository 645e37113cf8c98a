"""The service under load from 16 clients in the mode `graph`, at rest and under writes. For an idle Linux machine.

    python bench/service.py DATASET FOLDER [--release COMMIT]

FOLDER is as bench/speed.py leaves it. Some documents are added to its stores, and deleted again.
"""

import argparse
import asyncio
import itertools
import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sides import Side, sides_in

from graphsvc import Client

CLIENTS = 16
QUESTIONS = 1600
WRITES = 20
KEY = "the-key-of-the-benchmark"
HEAD = (
    b"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + KEY.encode() + b"\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)


async def client(port: int, bodies: Iterator[dict[str, str]], times: list[float], statuses: list[int]) -> None:
    """Speaks HTTP by hand, to leave the cores to the service."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for fields in bodies:
        body = json.dumps(fields).encode()
        started = time.perf_counter()
        writer.write(HEAD % len(body) + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
        times.append(1000 * (time.perf_counter() - started))
        statuses.append(int(answer.split()[1]))
    writer.close()


def load(label: str, port: int, bodies: Iterator[dict[str, str]], memory: Callable[[], str]) -> None:
    async def run() -> None:
        await asyncio.gather(*(client(port, bodies, times, statuses) for _ in range(CLIENTS)))

    times = []
    statuses = []
    started = time.perf_counter()
    asyncio.run(run())
    print(
        f"{label}: {len(times) / (time.perf_counter() - started):.0f} searches/s, "
        f"median {statistics.median(times):.0f} ms, p99 {statistics.quantiles(times, n=100)[-1]:.0f} ms, "
        f"{sum(s != 200 for s in statuses)} errors; {memory()}",
        flush=True,
    )


def resident(pid: int) -> str:
    sizes = dict(re.findall(r"(VmRSS|VmHWM):\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))
    return f"resident {int(sizes['VmRSS']) / 1000:.0f} MB, peak {int(sizes['VmHWM']) / 1000:.0f} MB"


def write_steadily(remote: Client, texts: list[str]) -> list[str]:
    """A document a second, or as fast as the service stores them."""
    ids = [f"bench-{at}" for at in range(len(texts))]
    for id, text in zip(ids, texts, strict=True):
        due = time.monotonic() + 1
        remote.add({"id": id, "text": f"Quenby Xylander asked: {text}"})
        time.sleep(max(due - time.monotonic(), 0))
    return ids


def measure(side: Side, collection: str, texts: list[str], writes: int) -> None:
    questions = (f"{text} ref{number}" for number, text in enumerate(itertools.cycle(texts)))  # no two alike
    serve = side.command(collection, "serve", "--port", 0)
    environment = {**side.environment, "GRAPHSVC_API_KEY": KEY}
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]

            def under(label: str, asked: Iterator[str], mode: str = "graph") -> None:
                bodies = ({"question": question, "mode": mode} for question in asked)
                load(f"{side.name}, {label}", int(url.rpartition(":")[2]), bodies, lambda: resident(server.pid))

            under("while it starts", itertools.islice(questions, 200))
            under("at rest", itertools.islice(questions, QUESTIONS))
            under("in the mode auto", itertools.islice(questions, QUESTIONS // 4), "auto")
            if not writes:
                return
            with Client(url, api_key=KEY) as remote, ThreadPoolExecutor(1) as pool:
                write_steadily(remote, texts[-1:])  # starts the indexer
                writer = pool.submit(write_steadily, remote, texts[:writes])
                under(f"under {writes} writes", itertools.takewhile(lambda _: not writer.done(), questions))
                remote.delete(writer.result())
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release")
    arguments = parser.parse_args()
    texts = [json.loads(line)["text"] for line in (arguments.dataset / "queries.jsonl").read_bytes().splitlines()]
    for side in sides_in(arguments.folder, arguments.release):
        measure(side, arguments.dataset.name, texts, WRITES if side.name == "checkout" else 0)


if __name__ == "__main__":
    main()
