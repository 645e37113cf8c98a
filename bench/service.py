"""The service under load from 16 clients, its memory, and its searches under a job. For an idle Linux machine.

    python bench/service.py DATASET STORE

STORE holds DATASET's collection, as bench/speed.py leaves it. Some documents are added to it, and deleted again.
"""

import argparse
import asyncio
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from graphsvc import Client

CLIENTS, QUESTIONS, ADDED = 16, 10_000, 300
HEAD = b"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


async def client(port: int, questions: Iterator[str], times: list[float], statuses: list[int]) -> None:
    """Speaks HTTP by hand, to leave the cores to the service."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for question in questions:
        body, started = json.dumps({"question": question}).encode(), time.perf_counter()
        writer.write(HEAD % len(body) + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
        times.append(1000 * (time.perf_counter() - started))
        statuses.append(int(answer.split()[1]))
    writer.close()


def load(label: str, port: int, questions: Iterator[str], memory: Callable[[], str]) -> None:
    async def run() -> None:
        await asyncio.gather(*(client(port, questions, times, statuses) for _ in range(CLIENTS)))

    times, statuses, started = [], [], time.perf_counter()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    arguments = parser.parse_args()
    command, place = (
        [sys.executable, "-m", "graphsvc"],
        ["--store", arguments.store, "--collection", arguments.dataset.name],
    )
    texts = [json.loads(line)["text"] for line in (arguments.dataset / "queries.jsonl").read_bytes().splitlines()]
    questions = (f"{text} ref{number}" for number, text in enumerate(itertools.cycle(texts)))  # no two alike
    serve = [*command, "serve", *place, "--port", "0", "--json", "--no-auth"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]

            def measure(label: str, asked: Iterator[str]) -> None:
                load(label, int(url.rpartition(":")[2]), asked, lambda: resident(server.pid))

            measure("while it starts", itertools.islice(questions, 200))
            for part in range(1, 5):
                measure(f"to question {part * QUESTIONS // 4:,}", itertools.islice(questions, QUESTIONS // 4))
            records = [
                {"id": f"bench-{at}", "text": f"Quenby Xylander asked: {texts[at % len(texts)]}"} for at in range(ADDED)
            ]
            with tempfile.TemporaryDirectory() as folder, Client(url) as remote:
                (path := Path(folder, "new.jsonl")).write_text("".join(json.dumps(record) + "\n" for record in records))
                job = subprocess.Popen([*command, "index", path, *place], stdout=subprocess.DEVNULL)
                measure("under an index job", itertools.takewhile(lambda _: job.poll() is None, questions))
                ended = time.perf_counter()
                while not remote.search("Quenby Xylander", 1).results[0].document_id.startswith("bench-"):
                    time.sleep(0.02)
                print(f"a new document was found {time.perf_counter() - ended:.1f} s after its job")
                # A deletion saves no snapshot, so the service has to build one, as a replica on another machine would.
                subprocess.run([*command, "delete", *(record["id"] for record in records), *place], check=True)
                ended = time.perf_counter()
                revision = remote.stats().revision
                while remote.search("Quenby Xylander", 1).revision != revision:
                    time.sleep(0.05)
                print(f"a deletion was seen {time.perf_counter() - ended:.1f} s after its job; {resident(server.pid)}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
