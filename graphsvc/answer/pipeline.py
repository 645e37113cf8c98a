"""One question: which searches it takes, and when the reader is asked."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphsvc.answer.asking import Asking
from graphsvc.answer.drafting import Draft
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.readers.span import SpanReader
from graphsvc.answer.sets.promise import Promise
from graphsvc.answer.spans.asking import bar_for, finding_for
from graphsvc.answer.spans.finding import Searched
from graphsvc.answer.spans.tallies import tallied
from graphsvc.answer.summaries.pipeline import history_on, points_on
from graphsvc.listener import Listener
from graphsvc.options.search import ROUNDS, AskOptions
from graphsvc.results import AskResult, SearchResult, Summary
from graphsvc.search.pipeline import Request, complete, cut, prepare, retrieve, search
from graphsvc.search.query.kinds import LIKELY
from graphsvc.search.revision import Revision
from graphsvc_core.errors import UsageError
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.models.llm.reply_cache import ReplyScope


def ask(
    current: Callable[[], Revision],
    question: str,
    options: AskOptions,
    reader: Reader | None,
    writer: Callable[[], Llm | None],
    replies: ReplyScope,
    models: Path | None,
) -> AskResult:
    if options.precision and not isinstance(reader, SpanReader):
        raise UsageError("Only the reader `span` gives the confidence that --precision needs. Add --reader span.")
    request = prepare(current, question, options)
    query = request.query
    listener = options.listener or Listener()
    if target := request.target:
        promise = Promise(target.calibration, target.coverage.level, reader, (replies, models))
        ranking = retrieve(request)
        found = cut(request, ranking, min((chain.conformity for chain in promise.chains(ranking)), default=0))
        asking = Asking(query, found, reader, listener)
        return asking.with_set(_answer(asking, request, options, reader), promise, ranking)
    draft = Draft(reader, query.text) if options.allow_direct and reader and reader.is_llm else None
    found = complete(request, direct=draft.uncertainty if draft else None)
    asking = Asking(query, found, reader, listener, draft)
    if found.route == "direct" and (direct := asking.answer_directly(partial(complete, request))):
        return direct
    may_take_points = found.results and reader and not (options.iterative or options.precision)
    if may_take_points and not _asks_for_rows(request, found, reader) and (points := _points(request, found, writer)):
        hits = cut(request, replace(found, results=points.results)).results
        return asking.answer_with_points(replace(points, results=hits))
    if options.iterative:
        step_options = replace(options, previous=None)
        asking.iterate(partial(search, current, options=step_options), options.k, options.rounds or ROUNDS)
    return _answer(asking, request, options, reader)


def _answer(asking: Asking, request: Request, options: AskOptions, reader: Reader | None) -> AskResult:
    if isinstance(reader, SpanReader):
        bar = bar_for(request, options.precision, reader.signature)
        return asking.answer_with_span(lambda hits: finding_for(reader.models, request, hits), bar, request.options.k)
    return asking.abstain() if reader and not reader.is_llm and request.query.absent_values else asking.answer()


def _asks_for_rows(request: Request, found: SearchResult, reader: Reader | None) -> bool:
    """Whether a question that seems broad can be answered exactly, from a table's fields."""
    if found.route != "broad" or not isinstance(reader, SpanReader):
        return False
    return bool(tallied(request.view, Searched(request.query, found.results), as_count=False))


def _points(request: Request, found: SearchResult, writer: Callable[[], Llm | None]) -> Summary | None:
    """Return the answer to a question that takes several sentences: a history, or the points of a broad one."""
    query = request.query
    if query.kinds.change >= LIKELY and (history := history_on(request.revision, request.view, query)):
        return history
    return points_on(request.revision, request.view.with_bearers(), query, writer()) if found.route == "broad" else None
