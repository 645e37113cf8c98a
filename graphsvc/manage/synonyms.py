"""`KnowledgeGraph.synonyms`: seeing a collection's synonym edges, and correcting them."""

from collections.abc import Callable
from dataclasses import replace

from graphsvc.results import SynonymPair
from graphsvc_core.errors import NotFoundError, UsageError
from graphsvc_core.progress import Progress
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.text.keys import entity_id
from graphsvc_ingest.resolution.corrections import (
    ARTIFACT,
    Correction,
    Corrections,
    Verdict,
    dump_corrections,
    load_corrections,
    pair_of,
)
from graphsvc_ingest.resolution.synonyms import find_synonyms


class Synonyms:
    """Corrections take effect at once, need no model, and survive re-indexing and copying."""

    def __init__(self, store: Store, progress: Progress, changed: Callable[[], None]) -> None:
        self._store = store
        self._progress = progress
        self._changed = changed

    def list(self, *names: str) -> list[SynonymPair]:
        """The pairs that hold every one of `names`, or all pairs. The user's corrections come first."""
        require_head(self._store)
        wanted = {entity_id(name) for name in names}
        corrections = {pair: c for pair, c in load_corrections(self._store).items() if wanted <= pair}
        if not corrections:
            self._spellings(*names)
        edges = [
            s for s in self._store.synonyms(wanted or None) if wanted <= {s.first, s.second} and s.origin != "added"
        ]
        spelling = {e.id: e.name for e in self._store.entities({end for s in edges for end in (s.first, s.second)})}
        found = [
            SynonymPair(first=min(ends), second=max(ends), score=s.score, origin=s.origin)
            for s in edges
            if len(ends := [spelling[end] for end in (s.first, s.second) if end in spelling]) == 2  # else just deleted
        ]
        corrected = [
            SynonymPair(first=c.first, second=c.second, score=float(c.verdict == "added"), origin=c.verdict)
            for c in sorted(corrections.values())
        ]
        return corrected + sorted(found, key=lambda pair: (pair.first, pair.second))

    def add(self, first: str, second: str) -> None:
        """Say that two entities are the same thing."""
        self._judge(first, second, "added")

    def block(self, first: str, second: str) -> None:
        """Say that two entities are not the same thing."""
        self._judge(first, second, "blocked")

    def reset(self, *names: str) -> int:
        """Forget the corrections that hold every one of `names`, or all of them. Returns how many there were."""
        wanted = {entity_id(name) for name in names}
        return self._rewrite(lambda corrections: {pair: c for pair, c in corrections.items() if not wanted <= pair})

    def _judge(self, first: str, second: str, verdict: Verdict) -> None:
        require_head(self._store)
        pair = pair_of(first, second)
        if len(pair) == 1:
            raise UsageError(f"{first!r} and {second!r} are one entity already. Name two different ones.")
        spellings = self._spellings(first, second)
        correction = Correction(min(spellings), max(spellings), verdict)
        self._rewrite(lambda corrections: {**corrections, pair: correction})

    def _spellings(self, *names: str) -> set[str]:
        """How the entities of these names are shown. Each must exist."""
        spelling = {entity.id: entity.name for entity in self._store.entities([entity_id(name) for name in names])}
        for name in names:
            if entity_id(name) not in spelling:
                raise NotFoundError(f"There is no entity {name!r}. Look its spelling up with `graphsvc entities`.")
        return set(spelling.values())

    def _rewrite(self, edit: Callable[[Corrections], Corrections]) -> int:
        """Store the edited corrections, and send the entities that they touch through the synonym pass again."""
        require_head(self._store)
        try:
            with writing(self._store) as commit:
                before = load_corrections(self._store)
                after = edit(before)
                if touched := [pair for pair in before | after if before.get(pair) != after.get(pair)]:
                    entities = [replace(entity, pending=True) for entity in self._store.entities(set().union(*touched))]
                    commit(Batch(entities=entities, artifacts={ARTIFACT: dump_corrections(after)}))
                find_synonyms(self._store, commit, self._progress)
                return len(touched)
        finally:
            self._changed()
