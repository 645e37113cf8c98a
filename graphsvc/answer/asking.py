"""What the reader is asked about one question, and the result that comes of it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graphsvc.answer.citations import support_of
from graphsvc.answer.context import Context, fit_context
from graphsvc.answer.drafting import Draft
from graphsvc.answer.gathering import Gathering
from graphsvc.answer.readers.choice import NO_READER
from graphsvc.answer.readers.protocol import READER_FAULTS, Reader, Reading
from graphsvc.answer.readers.quoting import QUOTE
from graphsvc.answer.sets.promise import Promise
from graphsvc.answer.spans.asking import Bar, with_cited
from graphsvc.answer.spans.finding import Finding
from graphsvc.listener import Listener
from graphsvc.options.search import MAX_QUESTION_CHARACTERS
from graphsvc.results import AskResult, Hit, Notice, SearchResult, Summary
from graphsvc.search.query.reading import Query
from graphsvc_core.errors import LlmError, ModelError, RefusalError, ReplyError


class Asking:
    """Whatever the reader does, the passages are returned."""

    def __init__(
        self, query: Query, found: SearchResult, reader: Reader | None, listener: Listener, draft: Draft | None = None
    ) -> None:
        self._started = time.perf_counter() - found.elapsed_ms / 1000
        self._found = found
        self._question = query.text
        self._keeps_superseded = query.kinds.needs_superseded
        self._reader = reader
        self._listener = listener
        self._draft = draft
        self._gathering: Gathering | None = None
        self._notes: list[str] = []
        self._warnings: list[Notice] = []
        self._llm_calls = 0
        self._streamed = ""

    def answer_directly(self, search: Callable[[], SearchResult]) -> AskResult | None:
        """From the reader's own knowledge. If it has none, or fails, the question goes on with what `search` finds."""
        if self._draft and (reading := self._draft.reading()).answer:
            self._listener.passages(self._found)
            self._give(reading)
            return self._result(status="answered", answer=reading.answer)
        self._found = search()
        return None

    def iterate(self, search: Callable[[str], SearchResult], k: int, rounds: int) -> None:
        """Search with one step of reasoning at a time, until the reader has enough or a search brings nothing new."""
        self._gathering = gathering = Gathering(k)
        latest = gathering.add(self._question, self._found.results)
        self._listener.round(latest)
        while self._reader and latest.new and len(gathering.rounds) < rounds:
            try:
                task = self._context(self._reader).task
                self._llm_calls += self._reader.is_llm
                step = self._reader.reason(task)
            except READER_FAULTS as error:
                self._warn("reasoning_failed", f"The search stopped early. {_problem(error).message}")
                return
            if step is None:
                return
            self._notes.append(step := step[:MAX_QUESTION_CHARACTERS])
            more = search(step)
            latest = gathering.add(step, more.results)
            elapsed = round(self._found.elapsed_ms + more.elapsed_ms, 2)
            self._found = replace(self._found, results=gathering.hits(), elapsed_ms=elapsed)
            self._listener.round(latest)

    def answer(self) -> AskResult:
        self._listener.passages(self._found)
        if self._reader is None:
            return self._result(status="no_reader", problem=Notice(code="no_reader", message=NO_READER))
        if not self._found.results:
            return self._result(status="abstained")
        try:
            return self._read(self._reader)
        except READER_FAULTS as error:
            return self._result(status="failed", problem=_problem(error))

    def abstain(self) -> AskResult:
        self._listener.passages(self._found)
        return self._result(status="abstained")

    def answer_with_points(self, summary: Summary) -> AskResult:
        """The results are the passages that the points cite."""
        self._found = replace(self._found, results=summary.results or self._found.results)
        self._listener.passages(self._found)
        self._warnings = summary.warnings
        self._llm_calls = summary.llm_calls
        cited = [hit.passage_id for hit in summary.results]
        self._stream(answer := "\n".join(f"- {point.dated_text}" for point in summary.sentences))
        status = "answered" if answer else "abstained"
        result = self._result(
            status=status, answer=answer or None, citations=cited, context=cited, points=summary.sentences
        )
        return replace(result, reader=summary.reader or QUOTE)

    def answer_with_span(self, find: Callable[[list[Hit]], Finding | None], bar: Bar, k: int) -> AskResult:
        """An answer below the bar is withheld, and only its confidence is told."""
        hits = self._found.results
        try:
            finding = find(hits) if hits else None
        except ModelError as error:
            self._listener.passages(self._found)
            return self._result(status="failed", problem=_problem(error))
        self._warnings += [bar.doubt] if bar.doubt else []
        if finding is None or finding.confidence < bar.least:
            confidence = round(finding.confidence, 3) if finding else None
            return replace(self.abstain(), confidence=confidence, context=[hit.passage_id for hit in hits])
        self._found = replace(self._found, results=with_cited(hits, [*finding.hits, *finding.earlier_hits], k))
        self._listener.passages(self._found)
        self._stream(finding.answer)
        return self._result(
            status="answered",
            answer=finding.answer,
            span=finding.span,
            confidence=round(finding.confidence, 3),
            quotes=finding.quotes,
            items=finding.items,
            steps=finding.steps,
            earlier=finding.earlier,
            citations=list(dict.fromkeys(hit.passage_id for hit in finding.hits)),
            context=[hit.passage_id for hit in self._found.results],
        )

    def with_set(self, result: AskResult, promise: Promise, ranking: SearchResult) -> AskResult:
        """A set that the reader could not finish is given as empty, and as outside the guarantee."""
        try:
            if result.status != "failed":
                result = replace(result, answer_set=promise.answers(ranking))
                if promise.sampler.has_cut:
                    cut = Notice(code="context_cut", message="The reader's window did not hold every chain of the set.")
                    result = replace(result, warnings=[*result.warnings, cut])
        except READER_FAULTS as error:
            result = replace(result, status="failed", answer=None, citations=[], problem=_problem(error))
        if result.coverage and result.answer_set is None:
            coverage = replace(result.coverage, valid=False, reason="The reader failed, so there is no answer set.")
            result = replace(result, answer_set=[], coverage=coverage)
        return replace(result, llm_calls=self._llm_calls + promise.sampler.llm_calls, total_ms=self._total_ms())

    def _read(self, reader: Reader) -> AskResult:
        context = self._context(reader)
        self._llm_calls += reader.is_llm
        reading = reader.answer(context.task, self._stream if self._listener.streams else None)
        citations, notices = support_of(reading, context)
        answer = reading.answer if citations else None
        if answer:
            self._give(reading)
        elif context.truncated or context.omitted:  # the answer may be in what was not read
            whole = len(context.shown) - len(context.truncated)
            part = " and part of one more" * len(context.truncated)
            count = len(self._found.results)
            self._warn("context_cut", f"The reader's window held only {whole} of the {count} passages{part}.")
        self._warnings += notices
        return self._result(
            status="answered" if answer else "abstained",
            answer=answer,
            citations=citations,
            context=[hit.passage_id for hit in context.shown],
            truncated=[hit.passage_id for hit in context.truncated],
            omitted=[hit.passage_id for hit in context.omitted],
        )

    def _context(self, reader: Reader) -> Context:
        hits = self._found.results
        return fit_context(reader, self._question, hits, self._notes, keeps_superseded=self._keeps_superseded)

    def _give(self, reading: Reading) -> None:
        if reading.answer:
            self._stream(reading.answer)
            if not reading.whole:
                self._warn("answer_cut", "The answer reached the reader's limit, and may be unfinished.")

    def _stream(self, text: str) -> None:
        if text.startswith(self._streamed) and (more := text[len(self._streamed) :]):
            self._streamed = text
            self._listener.text(more)

    def _warn(self, code: str, message: str) -> None:
        self._warnings.append(Notice(code=code, message=message))

    def _result(self, **reading: Any) -> AskResult:
        rounds = self._gathering.rounds if self._gathering else None
        if self._draft and self._draft.fault:
            self._warn("draft_failed", f"It was searched, as the draft failed. {_problem(self._draft.fault).message}")
        return AskResult(
            **vars(self._found),
            **reading,
            reader=self._reader.name if self._reader else None,
            warnings=self._warnings,
            llm_calls=self._llm_calls + (self._draft.llm_calls if self._draft else 0),
            retrieval_calls=len(rounds) if rounds else int(self._found.route != "direct"),
            rounds=rounds,
            total_ms=self._total_ms(),
        )

    def _total_ms(self) -> float:
        return round(1000 * (time.perf_counter() - self._started), 2)


def _problem(error: LlmError | ModelError | ReplyError) -> Notice:
    if isinstance(error, ReplyError):
        code = "reader_refused" if isinstance(error, RefusalError) else "reader_failed"
        return Notice(code=code, message=f"The reader gave no answer: {error}.")
    return Notice(code=error.code, message=str(error))
