"""One search, from its question to its result. The functions stand in the order in which they run.

docs/method.md explains the steps. `with stage(...)` times one for the service's metrics.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graphsvc.options.filters import Condition, conditions_of
from graphsvc.options.search import LLM_MODES, Mode, SearchOptions, checked_question
from graphsvc.results import SearchResult
from graphsvc.search.broad import broad_search
from graphsvc.search.coverage.guarantees import Target
from graphsvc.search.coverage.passage_sets import SET_DEPTH, set_size
from graphsvc.search.flat.modes import bm25_search, dense_search, flat_search
from graphsvc.search.follow_ups.resolution import FollowUp, follow_up
from graphsvc.search.graph.candidates import Candidates, Joined, choose_candidates, join_candidates
from graphsvc.search.graph.explanation import along_walk, nodes_to, remark
from graphsvc.search.graph.lineage import by_lineage
from graphsvc.search.graph.linking import Linked, link_question, with_full_names
from graphsvc.search.graph.meetings import Meetings, find_meetings
from graphsvc.search.graph.pagerank import Ranks
from graphsvc.search.graph.seeds import Openings, Seeds, choose_seeds
from graphsvc.search.graph.short_names import named_documents, with_named_first
from graphsvc.search.graph.spelling import respell
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.graph.walk import walk
from graphsvc.search.hits import Found, with_context, with_mentions, with_source
from graphsvc.search.overlap import alongside
from graphsvc.search.question import Question
from graphsvc.search.ranker.blend import blended
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import Ranker
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.search.revision import Revision
from graphsvc.search.routing.choice import Prepared
from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import Scored
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.paths import Paths
from graphsvc.snapshot.view import View
from graphsvc_core.models.encoders.encoder import DEFAULT_ENCODER
from graphsvc_core.models.llm.calls import Llm
from graphsvc_router.policy import Doubt, Route

_QUICK_RESULTS, _QUICK_WORDS = 20, 100


class Worded(NamedTuple):
    """What the graph has for a question by its words alone. A name may have been mended in `question`."""

    question: Question
    linked: Linked
    meetings: Meetings


@dataclass(frozen=True, slots=True)
class Search:
    """One that has begun: its revision is fixed, its filter is applied, and its question is encoded."""

    revision: Revision
    view: View
    asked: FollowUp
    question: Question
    early: tuple[Worded, Prepared | None] | None
    mode: Mode
    options: SearchOptions
    conditions: list[Condition]
    target: Target | None
    seconds: float


class Gathered(NamedTuple):
    """What the graph stages hand to the ranker."""

    seeds: Seeds
    ranks: Ranks
    candidates: Candidates
    joined: Joined


def search(current: Callable[[], Revision], text: str, options: SearchOptions, llm: Llm | None = None) -> SearchResult:
    return finish(begin(current, text, options, overlapping=True), llm)


def begin(current: Callable[[], Revision], text: str, options: SearchOptions, *, overlapping: bool = False) -> Search:
    """The first half, which hardly needs the interpreter's lock. The second may run on another thread.

    With `overlapping`, another core encodes the question while this one does all that needs only its words.
    """
    started, text, revision = time.perf_counter(), checked_question(text), current()
    mode, conditions = options.mode or "auto", conditions_of(options.filter)
    view = revision.view.searching(conditions)
    asked, target = follow_up(view, text, options.earlier), None
    if level := options.coverage:
        is_filtered = bool(conditions) or revision.is_scoped
        target = revision.guarantees.target(mode, level, filtered=is_filtered, follows_up=bool(asked.carried))
    question, early = Question.of(view, asked.text), None
    if mode not in ("bm25", "hipporag") and len(view.snapshot.searched):
        with stage("encode"):
            if overlapping and mode in ("auto", "graph"):
                early = alongside(lambda: question.cosines, lambda: _early(revision, view, question, mode))
            _ = question.cosines
    if mode in ("auto", "graph"):
        _ = view.graph
    options = replace(options, k=SET_DEPTH) if target else options
    seconds = time.perf_counter() - started
    return Search(revision, view, asked, question, early, mode, options, conditions, target, seconds)


def _early(revision: Revision, view: View, question: Question, mode: Mode) -> tuple[Worded, Prepared | None]:
    routing, _ = revision.routing, question.bm25.best
    prepared = routing.prepare(view, question, routing.router) if mode == "auto" else None
    return read_words(view.graph, question, revision.tuning), prepared


def finish(begun: Search, llm: Llm | None = None, *, direct: Doubt | None = None) -> SearchResult:
    return cut(begun, rank(begun, llm, direct=direct))


def rank(begun: Search, llm: Llm | None = None, *, direct: Doubt | None = None) -> SearchResult:
    """A `direct` route has no results. It is never taken under a filter, which asks for certain documents."""
    started, choice = time.perf_counter(), None
    if begun.mode == "auto":
        with stage("route"):
            prepared, direct = begun.early and begun.early[1], None if begun.conditions else direct
            choice = begun.revision.routing.choose(begun.view, begun.question, prepared, direct=direct)
    hits, route, reason = _find(begun, choice.route if choice else begun.mode, llm)
    if begun.asked.source is not None:
        hits = with_source(begun.view.snapshot, hits, begun.asked.source, begun.options.k)
    if hits and begun.mode not in ("dense", *LLM_MODES) and begun.question.absent_values:
        reason = f"No document has {begun.question.absent_values[0]}, so these passages are about something else."
    if begun.conditions:
        reason = begun.view.metadata.remark(begun.conditions) or reason
    return SearchResult(
        question=begun.asked.typed,
        mode=begun.mode,
        route=route,
        revision=begun.revision.id,
        elapsed_ms=round(1000 * (begun.seconds + time.perf_counter() - started), 2),
        reason=reason,
        results=hits,
        carried=begun.asked.carried if begun.options.previous else None,
        searched_as=begun.asked.text if begun.options.previous else None,
        coverage=begun.target.coverage if begun.target else None,
        features=choice.features if choice else None,
    )


def _find(begun: Search, way: Mode | Route, llm: Llm | None) -> Found:
    revision, view, question, k = begun.revision, begun.view, begun.question, begun.options.k
    snapshot = view.snapshot
    if way == "direct":
        return Found([], "direct")
    if not len(snapshot.searched):
        return Found(
            [], "flat", "No document passes the filter." if view.is_filtered else "The collection holds no passages."
        )
    if way == "graph" and len(snapshot.phrases):
        worded = begun.early[0] if begun.early else read_words(view.graph, question, revision.tuning)
        return _graph_search(view.graph, worded, k, revision.ranker(), revision.tuning)
    if way == "graph":
        return flat_search(snapshot, question, k, "The graph has no entities, so flat search was used.")
    with stage("rank"):
        if way == "broad":
            return broad_search(snapshot, question, k)
        if way not in LLM_MODES:
            return {"flat": flat_search, "dense": dense_search, "bm25": bm25_search}[way](snapshot, question, k)
        from graphsvc.search.hipporag.methods import hipporag2_search, hipporag_search  # igraph is slow to import

        view = view.pruned
        question = Question.of(view, question.text) if view is not begun.view else question
        if way == "hipporag":
            return hipporag_search(view, question, k, llm)
        return hipporag2_search(view, question, k, llm, revision.cache_dir, revision.progress)


def _graph_search(graph: Graph, worded: Worded, k: int, ranker: Ranker, tuning: Tuning) -> Found:
    seeds, ranks, candidates, joined = gather(graph, worded, tuning)
    snapshot, question, linked = graph.snapshot, worded.question, worded.linked
    with stage("chain"):
        signals = measure_signals(snapshot, question, linked, candidates, joined)
        chains = find_chains(signals, ranker, tuning)
        scores = blended(chains.scores, signals, tuning)
        named = named_documents(graph, linked)
        scores = with_named_first(snapshot.openings[candidates.passages], named, scores)
        ranking = Scored(candidates.passages, scores).best(len(scores))
        ranking, referrers = by_lineage(snapshot, question, ranking, named, seeds.openings)
    with stage("explain"):
        paths, passages = Paths(graph, linked.cues), candidates.passages.tolist()

        def way_to(row: int) -> list[int]:
            at = passages.index(row) if row in passages else -1
            nodes = nodes_to(at, chains.heaviest[at], graph, linked, candidates, joined) if at >= 0 else []
            return nodes if len(nodes) > 1 else along_walk(ranks, row)

        hits = []
        for row, score in zip(*(column.tolist() for column in _filled(ranking, seeds.openings, k)), strict=True):
            nodes = [referrers[row], row] if row in referrers else way_to(row)
            hits.append(snapshot.hit(row, score, paths.along(nodes)))
    return Found(hits, "graph", remark(question, linked))


def read_words(graph: Graph, question: Question, tuning: Tuning) -> Worded:
    with stage("link"):
        question = respell(graph.snapshot, question)
        linked = link_question(graph.snapshot, question)
        if (text := with_full_names(graph.snapshot, question, linked)) != question.text:
            question = respell(graph.snapshot, question.rewritten(text))
            linked = link_question(graph.snapshot, question)
        return Worded(question, linked, find_meetings(graph, question, linked, tuning))


def gather(graph: Graph, worded: Worded, tuning: Tuning) -> Gathered:
    question, linked, meetings = worded
    with stage("seed"):
        seeds = choose_seeds(graph, question, linked, tuning)
    with stage("walk"):
        ranks = walk(graph, question, linked, seeds, tuning)
        candidates = choose_candidates(graph, question, seeds, ranks, meetings, tuning)
        joined = join_candidates(graph, linked, candidates.passages, meetings, tuning)
    return Gathered(seeds, ranks, candidates, joined)


def _filled(best: Scored, openings: Openings, k: int) -> Scored:
    """After the candidates come the passages that match the question best."""
    if len(best.rows) >= k:
        return Scored(best.rows[:k], best.scores[:k])
    others = openings.best(k).rows
    others = others[~np.isin(others, best.rows)][: k - len(best.rows)]
    return Scored(np.append(best.rows, others), np.append(best.scores, best.scores[-1] / np.arange(2, len(others) + 2)))


def cut(begun: Search, ranking: SearchResult, at_least: float = math.inf) -> SearchResult:
    """With a coverage level, to its set; `at_least` is a conformity down to which it keeps hits in any case."""
    hits = ranking.results[: set_size(ranking, min(begun.target.least, at_least)) if begun.target else None]
    if begun.options.mentions:
        hits = [with_mentions(begun.view.snapshot, hit) for hit in hits]
    if begun.options.context:
        hits = [with_context(begun.view.snapshot, hit, begun.options.context) for hit in hits]
    return replace(ranking, results=hits)


def is_quick(begun: Search) -> bool:
    """Whether `finish` takes milliseconds, and waits for nothing. Linking may encode a name."""
    snapshot, small = (
        begun.view.snapshot,
        begun.options.k <= _QUICK_RESULTS and len(begun.question.words) <= _QUICK_WORDS,
    )
    if not small or begun.mode in LLM_MODES or not len(snapshot.searched) or snapshot.segment.is_compact:
        return False
    if begun.mode == "auto" and begun.revision.routing.router.cross_encoder:
        return False
    return begun.mode not in ("auto", "graph") or begun.view.encoder().name == DEFAULT_ENCODER
