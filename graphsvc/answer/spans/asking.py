"""The span reader's part of `ask`: the searches for its steps, and the confidence below which it declines."""

from functools import partial
from typing import NamedTuple

from graphsvc.answer.context import without_superseded
from graphsvc.answer.spans.confidence import confidence_model
from graphsvc.answer.spans.finding import Finding, Models, Searched
from graphsvc.answer.spans.pipeline import find_answer
from graphsvc.conformal.precision import precision_bar
from graphsvc.options.search import MAX_QUESTION_CHARACTERS, WALKING_MODES, SearchOptions
from graphsvc.results import Hit, Notice
from graphsvc.search.pipeline import Request, complete, prepare
from graphsvc.search.query.reading import Query

_STEP_HITS = 3


class Bar(NamedTuple):
    """The least confidence of an answer that is given. `doubt` says why a promised precision may not hold."""

    least: float
    doubt: Notice | None = None


def bar_for(request: Request, precision: float | None, signature: str) -> Bar:
    """Return the default bar, or the one that the collection's calibration gives for a `precision`."""
    if precision is None:
        return Bar(confidence_model().bar)
    guarantees = request.revision.guarantees
    calibration = guarantees.calibration(request.mode)
    least = precision_bar(calibration.answers_of(signature).outcomes, precision)
    reason = guarantees.doubt(calibration, filtered=request.is_filtered, follows_up=request.follows_up)
    return Bar(least, Notice(code="precision_not_promised", message=reason) if reason else None)


def finding_for(models: Models, request: Request, hits: list[Hit]) -> Finding | None:
    """Return the best answer to a search's question, however low its confidence."""
    return find_answer(models, request.view, searched(request.query, hits), partial(search_step, request))


def search_step(request: Request, text: str) -> Searched:
    """Search for one step of an answer, in the same revision and under the same filter, and without the judge."""
    mode = "graph" if request.mode in WALKING_MODES else request.mode
    options = SearchOptions(_STEP_HITS, mode=mode, filter=request.options.filter, as_of=request.options.as_of)
    step = prepare(lambda: request.revision, text[:MAX_QUESTION_CHARACTERS], options)
    return searched(step.query, complete(step).results)


def searched(query: Query, hits: list[Hit]) -> Searched:
    return Searched(query, hits if query.kinds.needs_superseded else without_superseded(hits, and_rest=False))


def with_cited(hits: list[Hit], cited: list[Hit], k: int) -> list[Hit]:
    """Return the hits with those that later steps found, which take the places of the last that are not cited."""
    ids = {hit.passage_id for hit in cited}
    merged = {hit.passage_id: hit for hit in hits}
    for hit in cited:
        merged.setdefault(hit.passage_id, hit)
    uncited = [id for id in merged if id not in ids]
    dropped = uncited[max(k - len(ids), 0) :]
    return [hit for id, hit in merged.items() if id not in dropped]
