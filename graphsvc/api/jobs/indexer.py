"""The process that takes jobs from the queue and indexes them. It ends with the jobs, or when its input closes."""

import _thread
import faulthandler
import json
import logging
import logging.config
import os
import secrets
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from graphsvc.api.http.responses import describe
from graphsvc.api.jobs.uploads import unpacked
from graphsvc.api.runtime.logs import LOG_CONFIG, event
from graphsvc.results import IndexResult
from graphsvc.snapshot.build.refresh import current_snapshot, without_merging
from graphsvc_core.errors import GraphsvcError, StoreError, UnfinishedCopyError, UnfinishedRebuildError
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings, load_settings
from graphsvc_core.stores import open_queue, open_store
from graphsvc_core.stores.jobs import JobQueue, QueuedJob, Status
from graphsvc_core.stores.lease import LEASE_SECONDS
from graphsvc_ingest.jobs import index_files, index_records
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.survey import FileJob
from graphsvc_ingest.plan.tasks import Extras
from graphsvc_ingest.readers.records import read_records
from graphsvc_ingest.run.workers import Models

MAX_ATTEMPTS = 3  # of a job under which the process keeps dying
_IDLE_SECONDS = 60.0  # for which loaded models are kept for a next job
_POLL_SECONDS = 0.2
_REPORT_SECONDS = 1.0
_RETRY_SECONDS = 5.0
_STOP_SECONDS = 5.0
_MAX_WARNINGS = 50
_NICENESS = 10  # searches come first


class _Report(Progress, logging.Handler):
    """A job's progress and warnings, which its heartbeat carries to the queue."""

    def __init__(self) -> None:
        logging.Handler.__init__(self, logging.WARNING)
        self.warnings: list[str] = []
        self.begin("Starting", "", None)

    def begin(self, stage: str, unit: str, total: float | None) -> None:
        self._stage = stage
        self._total = total
        self._work = 0.0

    def advance(self, count: int, work: float) -> None:
        self._work += work

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append(record.getMessage())

    def detail(self) -> str:
        share = round(min(self._work / self._total, 1), 3) if self._total else None
        return json.dumps({"progress": {"stage": self._stage, "share": share}})


def run_job(queue: JobQueue, job: QueuedJob, payload: bytes, owner: str, settings: Settings) -> None:
    report = _Report()
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_REPORT_SECONDS):
            with suppress(StoreError):  # a job that lapses is run again, which changes nothing that is done
                if not (queue.update(job.id, owner, "running", report.detail(), LEASE_SECONDS) or ended.is_set()):
                    _give_up()  # it was cancelled, or another indexer has it
                    return

    threading.Thread(target=beat, daemon=True).start()
    logging.getLogger("graphsvc").addHandler(report)
    status: Status = "queued"
    detail: dict[str, Any] = {}
    pause = 0.0
    try:
        if job.attempts > MAX_ATTEMPTS:
            message = f"The indexer died on this upload {MAX_ATTEMPTS} times. A file may be malformed, or too large."
            status = "failed"
            detail = GraphsvcError(message).to_dict()
        else:
            detail = _index(payload, settings.model_copy(update={"collection": job.collection}), report)
            status = "done"
    except Exception as error:
        if getattr(error, "retryable", False) or isinstance(error, UnfinishedCopyError | UnfinishedRebuildError):
            detail = {"progress": {"stage": "Waiting for the collection", "share": None}}
            pause = _RETRY_SECONDS
        else:
            status = "failed"
            detail = describe(error)[1]
    finally:
        ended.set()
        logging.getLogger("graphsvc").removeHandler(report)
        queue.update(job.id, owner, status, json.dumps(detail), pause)
        event("job", job=job.id, status=status)


def _index(payload: bytes, settings: Settings, report: _Report) -> dict[str, Any]:
    with (
        closing(open_store(settings)) as store,
        unpacked(payload, store) as upload,
        closing(Llm(settings, store.replies)) as llm,
    ):
        models = Models(settings, llm)
        options, records, listings, unreadable = upload
        if listings:
            outcome = index_files(store, FileJob(listings, Edit(options), settings), models, report)
        else:
            outcome = index_records(store, read_records(records, options), settings, Extras(), models, report)
        report.begin("Preparing search", "", None)
        if not without_merging(store):  # the service merges a delta, and no job waits for that
            current_snapshot(store)
        outcome.failed = [
            replace(failure, id=upload.as_sent(failure.id), message=upload.as_sent(failure.message))
            for failure in outcome.failed
        ] + unreadable
        outcome.warnings = [replace(each, message=upload.as_sent(each.message)) for each in outcome.warnings]
        warnings = [upload.as_sent(warning) for warning in report.warnings]
        return {"result": IndexResult(**vars(outcome)).to_dict(), "warnings": warnings}


def _give_up() -> None:
    """As for Ctrl-C, so that finished work is stored. The service starts another process for the next job."""
    # Unlike a timer thread, this also ends a process that is stuck in compiled code.
    faulthandler.dump_traceback_later(_STOP_SECONDS, file=os.open(os.devnull, os.O_WRONLY), exit=True)
    _interrupt()


def _interrupt_when_input_closes() -> None:
    """Which it also does when the service is killed."""
    os.read(sys.stdin.fileno(), 1)
    _interrupt()


def _interrupt() -> None:
    if hasattr(signal, "pthread_kill"):
        os.kill(os.getpid(), signal.SIGINT)
    else:  # on Windows that would end the process at once
        _thread.interrupt_main()


def main() -> None:
    logging.config.dictConfig(LOG_CONFIG)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    settings = load_settings()
    owner = secrets.token_hex(12)
    last_job = None
    with suppress(KeyboardInterrupt, StoreError), closing(open_queue(settings)) as queue:
        threading.Thread(target=_interrupt_when_input_closes, daemon=True).start()
        while (taken := queue.take(owner, LEASE_SECONDS)) or (last_job and time.monotonic() < last_job + _IDLE_SECONDS):
            if taken:
                run_job(queue, *taken, owner, settings)
                last_job = time.monotonic()
            else:
                time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    main()
