"""A progress bar with rate and time left. Where stderr is a log, a plain line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar

from graphsvc_core.progress import Progress

_LOG_SECONDS = 10.0


class _Meter(Progress):
    def __init__(self, bar: Bar | None) -> None:
        self._bar = bar
        self._task: TaskID | None = None
        self.begin("", "", None)

    def begin(self, stage: str, unit: str, total: float | None) -> None:
        self._stage = stage
        self._unit = unit
        self._total = total
        self._count = 0
        self._work = 0.0
        self._skipped = 0.0
        self._began = self._logged = time.monotonic()
        if self._bar and stage:
            if self._task is not None:
                self._bar.remove_task(self._task)
            self._task = self._bar.add_task(stage, total=total, figures="")
            self._bar.start()

    def advance(self, count: int, work: float) -> None:
        self._count += count
        self._work += work
        if not count:
            self._skipped += work  # unchanged input passes at once, and says nothing about the time left
        if self._bar and self._task is not None:
            self._bar.update(self._task, completed=self._work, figures=self._figures())
        elif time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            share = f"{min(self._work / self._total, 1):.0%}, " if self._total else ""
            print(f"{self._stage}: {share}{self._figures()}", file=sys.stderr)

    def _figures(self) -> str:
        elapsed = max(time.monotonic() - self._began, 1e-6)
        rate = self._count / elapsed
        figures = f"{self._count:,} {self._unit}, {rate:,.{0 if rate >= 10 else 2}f}/s"
        if self._total and self._work > self._skipped:
            left = max(self._total - self._work, 0) * elapsed / (self._work - self._skipped)
            figures += f", {timedelta(seconds=round(left))} left"
        return figures


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Meter(None)
        return
    columns = (
        TextColumn("{task.description}"),
        BarColumn(24),
        TaskProgressColumn(),
        TextColumn("{task.fields[figures]}"),
    )
    bar = Bar(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    )
    try:
        yield _Meter(bar)
    finally:
        if bar.live.is_started:
            bar.stop()
