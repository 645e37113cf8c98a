"""Local extraction on all cores. Threads cannot share out its Python, so a long job on many cores uses processes."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from graphsvc_core.errors import ModelError
from graphsvc_core.records import CollectionSettings
from graphsvc_ingest.extractors import keep_torch_out, load_local_extractor
from graphsvc_ingest.extractors.protocol import Extractor, Findings, failed_extraction

PARSED_IN_THREADS = 300  # passages; for fewer, loading the pipeline again in each process would not pay
_MIN_CORES = 4  # for processes to pay: with fewer, the models fill them while one thread runs Python
_MAX_PROCESSES = 8  # each holds the pipeline, and the one writer keeps up with no more
_BATCH = 16  # passages that are parsed together
PARSED_AHEAD = (_MAX_PROCESSES + 2) * _BATCH
_IDLE_SECONDS = 20  # after which a process ends, until there is work again


class _Batch:
    """It starts when it is full, or when one of its findings is asked for."""

    def __init__(self, pool: Executor, extract: Callable[[list[tuple[str, str]]], list[Findings]]) -> None:
        self.passages: list[tuple[str, str]] = []
        self.future: Future[list[Findings]] | None = None
        self._pool = pool
        self._extract = extract

    def start(self) -> "Future[list[Findings]]":
        with _unless_killed():
            self.future = self.future or self._pool.submit(self._extract, self.passages)
        return self.future

    def result(self) -> list[Findings]:
        with _unless_killed():
            return self.start().result()


class ExtractionPool:
    """For one thread to use."""

    def __init__(self, threads: Executor, settings: CollectionSettings, models: Path | None) -> None:
        self._threads = threads
        self._model = settings, models
        self._extractor = load_local_extractor(settings, models)
        self._started = 0
        self._open: _Batch | None = None
        self._processes: Executor | None = None

    def start(self, title: str, text: str) -> Callable[[], Findings]:
        settings = self._model[0]
        if settings.extractor != "parser":
            return self._threads.submit(self._extractor.extract, title, text).result
        if self._started == PARSED_IN_THREADS and (count := _process_count()) > 1:
            self._processes = _processes(count, settings)
        self._started += 1
        if self._open is None or self._open.future:
            self._open = _Batch(self._processes or self._threads, partial(_extract, *self._model))
        batch = self._open
        row = len(self._open.passages)
        batch.passages.append((title, text))
        if len(batch.passages) == _BATCH:
            batch.start()
        return lambda: batch.result()[row]

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _process_count() -> int:
    """Within a container's quota of CPUs. A daemon may have no children."""
    from loky import cpu_count

    cores = int(cpu_count())
    if cores < _MIN_CORES or multiprocessing.current_process().daemon:
        return 1
    return min(cores, _MAX_PROCESSES)


def _processes(count: int, settings: CollectionSettings) -> Executor:
    """Unlike the standard library's, loky's processes do not run the user's script again."""
    from loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool: Executor = ProcessPoolExecutor(
        count, timeout=_IDLE_SECONDS, initializer=_set_up, initargs=(settings, os.getpid()), env=one_thread
    )
    return pool


def _set_up(settings: CollectionSettings, job: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job
    keep_torch_out(settings)
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(job,), daemon=True).start()


def _end_with(job: int) -> None:
    """A killed job reads no results, so a process could wait for ever to hand one in."""
    while os.getppid() == job:
        time.sleep(1)
    os._exit(1)


def _extract(settings: CollectionSettings, models: Path | None, passages: list[tuple[str, str]]) -> list[Findings]:
    extractor = load_local_extractor(settings, models)
    if together := getattr(extractor, "extract_all", None):
        with suppress(Exception):  # and then the one that fails is found
            return list(together(passages))
    return [_extract_one(extractor, *passage) for passage in passages]


def _extract_one(extractor: Extractor, title: str, text: str) -> Findings:
    try:
        return extractor.extract(title, text)
    except Exception as error:
        return failed_extraction(error)


@contextmanager
def _unless_killed() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise ModelError(
            "A parser process was killed, perhaps for lack of memory. Run the job again, and it resumes; "
            "LOKY_MAX_CPU_COUNT=1 keeps it to one process."
        ) from error
