"""Local extraction on all cores. It is mostly Python, which threads cannot share out, so a long job uses processes."""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from pathlib import Path

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoder import encoding_threads
from graphsvc_core.records import CollectionSettings, Extraction
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, load_local_extractor

PARSED_IN_THREADS = 300  # passages; for fewer, loading the pipeline again in each process would not pay
_MAX_PROCESSES = 8  # each takes about 300 MB, and the one writer keeps up with no more
_IDLE_SECONDS = 20  # after which a process ends, as it must if the job is killed


class ExtractionPool:
    """For one thread to use."""

    def __init__(self, threads: Executor, settings: CollectionSettings, models: Path | None) -> None:
        self._threads = threads
        self._model = settings, models
        self._extractor = load_local_extractor(settings, models)
        self._started = 0
        self._processes: Executor | None = None
        may_fork = not multiprocessing.current_process().daemon
        self._count = min(encoding_threads(), _MAX_PROCESSES) if settings.extractor == "parser" and may_fork else 1

    def start(self, title: str, text: str) -> Callable[[], Extraction]:
        self._started += 1
        if self._count == 1 or self._started <= PARSED_IN_THREADS:
            return self._threads.submit(self._extractor.extract, title, text).result
        self._processes = self._processes or _processes(self._count, self._model[0])
        try:
            future = self._processes.submit(_extract, *self._model, title, text)
        except BrokenExecutor as error:
            raise _killed() from error

        def result() -> Extraction:
            try:
                return future.result()
            except BrokenExecutor as error:
                raise _killed() from error

        return result

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _processes(count: int, settings: CollectionSettings) -> Executor:
    """Unlike the standard library's, loky's processes do not run the user's script again."""
    from loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    pool: Executor = ProcessPoolExecutor(
        count, timeout=_IDLE_SECONDS, initializer=_set_up, initargs=(settings,), env=one_thread
    )
    return pool


def _set_up(settings: CollectionSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job
    if settings.spacy_model == DEFAULT_SPACY_MODEL:
        # spaCy imports torch wherever it is installed, at 500 MB a process. This pipeline does not use it.
        sys.modules.setdefault("torch", None)  # type: ignore[arg-type]


def _extract(settings: CollectionSettings, models: Path | None, title: str, text: str) -> Extraction:
    return load_local_extractor(settings, models).extract(title, text)


def _killed() -> ModelError:
    return ModelError("A parser process was killed, perhaps for lack of memory. Run the job again; it resumes.")
