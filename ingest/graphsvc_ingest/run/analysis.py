"""One document's model work: started, and later collected into what the store takes."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeAlias

from graphsvc_core.errors import BudgetSpentError, ReplyError
from graphsvc_core.records import SUMMARISED, Document, Extraction, Failure, IndexedDocument, Passage
from graphsvc_core.text.keys import digest
from graphsvc_core.text.layout import Outline
from graphsvc_ingest.extractors.llm.extractor import UNAFFORDED
from graphsvc_ingest.extractors.llm.summaries import Summary, start_summaries, summary_findings
from graphsvc_ingest.extractors.packing import findings_of, pack
from graphsvc_ingest.extractors.protocol import Findings, failed_extraction
from graphsvc_ingest.extractors.statements import Support, to_findings
from graphsvc_ingest.migration.graph_1 import stored_findings, with_findings
from graphsvc_ingest.plan.tasks import Task
from graphsvc_ingest.resolution.document import Resolver
from graphsvc_ingest.run.vectors import NO_VECTOR, checked, no_vector
from graphsvc_ingest.run.workers import Workers

_AHEAD = 1024  # passages of one document that are under way at a time


ModelWork: TypeAlias = Mapping[str, tuple[bytes, bytes | Extraction]]


class Work:
    """A passage's vector, its packed findings and any failure. Once they have come, it lets go of the work."""

    __slots__ = ("_result",)

    def __init__(self, wait: Callable[[], tuple[bytes, bytes, Extraction]]) -> None:
        self._result: Callable[[], tuple[bytes, bytes, Extraction]] | tuple[bytes, bytes, Extraction] = wait

    def __call__(self) -> tuple[bytes, bytes, Extraction]:
        if callable(self._result):
            self._result = self._result()
        return self._result


class Analysed(NamedTuple):
    indexed: IndexedDocument
    failure: Failure | None


class Analysis:
    """`stored` is model work that the store already has. `started` is work under way, which this adds its own to."""

    def __init__(self, task: Task, workers: Workers, stored: ModelWork, started: dict[str, Work]) -> None:
        self.task = task
        self._workers = workers
        self._contents = workers.content_keys(task.document, task.spans)
        self._outline = Outline(task.document.text)
        self._work = self._start_each(stored, started)
        self._ahead = deque(islice(self._work, _AHEAD))
        document = task.document
        self._summaries = start_summaries(workers.llm, document.heading, document.text) if task.summarise else list

    def passages(self) -> Iterator[Passage]:
        """Waits for each passage's work in turn."""
        document = self.task.document
        repeats = Counter[str]()
        for (start, end), content in zip(self.task.spans, self._contents, strict=True):
            self._ahead.extend(islice(self._work, 1))
            text = document.text[start:end]
            repeats[text] += 1
            id = digest("passage", document.id, text, repeats[text])
            vector, findings, unresolved = self._ahead.popleft()()
            yield Passage(id, start, end, text, content, vector, unresolved, self._outline.page(start), False, findings)

    def finish(self, passages: list[Passage], resolver: Resolver) -> Analysed:
        document = self.task.document
        marks = self.task.marks
        failure = None
        summaries = (
            [passage for passage in self.task.previous.passages if passage.summary] if self.task.previous else []
        )
        try:
            summaries += self._summary_passages(document, self._summaries())
        except ReplyError as error:
            marks = tuple(mark for mark in marks if mark != SUMMARISED)
            failure = Failure(
                document.id, "summary_failed", f"{document.id}: no summaries ({error}). Index again to retry."
            )
        indexed = IndexedDocument(document, "", (*passages, *summaries))
        try:
            indexed = resolver.resolved(indexed)
        except Exception as error:
            failed = Extraction(failure=failed_extraction(error).failure)
            indexed = replace(indexed, passages=tuple(replace(p, extraction=failed) for p in indexed.passages))
        causes = [cause for passage in indexed.passages if (cause := passage.extraction.failure)]
        if causes:
            marks = ()
            failure = _failure(document.id, min(causes, key=UNAFFORDED.__eq__))
        return Analysed(replace(indexed, fingerprint=" ".join(marks)), failure)

    def _start_each(self, stored: ModelWork, started: dict[str, Work]) -> Iterator[Work]:
        task = self.task
        document = self.task.document
        at_hand = task.prepared.passages if task.prepared else {}
        if task.previous:
            at_hand = {p.text: (p.vector, None) for p in task.previous.passages if not p.summary and any(p.vector)}
        kept = {}
        if task.kept:
            kept = {p.text: findings_of(with_findings(p, renew=True)) for p in task.kept.passages if not p.summary}
        passages = self._workers.passages_of(document, task.spans)
        for (context, text), content in zip(passages, self._contents, strict=True):
            vector, findings = at_hand.get(text, (None, None))
            if content in stored:
                vector = stored[content][0]
                findings = stored_findings(stored[content][1])
            if task.imported:
                yield self._start(context, text, vector, to_findings(text, [task.imported]))
                continue
            if text in kept:
                yield self._start(context, text, vector, kept[text])
                continue
            if content not in started:
                started[content] = self._start(context, text, vector, findings)
            yield started[content]

    def _start(self, context: str, text: str, vector: bytes | None, findings: Findings | None) -> Work:
        title = self.task.document.heading
        get_vector = self._workers.start_vector(title, text) if vector is None else lambda: vector
        get_findings = self._workers.start_extraction(context, text) if findings is None else lambda: findings

        def wait() -> tuple[bytes, bytes, Extraction]:
            encoded = get_vector()
            found = get_findings()
            return encoded, pack(found), checked(encoded, Extraction(failure=found.failure))

        return Work(wait)

    def _summary_passages(self, document: Document, summaries: list[Summary]) -> list[Passage]:
        support = Support(document.title, document.text) if summaries else Support()
        return [
            Passage(
                id=digest("summary", document.id, start, end),
                start=start,
                end=end,
                text=text,
                content=digest("summary", document.heading, text),
                vector=self._workers.start_vector(document.heading, text)(),
                extraction=Extraction(),
                findings=pack(summary_findings(text, support)),
                page=self._outline.page(start),
                summary=True,
            )
            for start, end, text in sorted(summaries)
        ]


def _failure(id: str, cause: str) -> Failure:
    if cause == NO_VECTOR:
        return no_vector(id)
    if cause == UNAFFORDED:
        message = (
            "The budget is spent, so only the parser has read some passages. All are searchable; run again to go on."
        )
        return Failure("", BudgetSpentError.code, message)
    return Failure(
        id, "extraction_failed", f"{id}: extraction failed ({cause}). The text is searchable; run again to retry."
    )
