"""Local extraction on all cores. It is mostly Python, which threads cannot share out, so a long job uses processes."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from pathlib import Path

from graphsvc_core.errors import ModelError
from graphsvc_core.records import CollectionSettings
from graphsvc_ingest.extractors import keep_torch_out, load_local_extractor
from graphsvc_ingest.extractors.protocol import Findings

PARSED_IN_THREADS = 300  # passages; for fewer, loading the pipeline again in each process would not pay
_MAX_PROCESSES = 8  # each holds the pipeline, and the one writer keeps up with no more
_IDLE_SECONDS = 20  # after which a process ends, until there is work again


class ExtractionPool:
    """For one thread to use."""

    def __init__(self, threads: Executor, settings: CollectionSettings, models: Path | None) -> None:
        self._threads = threads
        self._model = settings, models
        self._extractor = load_local_extractor(settings, models)
        self._started = 0
        self._processes: Executor | None = None

    def start(self, title: str, text: str) -> Callable[[], Findings]:
        settings = self._model[0]
        if self._started == PARSED_IN_THREADS and settings.extractor == "parser" and (count := _process_count()) > 1:
            self._processes = _processes(count, settings)
        self._started += 1
        if not self._processes:
            return self._threads.submit(self._extractor.extract, title, text).result
        try:
            future = self._processes.submit(_extract, *self._model, title, text)
        except BrokenExecutor as error:
            raise _killed() from error

        def result() -> Findings:
            try:
                return future.result()
            except BrokenExecutor as error:
                raise _killed() from error

        return result

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _process_count() -> int:
    """Within a container's quota of CPUs. A daemon may have no children."""
    from loky import cpu_count

    return 1 if multiprocessing.current_process().daemon else min(int(cpu_count()), _MAX_PROCESSES)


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


def _extract(settings: CollectionSettings, models: Path | None, title: str, text: str) -> Findings:
    return load_local_extractor(settings, models).extract(title, text)


def _killed() -> ModelError:
    return ModelError(
        "A parser process was killed, perhaps for lack of memory. Run the job again, and it resumes; "
        "LOKY_MAX_CPU_COUNT=1 keeps it to one process."
    )
