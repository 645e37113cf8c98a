"""One search, from its question to its result: read, route, candidates, signals, rank, explain.

The functions stand in the order in which they run, and docs/method.md explains the steps.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from graphsvc.options.filters import Condition, conditions_of
from graphsvc.options.search import LLM_MODES, Mode, SearchOptions, checked_question
from graphsvc.results import SearchResult
from graphsvc.search.broad import broad_search
from graphsvc.search.coverage.guarantees import Target
from graphsvc.search.coverage.passage_sets import SET_DEPTH, set_size
from graphsvc.search.explanation import explain, remark_on
from graphsvc.search.flat.modes import bm25_search, dense_search, flat_search
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.hits import Found, with_context, with_mentions, with_source
from graphsvc.search.query.reading import Query, read_query
from graphsvc.search.ranker.ranking import rank
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.search.revision import Revision
from graphsvc.search.timing import stage
from graphsvc.snapshot.view import View
from graphsvc_core.models.llm.calls import Llm
from graphsvc_router.policy import Doubt, Route

# Up to these, `retrieve` takes milliseconds.
_QUICK_RESULTS = 20
_QUICK_WORDS = 100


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


def search(current: Callable[[], Revision], text: str, options: SearchOptions, llm: Llm | None = None) -> SearchResult:
    """Search the revision that `current` gives. Only the `hipporag` modes use the `llm`."""
    return complete(prepare(current, text, options), llm)


def prepare(current: Callable[[], Revision], text: str, options: SearchOptions) -> Request:
    """Do the first half of a search, which may have to wait for a snapshot, a filter or the encoder."""
    started = time.perf_counter()
    text = checked_question(text)
    revision = current()
    mode = options.mode or "auto"
    conditions = conditions_of(options.filter)
    view = revision.view.filtered(conditions)
    if mode in LLM_MODES:  # they copy the whole graph
        view = view.pruned()
    query = read_query(view, text, mode, options.earlier)
    target = None
    if options.coverage:
        is_filtered = bool(conditions) or revision.is_scoped
        follows_up = bool(query.follow_up.carried)
        target = revision.guarantees.target(mode, options.coverage, filtered=is_filtered, follows_up=follows_up)
        options = replace(options, k=SET_DEPTH)
    return Request(revision, view, query, mode, options, conditions, target, time.perf_counter() - started)


def complete(request: Request, llm: Llm | None = None, *, direct: Doubt | None = None) -> SearchResult:
    """Do the second half of a search. It may run on another thread than `prepare` did."""
    return cut(request, retrieve(request, llm, direct=direct))


def retrieve(request: Request, llm: Llm | None = None, *, direct: Doubt | None = None) -> SearchResult:
    """Choose a route, and find the hits along it.

    `direct` allows the route of that name, which has no hits. It is not taken under a filter, which asks for documents.
    """
    started = time.perf_counter()
    query = request.query
    choice = None
    if request.mode == "auto":
        with stage("route"):
            choice = request.revision.routing.choose(request.view, query, None if request.conditions else direct)
    found = _find(request, choice.route if choice else request.mode, llm)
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
        features=choice.features if choice else None,
        elapsed_ms=round(1000 * (request.seconds + time.perf_counter() - started), 2),
    )


def _find(request: Request, way: Mode | Route, llm: Llm | None) -> Found:
    view = request.view
    snapshot = view.snapshot
    query = request.query
    k = request.options.k
    if way == "direct":
        return Found([], "direct")
    if not len(snapshot.searched):
        reason = "No document passes the filter." if view.is_filtered else "The collection holds no passages."
        return Found([], "flat", reason)
    if way == "graph":
        return _graph_search(request)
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


def _graph_search(request: Request) -> Found:
    graph = request.view.graph
    snapshot = graph.snapshot
    query = request.query
    tuning = request.revision.tuning
    k = request.options.k
    if not len(snapshot.phrases):
        return flat_search(snapshot, query.matcher, k, "The graph has no entities, so flat search was used.")
    candidates = find_candidates(graph, query, tuning)
    with stage("chain"):
        signals = measure_signals(snapshot, query, candidates)
        ranking = rank(graph, query, candidates, signals, request.revision.ranker(), tuning, k)
    with stage("explain"):
        hits = explain(graph, query, candidates, ranking)
    return Found(hits, "graph", remark_on(query))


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
    """Whether `complete` takes only milliseconds, and waits for neither a model nor the disk."""
    is_small = request.options.k <= _QUICK_RESULTS and len(request.query.matcher.words) <= _QUICK_WORDS
    if not is_small or request.mode in LLM_MODES or request.view.whole.snapshot.limits.waits_for_disk:
        return False
    if request.mode == "auto" and request.revision.routing.router.cross_encoder:
        return False
    may_encode_clause = request.mode in ("auto", "broad") and request.query.wording.last_clause
    return not may_encode_clause
