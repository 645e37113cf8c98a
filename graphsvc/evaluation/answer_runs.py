"""Answering a data set's questions: with retrieval, or from the reader's own knowledge."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from graphsvc.answer.metrics import measure_answer
from graphsvc.answer.readers.protocol import Reader, Task
from graphsvc.evaluation.metrics import Estimate, estimate, measure
from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.results import AskResult
from graphsvc_core.errors import LlmError, LlmTimeoutError, ModelError, ReplyError
from graphsvc_core.progress import Progress

_FATAL = {kind.code: kind for kind in (LlmError, LlmTimeoutError, ModelError)}  # the next question would fare no better


@dataclass(frozen=True, slots=True)
class AnswerRun:
    """`costs` are means for a question. One that the reader failed on counts as wrong, and in `metrics["failed"]`."""

    metrics: dict[str, Estimate]
    costs: dict[str, float]


def checked(result: AskResult) -> AskResult:
    if result.problem and result.problem.code in _FATAL:
        raise _FATAL[result.problem.code](result.problem.message)
    return result


def run_answers(
    ask: Callable[[str], AskResult], queries: Sequence[LabelledQuestion], name: str, progress: Progress
) -> AnswerRun:
    def one(query: LabelledQuestion) -> tuple[dict[str, float], int, int]:
        result = checked(ask(query.text))
        shares = _shares(query, result.span or result.answer, failed=result.status == "failed")
        if result.rounds:
            shares["iterative_recall@5"] = measure(query, result.results)["recall@5"]
        return shares, result.llm_calls, result.retrieval_calls

    return _run(one, queries, name, progress)


def run_closed_book(reader: Reader, queries: Sequence[LabelledQuestion], progress: Progress) -> AnswerRun:
    def one(query: LabelledQuestion) -> tuple[dict[str, float], int, int]:
        try:
            answer = reader.answer(Task(query.text)).answer
            failed = False
        except ReplyError:
            answer = None
            failed = True
        return _shares(query, answer, failed=failed), int(reader.is_llm), 0

    return _run(one, queries, "closed book", progress)


def _shares(query: LabelledQuestion, answer: str | None, *, failed: bool) -> dict[str, float]:
    return measure_answer(answer, query.answers) | {"abstained": answer is None and not failed, "failed": failed}


def _run(
    one: Callable[[LabelledQuestion], tuple[dict[str, float], int, int]],
    queries: Sequence[LabelledQuestion],
    name: str,
    progress: Progress,
) -> AnswerRun:
    progress.begin(f"Answering ({name})", "questions", len(queries))
    shares = defaultdict(list)
    calls = []
    seconds = []
    for query in queries:
        started = time.perf_counter()
        measured, *counts = one(query)
        seconds.append(time.perf_counter() - started)
        calls.append(counts)
        for metric, share in measured.items():
            shares[metric].append(share)
        progress.advance(1, 1)
    llm_calls, retrieval_calls = np.mean(calls, axis=0).round(2).tolist()
    costs = {"llm_calls": llm_calls, "retrieval_calls": retrieval_calls, "answer_ms": round(1000 * np.median(seconds))}
    return AnswerRun({metric: estimate(values) for metric, values in shares.items()}, costs)
