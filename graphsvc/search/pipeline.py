"""One search, from its question to its result: read, route, candidates, signals, judge, rank, explain.

The functions stand in the order in which they run, and docs/method.md explains the steps.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from graphsvc.options.filters import Condition, Filter, conditions_of
from graphsvc.options.search import LLM_MODES, Mode, SearchOptions, checked_question
from graphsvc.results import SearchResult
from graphsvc.search.broad import broad_search
from graphsvc.search.coverage.guarantees import Target
from graphsvc.search.coverage.passage_sets import SET_DEPTH, set_size
from graphsvc.search.explanation import remark_on
from graphsvc.search.flat.modes import bm25_search, dense_search, flat_search
from graphsvc.search.hits import Found, with_context, with_mentions, with_source
from graphsvc.search.query.reading import Query, read_query
from graphsvc.search.revision import Revision
from graphsvc.search.routing.outlook import outlook_of
from graphsvc.search.timing import stage
from graphsvc.search.walked import Walked
from graphsvc.snapshot.view import View
from graphsvc_core.models.llm.calls import Llm
from graphsvc_router.policy import Choice, Doubt, Route

# Up to these, `retrieve` takes milliseconds.
_QUICK_RESULTS = 20
_QUICK_WORDS = 100

SHED = "The service is busy, so the judge did not read the passages."
_NO_JUDGE = "The judge's model could not be loaded, so the route `graph` was taken. See `graphsvc models fetch`."


@dataclass(frozen=True, slots=True)
class Request:
    """A search that is ready to run: its revision is fixed, its filter is applied, and its question is read."""

    revision: Revision
    view: View  # what the filter leaves of the revision
    query: Query
    mode: Mode
    options: SearchOptions
    conditions: list[Condition]  # the filter
    target: Target | None  # the coverage that was asked for
    seconds: float  # that preparing it took

    @property
    def is_filtered(self) -> bool:
        return bool(self.conditions) or self.revision.is_scoped

    @property
    def follows_up(self) -> bool:
        return bool(self.query.follow_up.carried)


@dataclass(frozen=True, slots=True)
class Routed:
    """The way that a search takes, with the graph's part of it done."""

    way: Mode | Route
    choice: Choice | None  # the router's, in the mode `auto`
    walked: Walked | None
    seconds: float
    remark: str | None = None

    @property
    def needs_judge(self) -> bool:
        return self.way == "deep" and self.walked is not None

    def shed(self) -> "Routed":
        """Return the way without the judge, for a service that has no time for it."""
        return replace(self, way="graph", remark=SHED)


def search(current: Callable[[], Revision], text: str, options: SearchOptions, llm: Llm | None = None) -> SearchResult:
    """Search the revision that `current` gives. Only the `hipporag` modes use the `llm`."""
    return complete(prepare(current, text, options), llm)


def route_for(current: Callable[[], Revision], text: str, filter: Filter | None, direct: Doubt | None) -> Choice:
    """Return the route that the mode `auto` would take."""
    request = prepare(current, text, SearchOptions(filter=filter))
    choice = choose_route(request, direct).choice
    assert choice is not None
    if choice.route == "deep" and not request.revision.judge():
        return replace(choice, route="graph", why=_NO_JUDGE)
    return choice


def prepare(current: Callable[[], Revision], text: str, options: SearchOptions) -> Request:
    """Do the first half of a search, which may have to wait for a snapshot, a filter or the encoder."""
    started = time.perf_counter()
    text = checked_question(text)
    revision = current()
    mode = options.mode or "auto"
    conditions = conditions_of(options.filter, options.as_of)
    view = revision.view.filtered(conditions)
    if mode in LLM_MODES:  # they copy the whole graph
        view = view.pruned()
    query = read_query(view, text, mode, options.earlier)
    request = Request(revision, view, query, mode, options, conditions, None, time.perf_counter() - started)
    if not options.coverage:
        return request
    target = revision.guarantees.target(
        mode, options.coverage, filtered=request.is_filtered, follows_up=request.follows_up
    )
    return replace(request, options=replace(options, k=SET_DEPTH), target=target)


def complete(request: Request, llm: Llm | None = None, *, direct: Doubt | None = None) -> SearchResult:
    """Do the second half of a search. It may run on another thread than `prepare` did."""
    return cut(request, retrieve(request, llm, direct=direct))


def retrieve(request: Request, llm: Llm | None = None, *, direct: Doubt | None = None) -> SearchResult:
    """Choose a route, and find the hits along it."""
    return follow(request, choose_route(request, direct), llm)


def choose_route(request: Request, direct: Doubt | None = None) -> Routed:
    """Climb the routes. Whether the judge should pay is known only once the graph has been searched.

    `direct` allows the route of that name, which has no hits. It is not taken under a filter, which asks for documents.
    """
    started = time.perf_counter()
    revision = request.revision
    view = request.view
    choice = None
    walked = None
    if request.mode == "auto":
        with stage("route"):
            choice = revision.routing.choose(view, request.query, None if request.conditions else direct)
    can_walk = len(view.snapshot.searched) and len(view.snapshot.phrases)
    if can_walk and (choice.route if choice else request.mode) in ("graph", "deep"):
        walked = Walked.of(view.graph, request.query, revision.tuning, revision.ranker())
        if choice:
            choice = revision.routing.router.climbed(choice, outlook_of(walked.signals, walked.chains.scores))
    return Routed(choice.route if choice else request.mode, choice, walked, time.perf_counter() - started)


def follow(request: Request, routed: Routed, llm: Llm | None = None) -> SearchResult:
    """Find the hits along a route."""
    started = time.perf_counter()
    query = request.query
    found = _along_graph(request, routed, routed.walked) if routed.walked else _find(request, routed.way, llm)
    hits = found.hits
    if query.follow_up.source is not None:
        hits = with_source(request.view.snapshot, hits, query.follow_up.source, request.options.k)
    return SearchResult(
        question=query.follow_up.typed,
        mode=request.mode,
        route=found.route,
        revision=request.revision.id,
        reason=_reason(request, found),
        results=hits,
        carried=query.follow_up.carried if request.options.previous else None,
        searched_as=query.text if request.options.previous else None,
        coverage=request.target.coverage if request.target else None,
        features=routed.choice.features if routed.choice else None,
        elapsed_ms=round(1000 * (request.seconds + routed.seconds + time.perf_counter() - started), 2),
    )


def _find(request: Request, way: Mode | Route, llm: Llm | None) -> Found:
    view = request.view
    snapshot = view.snapshot
    query = request.query
    k = request.options.k
    if way == "direct":
        return Found([], "direct")
    if not len(snapshot.searched):
        return Found([], "flat", _why_empty(request))
    if way in ("graph", "deep"):
        return flat_search(snapshot, query.matcher, k, "The graph has no entities, so flat search was used.")
    with stage("rank"):
        if way == "flat":
            return flat_search(snapshot, query.matcher, k)
        if way == "dense":
            return dense_search(snapshot, query.matcher, k)
        if way == "bm25":
            return bm25_search(snapshot, query.matcher, k)
        if way == "broad":
            return broad_search(view, query, k)
        from graphsvc.search.hipporag.methods import hipporag2_search, hipporag_search  # igraph is slow to import

        if way == "hipporag":
            return hipporag_search(view, query, k, llm)
        return hipporag2_search(view, query, k, llm, request.revision.cache_dir, request.revision.progress)


def _why_empty(request: Request) -> str:
    if not request.view.is_filtered:
        return "The collection holds no passages."
    if request.options.as_of and not request.options.filter:
        return f"Every document is later than {request.options.as_of}."
    return "No document passes the filter."


def _along_graph(request: Request, routed: Routed, walked: Walked) -> Found:
    k = request.options.k
    remark = remark_on(request.query)
    if routed.way == "graph":
        return Found(walked.hits(k), "graph", routed.remark or remark)
    if judge := request.revision.judge():
        return Found(walked.judged(judge, request.revision.deep_ranker()).hits(k), "deep", remark)
    return Found(walked.hits(k), "graph", _NO_JUDGE if request.mode == "deep" else remark)


def _reason(request: Request, found: Found) -> str | None:
    """Return the one thing that the user most needs to know about the result."""
    if request.conditions and (remark := request.view.metadata.remark(request.conditions)):
        return remark
    absent = request.query.absent_values
    if absent and found.hits and request.mode not in ("dense", *LLM_MODES):
        return f"No document has {absent[0]}, so these passages are about something else."
    return found.reason


def cut(request: Request, result: SearchResult, at_least: float = math.inf) -> SearchResult:
    """Cut the hits to the coverage set, if one was asked for, and add their mentions and their context.

    A hit whose conformity is `at_least` stays in any case.
    """
    snapshot = request.view.snapshot
    options = request.options
    hits = result.results
    if request.target:
        hits = hits[: set_size(result, min(request.target.least, at_least))]
    if options.mentions:
        hits = [with_mentions(snapshot, hit) for hit in hits]
    if options.context:
        hits = [with_context(snapshot, hit, options.context) for hit in hits]
    return replace(result, results=hits)


def is_quick(request: Request) -> bool:
    """Whether all but the judge's work takes only milliseconds, and waits for neither a model nor the disk."""
    is_small = request.options.k <= _QUICK_RESULTS and len(request.query.matcher.words) <= _QUICK_WORDS
    if not is_small or request.mode in LLM_MODES or request.view.whole.snapshot.limits.waits_for_disk:
        return False
    if request.mode == "auto" and request.revision.routing.router.cross_encoder:
        return False
    may_encode_clause = request.mode in ("auto", "broad") and request.query.wording.last_clause
    return not may_encode_clause
