"""Starting an indexer when a job waits.

It is a process of its own, so that its models, its memory and any crash on a malformed file stay away from searches.
"""

import logging
import subprocess
import sys
import threading
from contextlib import suppress

from graphsvc.api.runtime import metrics
from graphsvc.api.runtime.logs import event, log
from graphsvc_core.errors import GraphsvcError
from graphsvc_core.stores.jobs import JobQueue

_POLL_SECONDS = 1.0
_STOP_SECONDS = 10.0


class Dispatcher:
    """Its regular look at the queue also shows whether the store is up."""

    def __init__(self, queue: JobQueue) -> None:
        self.store_is_up = True
        self._queue = queue
        self._indexer: subprocess.Popen[bytes] | None = None
        self._woken = threading.Event()
        self._stopping = False
        self._lock = threading.Lock()

    def start(self) -> None:
        self._look()
        threading.Thread(target=self._keep_looking, name="graphsvc-dispatcher", daemon=True).start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """The indexer stores what it has finished, and hands its job back."""
        with self._lock:
            self._stopping = True
        self.wake()
        if self._indexer:
            with suppress(subprocess.TimeoutExpired):
                self._indexer.communicate(timeout=_STOP_SECONDS)  # which closes its input
            self._indexer.kill()

    def _keep_looking(self) -> None:
        while not self._stopping:
            self._woken.wait(_POLL_SECONDS)
            self._woken.clear()
            try:
                self._look()
            except Exception:
                log.exception("unexpected error")

    def _look(self) -> None:
        was_up = self.store_is_up
        try:
            has_work = self._queue.has_work()
            self.store_is_up = True
        except GraphsvcError as error:
            has_work = self.store_is_up = False
            if was_up and not self._stopping:
                event("store down", logging.WARNING, code=error.code, message=str(error))
        if self.store_is_up and not was_up:
            event("store up")
        metrics.STORE_UP.set(self.store_is_up)
        with self._lock:
            if has_work and not self._stopping and (self._indexer is None or self._indexer.poll() is not None):
                # -P keeps the working directory's files from being imported. Its own process group spares it Ctrl-C.
                command = [sys.executable, "-P", "-m", "graphsvc.api.jobs.indexer"]
                self._indexer = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
