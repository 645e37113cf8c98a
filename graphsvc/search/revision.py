"""Searching one snapshot, in each mode."""

import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphsvc.explore.connections import find_ways
from graphsvc.explore.entities import NameLookup
from graphsvc.options.search import LLM_MODES
from graphsvc.results import Hit, Join, Mode, PathStep
from graphsvc.search.coverage.guarantees import Guarantees
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.hipporag.fact_vectors import fact_vectors
from graphsvc.search.mentions import find_mentions
from graphsvc.search.question import Question
from graphsvc.search.ranker.networks import Ranker
from graphsvc.search.ranking import Ranking
from graphsvc.search.recent import Recent
from graphsvc.search.routing.choice import Routing
from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import Array, Scored, locate
from graphsvc.snapshot.build.restriction import restricted
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.metadata import Condition, MetadataIndex
from graphsvc.snapshot.paths import Paths
from graphsvc.snapshot.phrases import word_hashes
from graphsvc_core.lazy import lazy
from graphsvc_core.models.encoders.encoder import DEFAULT_ENCODER, Encoder
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.progress import Progress
from graphsvc_router.features import Sources
from graphsvc_router.policy import Choice, Route, Router

if TYPE_CHECKING:
    from graphsvc.search.hipporag.methods import HippoRag, HippoRag2

_KEPT_VIEWS, _KEPT_LARGE_VIEWS = 8, 2  # each holds its own postings and links
_QUICK_RESULTS, _QUICK_WORDS = 20, 100


class Found(NamedTuple):
    hits: list[Hit]
    route: Route
    reason: str | None = None


class Equipment(NamedTuple):
    """All that a revision is searched with, besides its snapshot."""

    encoder: Callable[[], Encoder]
    cache_dir: Path
    progress: Progress
    tuning: Tuning
    ranker: Ranker
    routing: Routing
    guarantees: Guarantees


class Searcher:
    """Safe to use from several threads. What a mode needs beyond the snapshot is built on its first use."""

    def __init__(self, snapshot: Snapshot, equipment: Equipment) -> None:
        self.snapshot = snapshot
        self.equipment = equipment
        self._encoder = equipment.encoder
        self._whole: Searcher | None = None  # of which this is a view
        self._left: Array | None = None  # the flags of the passages that `without` has left
        self._views = Recent[bytes, Searcher](_KEPT_LARGE_VIEWS if snapshot.is_large else _KEPT_VIEWS)

    def filtered(self, conditions: Sequence[Condition]) -> "Searcher":
        """A searcher for the documents that meet `conditions`. The last few are kept."""
        allowed = self.metadata.passages(conditions)
        if allowed.all():
            return self
        allowed &= True if self._left is None else self._left
        return self._views.get(np.packbits(allowed).tobytes(), partial((self._whole or self)._view, allowed))

    def without(self, documents: Collection[str]) -> "Searcher":
        """A searcher that lacks documents which were deleted after its snapshot was made."""
        left = locate(np.sort(word_hashes(documents)), self.snapshot.segment.passages.document) < 0
        if left.all():
            return self
        view = self._view(left)
        view._whole, view._left = self, left
        return view

    def encoded(self, text: str, mode: Mode) -> Question:
        """The first half of a search, which hardly needs the interpreter's lock."""
        question = Question(text, self.snapshot, self._encoder)
        if mode not in ("bm25", "hipporag") and len(self.snapshot.searched):
            with stage("encode"):
                _ = question.cosines
        if mode in ("auto", "graph"):
            _ = self._graph
        return question

    def is_quick(self, question: Question, k: int, mode: Mode) -> bool:
        """Whether the second half takes milliseconds, and waits for nothing. Linking may encode a name."""
        small = k <= _QUICK_RESULTS and len(question.words) <= _QUICK_WORDS
        if not small or mode in LLM_MODES or not len(self.snapshot.searched) or self.snapshot.segment.is_compact:
            return False
        if mode == "auto" and self.equipment.routing.router.cross_encoder:
            return False
        return mode not in ("auto", "graph") or self._encoder().name == DEFAULT_ENCODER

    def sources(self, question: Question, router: Router) -> Sources:
        searched = (question, self._graph) if len(self.snapshot.searched) else None
        return self.equipment.routing.sources(question.text, searched, router)

    def choose(self, question: Question, *, allow_direct: bool) -> Choice:
        router = self.equipment.routing.router
        with stage("route"):
            return router.choose(self.sources(question, router), allow_direct=allow_direct)

    def search(self, question: Question, k: int, mode: Mode, llm: Llm | None = None) -> Found:
        """In any mode but `auto`, for which `choose` comes first."""
        if not len(self.snapshot.searched):
            is_filtered = self._whole and self._left is None
            reason = "No document passes the filter." if is_filtered else "The collection holds no passages."
            return Found([], "flat", reason)
        if mode == "graph":
            return self._graph_search(question, k)
        with stage("rank"):
            return self._other_search(question, k, mode, llm)

    def with_mentions(self, hit: Hit) -> Hit:
        ids = self.snapshot.segment.passages.id
        row = int(ids.searchsorted(hit.passage_id.encode()))
        return replace(hit, mentions=find_mentions(self.snapshot, row, hit.text, {step.id for step in hit.path}))

    def joins(self, first: int, second: int, k: int) -> list[Join]:
        return [
            Join(
                entity=None if meeting is None else self.snapshot.name(meeting),
                entity_id=None if meeting is None else self.snapshot.entity_id(meeting),
                score=float(f"{score:.6g}"),
                path=Paths(self._graph).along(nodes),
                evidence=[self._hit(row, score, []) for kind, row in nodes if kind == "passage"],
            )
            for meeting, score, nodes in find_ways(self._graph, first, second, k)
        ]

    def prepare(self) -> None:
        """Load now what the first search would wait for."""
        self.choose(self.encoded("Ready?", "auto"), allow_direct=False)

    def _other_search(self, question: Question, k: int, mode: Mode, llm: Llm | None) -> Found:
        if mode == "bm25":
            hits = [hit for hit in self._hits(question.bm25.leaders.best(k)) if hit.score > 0]
            return Found(hits, "flat", None if hits else "No passage holds a word of the question.")
        if mode == "dense":
            return Found(self._hits(question.cosines.leaders.best(k)), "flat")
        if mode == "flat":
            return self._flat(question, k)
        if mode == "hipporag":
            scores = self._hipporag.scores(question, llm)
            if scores is None:
                return self._flat(question, k, "The question names no entity that has facts, so flat search was used.")
            return Found([hit for hit in self._best(scores, k) if hit.score > 0], "graph")
        scores = self._hipporag2.scores(question, llm)
        if scores is None:
            return Found(
                self._hits(question.cosines.leaders.best(k)),
                "flat",
                "There are no facts to start from, so dense search was used.",
            )
        return Found(self._best(scores, k), "graph")

    def _graph_search(self, question: Question, k: int) -> Found:
        if not len(self.snapshot.phrases):
            return self._flat(question, k, "The graph has no entities, so flat search was used.")
        ranking = Ranking(self._graph, question, self.equipment.ranker)
        with stage("explain"):
            paths = Paths(self._graph, ranking.candidates.walk.cued)
            hits = [self._hit(row, score, paths.along(ranking.nodes_to(row))) for row, score in ranking.best(k)]
        return Found(hits, "graph", ranking.remark())

    def _flat(self, question: Question, k: int, reason: str | None = None) -> Found:
        return Found(self._hits(question.best_flat(k)), "flat", reason)

    def _best(self, scores: Array, k: int) -> list[Hit]:
        """`scores` are by passage."""
        return self._hits(Scored(self.snapshot.searched, scores[self.snapshot.searched]).best(k))

    def _hits(self, best: Scored) -> list[Hit]:
        return [self._hit(row, score, []) for row, score in zip(best.rows.tolist(), best.scores.tolist(), strict=True)]

    def _hit(self, row: int, score: float, path: list[PathStep]) -> Hit:
        return Hit(score=float(f"{score:.6g}"), path=path, **self.snapshot.passage(row))

    def _view(self, allowed: Array) -> "Searcher":
        snapshot = restricted(self.snapshot, allowed)
        view = Searcher(snapshot, self.equipment)
        view._whole = weakref.proxy(self)  # a cycle would keep a replaced snapshot in memory
        return view

    @lazy
    def metadata(self) -> MetadataIndex:
        return self._whole.metadata if self._whole else MetadataIndex(self.snapshot)

    @lazy
    def names(self) -> NameLookup:
        return NameLookup(self.snapshot, self._encoder)

    @lazy
    def _graph(self) -> Graph:
        return Graph(self.snapshot, self.equipment.tuning)

    @lazy
    def _hipporag(self) -> "HippoRag":
        from graphsvc.search.hipporag.methods import HippoRag  # only these two modes pay for importing igraph

        return HippoRag(self.snapshot)

    @lazy
    def _hipporag2(self) -> "HippoRag2":
        from graphsvc.search.hipporag.methods import HippoRag2

        whole = self._whole or self
        fact_rows, vectors = whole._fact_vectors
        return HippoRag2(self.snapshot, fact_rows[whole.snapshot.facts.spread(self.snapshot.searched)[1]], vectors)

    @lazy
    def _fact_vectors(self) -> tuple[Array, Array]:
        return fact_vectors(self.snapshot, self._encoder(), self.equipment.cache_dir, self.equipment.progress)
