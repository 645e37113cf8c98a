"""`KnowledgeGraph.synonyms`: seeing a collection's synonym edges, and correcting them by statements of curation."""

from collections.abc import Callable
from typing import TypeAlias

from graphsvc.results import SynonymPair
from graphsvc_core.curation import ON_SYNONYMS, Action, Statement, load_curation
from graphsvc_core.errors import NotFoundError, UsageError
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.keys import entity_id

Edit: TypeAlias = Callable[[tuple[Statement, ...]], list[Statement]]


class Synonyms:
    """Corrections take effect at once, need no model, and survive re-indexing and copying.

    `look_up` gives the id and the name of an entity that is known by an alias or by its id.
    """

    def __init__(
        self, store: Store, look_up: Callable[[str], tuple[str, str]], curate: Callable[[Edit], list[Statement]]
    ) -> None:
        self._store = store
        self._look_up = look_up
        self._curate = curate

    def list(self, *names: str) -> list[SynonymPair]:
        """The pairs that hold every one of `names`, or all pairs. The user's corrections come first."""
        wanted = self._ids(names)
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
            SynonymPair(
                first=min(c.names), second=max(c.names), score=float(added), origin="added" if added else "blocked"
            )
            for c in load_curation(self._store).saying(*ON_SYNONYMS)
            if wanted <= set(c.entities)
            for added in [c.action == "add-synonym"]
        ]
        return [pair for own in (corrected, found) for pair in sorted(own, key=lambda pair: (pair.first, pair.second))]

    def add(self, first: str, second: str) -> None:
        """Say that two entities are the same thing."""
        self._judge(first, second, "add-synonym")

    def block(self, first: str, second: str) -> None:
        """Say that two entities are not the same thing."""
        self._judge(first, second, "block-synonym")

    def reset(self, *names: str) -> int:
        """Forget the corrections that hold every one of `names`, or all of them. Returns how many there were."""
        try:
            wanted = self._ids(names)
        except NotFoundError:
            require_head(self._store)
            return 0
        return len(self._curate(lambda statements: _without(statements, wanted)))

    def _judge(self, first: str, second: str, action: Action) -> None:
        require_head(self._store)
        entities = {self._entity(first), self._entity(second)} if entity_id(first) != entity_id(second) else ()
        if len(entities) < 2:
            raise UsageError(f"{first!r} and {second!r} are one entity already. Name two different ones.")
        ids, names = zip(*sorted(entities, key=lambda entity: entity[::-1]), strict=True)
        self._curate(lambda statements: [*_without(statements, set(ids)), Statement(action, names, ids)])

    def _ids(self, names: tuple[str, ...]) -> set[str]:
        """A correction may name an entity that is gone."""
        require_head(self._store)
        corrected = {id for each in load_curation(self._store).saying(*ON_SYNONYMS) for id in each.entities}
        return {entity_id(name) if entity_id(name) in corrected else self._entity(name)[0] for name in names}

    def _entity(self, name: str) -> tuple[str, str]:
        return next(((e.id, e.name) for e in self._store.entities([entity_id(name)])), None) or self._look_up(name)


def _without(statements: tuple[Statement, ...], ids: set[str]) -> list[Statement]:
    return [each for each in statements if not (each.action in ON_SYNONYMS and ids <= set(each.entities))]
