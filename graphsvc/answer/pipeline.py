"""One question: which searches it takes, and when the reader is asked."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphsvc.answer.asking import Asking
from graphsvc.answer.drafting import Draft
from graphsvc.answer.readers.choice import reader_of
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.sets.promise import Promise
from graphsvc.answer.summaries.pipeline import points_on
from graphsvc.listener import Listener
from graphsvc.options.search import ROUNDS, AskOptions
from graphsvc.results import AskResult
from graphsvc.search.pipeline import begin, cut, finish, rank, search
from graphsvc.search.revision import Revision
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
    begun, listener = begin(current, question, options, overlapping=True), options.listener or Listener()
    if target := begun.target:
        promise = Promise(target.calibration, target.coverage.level, reader, (replies, models))
        ranking = rank(begun)
        found = cut(begun, ranking, min((chain.conformity for chain in promise.chains(ranking)), default=0))
        return Asking(found, reader, listener).answer_with_set(promise, ranking)
    reader = reader if options.iterative else reader_of(begun.question.text, reader)
    draft = Draft(reader, begun.question.text) if options.allow_direct and reader and reader.is_llm else None
    found = finish(begun, direct=draft.uncertainty if draft else None)
    asking = Asking(found, reader, listener, draft)
    if found.route == "direct" and (direct := asking.answer_directly(partial(finish, begun))):
        return direct
    if found.route == "broad" and found.results and reader and not options.iterative:
        points = points_on(begun.revision, begun.view.exact, begun.question, writer())
        hits = cut(begun, replace(found, results=points.results)).results
        return asking.answer_with_points(replace(points, results=hits))
    if options.iterative:
        asking.iterate(
            partial(search, current, options=replace(options, previous=None)), options.k, options.rounds or ROUNDS
        )
    return asking.abstain() if reader and not reader.is_llm and begun.question.absent_values else asking.answer()
