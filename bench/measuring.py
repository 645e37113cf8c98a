"""Time and memory of a step that runs in a process of its own."""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path


def peak_megabytes() -> float:
    """Of this process, with the pages of the files that it has mapped."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def memory() -> dict[str, float]:
    """On Linux. Mapped pages are shared between processes, and the system drops them when it needs the room."""
    sizes = dict(re.findall(r"(RssAnon|RssFile):\s*(\d+)", Path("/proc/self/status").read_text()))
    return {"own MB": int(sizes["RssAnon"]) / 1000, "mapped MB": int(sizes["RssFile"]) / 1000}


def latencies(run: Callable[[str], object], questions: Iterable[str]) -> dict[str, float]:
    times = []
    for question in questions:
        started = time.perf_counter()
        run(question)
        times.append(1000 * (time.perf_counter() - started))
    return {"median ms": statistics.median(times), "p95 ms": statistics.quantiles(times, n=20)[-1]}


def report(figures: dict[str, float]) -> None:
    """The last output of a step."""
    print(json.dumps({**figures, "peak MB": peak_megabytes()}))


def step(
    *command: object, python: object = sys.executable, environment: dict[str, str] | None = None
) -> dict[str, float]:
    """What the step reports, and the seconds that its process ran and spent on a core."""
    started = time.perf_counter()
    process = subprocess.Popen([str(python), *map(str, command)], env=environment, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The step {command} failed.")
    times = {"seconds": time.perf_counter() - started, "CPU seconds": usage.ru_utime + usage.ru_stime}
    return times | json.loads(output.splitlines()[-1])


def shown(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:,.{0 if value >= 200 else 2}f}" for name, value in figures.items())
