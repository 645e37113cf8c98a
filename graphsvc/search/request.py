"""One search, from its arguments to its result."""

import time

from graphsvc.results import Mode, SearchResult
from graphsvc.search.filters import Filter, conditions_of
from graphsvc.search.follower import Follower
from graphsvc.search.limits import checked_count, checked_mode, checked_question
from graphsvc.search.searcher import Found
from graphsvc_core.models.llm import Llm


class Search:
    """Making one fixes its revision and encodes its question. `finish` may then run on another thread."""

    def __init__(
        self, follower: Follower, question: str, k: int, mode: Mode | None, filter: Filter | None, *, mentions: bool
    ) -> None:
        started = time.perf_counter()
        text, self._k, self._mode = checked_question(question), checked_count(k), checked_mode(mode or "auto")
        self._conditions = conditions_of({} if filter is None else filter)
        self._mentions = mentions
        self._revision, self._whole = follower.current()
        self._searcher = self._whole.filtered(self._conditions) if self._conditions else self._whole
        self._question = self._searcher.encoded(text, self._mode)
        self.is_quick = self._searcher.is_quick(self._question, self._k, self._mode)
        self._seconds = time.perf_counter() - started

    def finish(self, llm: Llm | None = None, *, allow_direct: bool = False) -> SearchResult:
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
        hits = list(map(self._whole.with_mentions, hits)) if self._mentions else hits
        return SearchResult(
            question=self._question.text,
            mode=self._mode,
            route=route,
            revision=self._revision,
            elapsed_ms=round(1000 * (self._seconds + time.perf_counter() - started), 2),
            reason=reason,
            results=hits,
            features=choice.features if choice else None,
        )
