"""The cost of oversized input, and of many collections and uploads. For Linux.

python bench/limits.py inputs | collections | uploads
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import docx
import httpx2

from graphsvc import KnowledgeGraph

COMMAND = [sys.executable, "-m", "graphsvc"]


def blank_lines(folder: Path, count: int) -> Path:
    (path := folder / "a.txt").write_text("Alice Brown" + "\n" * count + "met Carl Dunn.")
    return path


def empty_paragraphs(folder: Path, count: int) -> Path:
    (document := docx.Document()).add_paragraph("Alice Brown rows.")
    document.save(str(folder / "plain"))
    with zipfile.ZipFile(folder / "plain") as old, zipfile.ZipFile(folder / "a.docx", "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<w:body>", b"<w:body>" + b"<w:p/>" * count))
    return folder / "a.docx"


def long_title(folder: Path, count: int) -> Path:
    (path := folder / "a.jsonl").write_text(json.dumps({"title": "Long " * (count // 5), "text": "Alice Brown rows."}))
    return path


def inputs(folder: Path) -> None:
    cases: dict[Callable[[Path, int], Path], tuple[int, ...]] = {
        blank_lines: (1, 50_000, 500_000, 5_000_000),
        empty_paragraphs: (95_000, 950_000, 3_000_000),
        long_title: (50_000, 500_000),
    }
    for make, counts in cases.items():
        for count in counts:
            store = folder / f"{make.__name__}{count}"
            path = make(folder, count)
            began = time.perf_counter()
            job = subprocess.Popen(
                [*COMMAND, "index", path, "--store", store, "--extractor", "names"],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(job.pid, 0)
            seconds = time.perf_counter() - began
            with KnowledgeGraph(store) as graph:
                search = min(graph.search("Alice Brown").elapsed_ms for _ in range(5))
            figures = f"{seconds:.1f} s, {usage.ru_maxrss / 1000:.0f} MB, a search {search:.1f} ms"
            print(f"{make.__name__} {count:,}: exit {os.waitstatus_to_exitcode(status)}, {figures}")


@contextmanager
def serving(store: Path) -> Iterator[tuple[httpx2.Client, Callable[[], str]]]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    command = [*COMMAND, "serve", "--store", str(store), "--port", "0", "--json", "--no-auth"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:

        def held() -> str:
            process = Path(f"/proc/{server.pid}")
            status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
            now, peak, threads = (int(status[name].split()[0]) for name in ("VmRSS", "VmHWM", "Threads"))
            descriptors = len(list((process / "fd").iterdir()))
            return f"{now // 1000} MB (peak {peak // 1000}), {threads} threads, {descriptors} descriptors"

        try:
            with httpx2.Client(base_url=json.loads(server.stdout.readline())["url"], timeout=300) as http:
                yield http, held
        finally:
            server.terminate()


def collections(folder: Path) -> None:
    for at in range(300):
        with KnowledgeGraph(folder, f"c{at}", extractor="names") as graph:
            graph.add(f"Alice Brown rows boat {at}.")
            graph.search("Alice")
    with serving(folder) as (http, held):
        for turn in range(1, 4):
            asked = ({"question": "Who rows?", "collection": f"c{at}"} for at in range(300))
            statuses = Counter(http.post("/v1/search", json=body).status_code for body in asked)
            print(f"turn {turn}: {dict(statuses)}, {held()}")


def uploads(folder: Path) -> None:
    files = {"files": ("a.pdf", os.urandom(48_000_000))}
    with serving(folder) as (http, held), ThreadPoolExecutor(20) as pool:
        statuses = Counter(pool.map(lambda _: http.post("/v1/documents", files=files).status_code, range(20)))
        print(f"twenty uploads of 48 MB: {dict(statuses)}, {held()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"inputs": inputs, "collections": collections, "uploads": uploads}[sys.argv[1]](Path(scratch))
