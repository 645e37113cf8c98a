"""The way of a document into the store: read, cut, extract, resolve, store. The steps stand in that order.

Model work is started well ahead, collected in order, and committed as it comes. jobs.py decides what to run this on.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from graphsvc_core.errors import BudgetSpentError, InputError, LlmError
from graphsvc_core.progress import Progress
from graphsvc_core.records import CollectionSettings, Failure
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.passages import passage_spans
from graphsvc_ingest.plan.identity import Seen, text_hash
from graphsvc_ingest.plan.survey import FileReader, Survey, by_file
from graphsvc_ingest.plan.tasks import Task
from graphsvc_ingest.readers.files import read_quietly
from graphsvc_ingest.resolution.document import Resolver
from graphsvc_ingest.run.advice import Advice
from graphsvc_ingest.run.analysis import Analysed, Analysis, Work
from graphsvc_ingest.run.batches import plan_batch
from graphsvc_ingest.run.extraction_pool import PARSED_AHEAD
from graphsvc_ingest.run.workers import Workers

# A commit every few seconds: a killed job loses little, and the writes are still large enough to be cheap.
BATCH_PASSAGES = 200
BATCH_SECONDS = 10.0
_STRIDE = 20  # passages that are looked up in the store at once
_AHEAD_PER_CALL = 8  # passages started ahead for each concurrent LLM call, so that none idles during a commit


def read(survey: Survey, wanted: Sequence[Seen], reader: FileReader | None = None) -> Iterator[Task]:
    """Step 1: read these documents from their files, with readers/. The survey has kept only their hashes."""
    todo = by_file(wanted)
    files = list(todo)
    failed = survey.outcome.failed
    listed = set(failed)
    for file, items in zip(files, reader(files) if reader else map(read_quietly, files), strict=True):
        for document, _, _ in items:
            if isinstance(document, Failure):
                if document not in listed:
                    failed.append(document)
            elif seen := todo[file].pop(document.id, None):
                if text_hash(document) == seen.entry.text:
                    yield survey.task_for(seen, document)
                else:  # what was decided was for another text
                    message = f"{file.id} changed while it was being indexed. Run again."
                    failed.append(Failure(seen.id, InputError.code, message))


def cut(tasks: Iterable[Task], passage_words: int) -> Iterator[Task]:
    """Step 2: cut each document into passages. In a rebuild it keeps those that it has."""
    for task in tasks:
        yield task if task.previous else task._replace(spans=passage_spans(task.document, passage_words))


class Pipeline:
    """Takes documents that were read through the other steps.

    `settings`, if given, are stored with the first commit.
    """

    def __init__(
        self,
        store: Store,
        commit: Commit,
        workers: Workers,
        resolver: Resolver,
        outcome: Outcome,
        progress: Progress,
        settings: CollectionSettings | None = None,
    ) -> None:
        self._store = store
        self._commit = commit
        self._workers = workers
        self._resolver = resolver
        self._advice = Advice(workers.settings)
        self._outcome = outcome
        self._progress = progress
        self._settings = settings
        self._started: dict[str, Work] = {}
        self._ready: list[tuple[Task, Analysed]] = []
        self._committed_at = time.monotonic()

    def run(self, tasks: Iterable[Task]) -> None:
        """Index the documents.

        Whatever stops that, those that are done are stored. A spent budget is listed as failed.
        """
        try:
            for analysis in self._extract(cut(tasks, self._workers.settings.passage_words)):
                self._resolve(analysis)
                if self._is_batch_due():
                    self._store_batch()
        except BudgetSpentError as error:
            self._outcome.failed.append(Failure("", error.code, str(error)))
        except (KeyboardInterrupt, LlmError):
            self._store_batch()
            raise
        self._store_batch()
        self._advice.give()

    def run_as_one(self, tasks: Iterable[Task], removed: Sequence[str]) -> bool:
        """Store all of these and remove `removed` in one commit, or do nothing. Returns whether it was done."""
        failures = len(self._outcome.failed)
        tasks = list(tasks)
        if len(self._outcome.failed) > failures:  # a file has changed since it was first read
            return False
        try:
            for analysis in self._extract(cut(tasks, self._workers.settings.passage_words)):
                self._resolve(analysis)
        except BudgetSpentError as error:
            self._outcome.failed.append(Failure("", error.code, str(error)))
            return False
        self._store_batch(removed)
        return True

    def _extract(self, tasks: Iterable[Task]) -> Iterator[Analysis]:
        """Step 3: have each passage encoded, and its names and facts found, unless the store has that work already.

        A document is yielded once enough work behind it is under way to keep the models busy.
        """
        waiting = deque[Analysis]()
        passages = 0
        ahead = _AHEAD_PER_CALL * self._workers.llm.settings.llm_concurrency
        if self._workers.settings.extractor == "parser":
            ahead = max(ahead, PARSED_AHEAD)
        if self._workers.is_rationed:
            tasks = list(tasks)
            self._workers.ration([passage for group in in_strides(tasks) for passage in self._unread(group)])
        for group in in_strides(tasks):
            wanted = {key for task in group for key in self._workers.content_keys(task.document, task.spans)}
            wanted -= self._started.keys()
            stored = self._store.model_work(wanted)
            waiting.extend(Analysis(task, self._workers, stored, self._started) for task in group)
            passages += sum(len(task.spans) or 1 for task in group)
            while passages - (len(waiting[0].task.spans) or 1) >= ahead:
                passages -= len(waiting[0].task.spans) or 1
                yield waiting.popleft()
        yield from waiting

    def _unread(self, tasks: Sequence[Task]) -> list[tuple[str, str]]:
        """Return the context and the text of each passage that has to be extracted."""
        passages: dict[str, tuple[str, str]] = {}
        for task in (task for task in tasks if not (task.imported or task.kept)):
            keys = self._workers.content_keys(task.document, task.spans)
            passages |= dict(zip(keys, self._workers.passages_of(task.document, task.spans), strict=True))
        stored = self._store.model_work(passages)
        return [passage for key, passage in passages.items() if key not in stored]

    def _resolve(self, analysis: Analysis) -> None:
        """Step 4: wait for a document's findings, and make its part of the graph from them (resolution/document.py)."""
        task = analysis.task
        passages = []
        for passage in analysis.passages():
            passages.append(passage)
            self._progress.advance(1, task.size / len(task.spans))
        analysed = analysis.finish(passages, self._resolver)
        if analysed.failure and (analysed.failure.id or analysed.failure not in self._outcome.failed):
            self._outcome.failed.append(analysed.failure)
        if analysed.failure and task.previous and task.previous.fingerprint:
            return  # a rebuild does not trade a sound extraction for a failed one
        self._ready.append((task, analysed))

    def _is_batch_due(self) -> bool:
        passages = sum(len(task.spans) or 1 for task, _ in self._ready)
        return passages >= BATCH_PASSAGES or time.monotonic() - self._committed_at > BATCH_SECONDS

    def _store_batch(self, removed: Sequence[str] = ()) -> None:
        """Step 5: commit the documents that are ready, with their new entities, and delete `removed` with them."""
        ready = self._ready
        self._ready = []
        if not ready and not removed:
            return
        documents = [analysed.indexed for _, analysed in ready]
        known = {key: vector for task, _ in ready if task.prepared for key, vector in task.prepared.names.items()}
        removed = [*removed, *(task.former_id for task, _ in ready if task.former_id)]
        batch = plan_batch(self._store, documents, removed, partial(self._workers.vectors.names, known=known))
        self._commit(replace(batch, settings=self._settings))
        self._committed_at = time.monotonic()
        self._advice.observe(documents)
        self._outcome.added += sum(task.is_new for task, _ in ready)
        self._outcome.updated += sum(not task.is_new for task, _ in ready)
        for indexed in documents:
            for passage in indexed.passages:
                self._started.pop(passage.content, None)


def in_strides(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    """Group the tasks, so that the store is asked about several passages at once."""
    group = []
    passages = 0
    for task in tasks:
        group.append(task)
        passages += len(task.spans) or 1
        if passages >= _STRIDE:
            yield group
            group = []
            passages = 0
    if group:
        yield group
