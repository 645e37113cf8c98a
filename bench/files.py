"""A sync of unchanged files, and peak memory against the size of the input. Run it on an idle machine.

    python bench/files.py CORPUS.jsonl [sync] [records] [text]

The large inputs repeat the corpus. In the text file each copy has its words in another order, so that no two passages
share their model work in memory. The `names` extractor keeps the time down.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 10_000
TEXT_BYTES = 50_000_000
COPIES = 10


def index(path: Path, store: Path, *options: str) -> tuple[float, float, dict]:
    """Seconds, peak megabytes and the result."""
    command = [sys.executable, "-m", "graphsvc", "index", path, "--store", store, "--extractor", "names", "--json"]
    started = time.perf_counter()
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE) as job:
        result = json.load(job.stdout)
        usage = os.wait4(job.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), result


def varied(text: str, copy: int) -> str:
    """Turns each run of lower-case words by `copy` places, which leaves the names as they are."""

    def turned(run: re.Match[str]) -> str:
        words = run[0].split()
        return " ".join(words[copy % len(words) :] + words[: copy % len(words)])

    return re.sub(r"\b[a-z]+(?: [a-z]+)+\b", turned, text)


def report(label: str, path: Path) -> None:
    store = path.with_suffix(".store")
    seconds, peak, result = index(path, store)
    snapshot = sum(file.stat().st_size for file in store.glob("cache/*/snapshot-*")) / 1e6
    print(
        f"{label}: {path.stat().st_size / 1e6:.0f} MB in, {result['usage']['passages_encoded']:,} passages encoded, "
        f"{seconds:.0f} s, peak {peak:.0f} MB, snapshot {snapshot:.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", default=["sync", "records", "text"])
    arguments = parser.parse_args()
    with arguments.corpus.open(encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    whole = "\n\n".join(record["text"] for record in records)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "sync" in arguments.parts:
            (files := folder / "files").mkdir()
            for at, text in zip(range(FILES), re.findall(r"[A-Z][^.\n]{20,90}\.", whole), strict=False):
                (files / f"{at}.txt").write_text(text, encoding="utf-8")
            index(files, folder / "store", "--sync")
            runs = [index(files, folder / "store", "--sync") for _ in range(5)]
            print(f"sync of {runs[0][2]['unchanged']:,} unchanged files: {statistics.median(r[0] for r in runs):.1f} s")
            for file in files.iterdir():
                file.touch()
            print(
                f"with new dates, so that all are read: {index(files, folder / 'store', '--sync')[0]:.1f} s", flush=True
            )
        for copies in (1, COPIES) if "records" in arguments.parts else ():
            with (path := folder / f"records-{copies}.jsonl").open("w", encoding="utf-8") as file:
                for copy in range(copies):
                    for at, record in enumerate(records):
                        print(
                            json.dumps({**record, "_id": f"{copy}-{at}"}),
                            file=file,
                        )
            report(f"the corpus x {copies}", path)
        if "text" in arguments.parts:
            copies = (varied(whole, copy) for copy in range(TEXT_BYTES // len(whole) + 1))
            (path := folder / "one.txt").write_text("\n\n".join(copies)[:TEXT_BYTES], encoding="utf-8")
            report("one text file", path)


if __name__ == "__main__":
    main()
