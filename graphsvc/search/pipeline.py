"""One search, from its arguments to its result."""

import math
import time
from dataclasses import replace

from graphsvc.conformal.calibration import Calibration
from graphsvc.conformal.thresholds import FAILED, checked_level
from graphsvc.options.search import checked_count, checked_mode, checked_question
from graphsvc.results import Mode, SearchResult
from graphsvc.search.coverage.passage_sets import SET_DEPTH, passage_threshold, set_size
from graphsvc.search.follower import Follower
from graphsvc.search.revision import Found
from graphsvc.snapshot.metadata import Filter, conditions_of
from graphsvc_core.models.llm.calls import Llm


class Search:
    """Making one fixes its revision and encodes its question. `finish` may then run on another thread."""

    def __init__(
        self,
        follower: Follower,
        question: str,
        k: int,
        mode: Mode | None,
        filter: Filter | None,
        *,
        mentions: bool,
        coverage: float | None = None,
    ) -> None:
        started = time.perf_counter()
        text, self._k, self._mode = checked_question(question), checked_count(k), checked_mode(mode or "auto")
        self._conditions = conditions_of({} if filter is None else filter)
        self._mentions = mentions
        self._revision, self._whole = follower.current()
        self.calibration: Calibration | None = None
        self._coverage, self._least = None, FAILED
        if coverage is not None:
            level, guarantees = checked_level(coverage), self._whole.equipment.guarantees
            self.calibration = guarantees.calibration(self._mode)
            self._k, self._least = SET_DEPTH, passage_threshold(self.calibration.scores, level)
            self._coverage = guarantees.coverage(self.calibration, level, filtered=bool(self._conditions))
        self._searcher = self._whole.filtered(self._conditions) if self._conditions else self._whole
        self._question = self._searcher.encoded(text, self._mode)
        self.is_quick = self._searcher.is_quick(self._question, self._k, self._mode)
        self._seconds = time.perf_counter() - started

    def finish(self, llm: Llm | None = None, *, allow_direct: bool = False) -> SearchResult:
        return self.cut(self.rank(llm, allow_direct=allow_direct))

    def cut(self, ranking: SearchResult, at_least: float = math.inf) -> SearchResult:
        """With a coverage level, to its set; `at_least` is a conformity down to which it keeps hits in any case."""
        hits = ranking.results[: set_size(ranking, min(self._least, at_least))] if self._coverage else ranking.results
        return replace(ranking, results=list(map(self._whole.with_mentions, hits)) if self._mentions else hits)

    def rank(self, llm: Llm | None = None, *, allow_direct: bool = False) -> SearchResult:
        """A `direct` route has no results. It is never taken under a filter, which asks for certain documents."""
        started = time.perf_counter()
        mode, choice = self._mode, None
        if mode == "auto":
            choice = self._searcher.choose(self._question, allow_direct=allow_direct and not self._conditions)
            mode = "flat" if choice.route == "flat" else "graph"
        if choice and choice.route == "direct":
            hits, route, reason = Found([], "direct")
        else:
            hits, route, reason = self._searcher.search(self._question, self._k, mode, llm)
        if self._conditions and (unknown := self._whole.metadata.unknown_keys(self._conditions)):
            reason = f"No document has the metadata {unknown[0]!r}. Check the filter."
        return SearchResult(
            question=self._question.text,
            mode=self._mode,
            route=route,
            revision=self._revision,
            elapsed_ms=round(1000 * (self._seconds + time.perf_counter() - started), 2),
            reason=reason,
            results=hits,
            coverage=self._coverage,
            features=choice.features if choice else None,
        )
