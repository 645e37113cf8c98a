"""Looking entities up by name, and listing those that matter most."""

import re
from collections import Counter

import numpy as np

from graphsvc.explore.typing import Types
from graphsvc.options.search import checked_question
from graphsvc.results import EntityMatch
from graphsvc.snapshot.arrays import Array, locate, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import entities_called, entities_named, nearest_entities
from graphsvc.snapshot.phrases import phrase_hash
from graphsvc.snapshot.rows import ABOUT, DERIVED
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError, UsageError
from graphsvc_core.lazy import lazy
from graphsvc_core.text.keys import KEY_LENGTH, name_key
from graphsvc_core.text.tokens import words

_MIN_COSINE = 0.6  # lower than for linking: a person chooses among these, and may have misspelt the name
_ID = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}")
_UNTYPED = 0.3  # the weight of a name that nothing tells the type of, which is often no name
_MOST_ALIASES = 20
_LISTED = 5  # candidates that a message names


def find_entities(view: View, query: str | None, limit: int, type: str | None = None) -> list[EntityMatch]:
    names, types = view.derived(_Names), view.derived(Types)
    wanted = types.having(type) if type else np.ones(view.snapshot.entity_count, bool)
    if query is None:
        scores = names.importance(types) * wanted
        rows = _distinct(view.snapshot, top(scores, min(2 * limit, int(np.count_nonzero(scores)))).tolist())[:limit]
    else:
        rows = names.find(checked_question(query, "name"), limit, wanted)
    return [match_of(view, row) for row in rows]


def match_of(view: View, entity: int) -> EntityMatch:
    snapshot = view.snapshot
    return EntityMatch(
        id=snapshot.entity_id(entity),
        name=snapshot.name(entity),
        type=view.derived(Types).of(entity),
        passages=int(view.derived(_Names).passages[entity]),
        synonyms=[snapshot.name(other) for other in snapshot.synonyms[entity]["entity"]],
        aliases=aliases_of(snapshot, entity),
        document_id=home_of(snapshot, entity),
    )


def resolve_entity(view: View, name: str, *, strictly: bool = False) -> int:
    """The entity with this id, name or alias; else the only one whose name holds it.

    One that has this very name comes before local ones that have it too, unless the choice is made `strictly`.
    """
    first, *others = matching_entities(view, name)
    snapshot = view.snapshot
    is_shared = strictly and any(name_key(snapshot.name(row)) == name_key(name) for row in others)
    if is_shared or (others and first not in entities_named(snapshot, name)):
        listed = ", ".join(_told_apart(snapshot, row) for row in (first, *others)[:_LISTED])
        raise UsageError(f"{name!r} could be any of {len(others) + 1} entities. Give the id of one: {listed}.")
    return first


def matching_entities(view: View, name: str) -> list[int]:
    """All that `resolve_entity` would choose among; first the one that has this very name."""
    return view.derived(_Names).matching(checked_question(name, "name"))


def aliases_of(snapshot: Snapshot, entity: int) -> list[str]:
    """The most used first."""
    passages, uses, spellings = snapshot.segment.passages, snapshot.form_uses, {}
    own = np.flatnonzero(uses["entity"] == entity)
    counts = Counter(snapshot.form_phrases[own].tolist())
    del counts[phrase_hash(name_key(snapshot.name(entity)).split())]
    for phrase, _ in counts.most_common(_MOST_ALIASES):
        _, passage, position = uses[own[snapshot.form_phrases[own].searchsorted(np.uint64(phrase))]].tolist()
        spellings[phrase] = passages.spelt.text(passage).split("\n")[position - passages.forms.offsets[passage]]
    return list(spellings.values())


def home_of(snapshot: Snapshot, entity: int) -> str | None:
    """The id of the document in which a local entity holds."""
    if snapshot.segment.entities.phrase[entity] or not len(links := snapshot.holders[entity]):
        return None
    return str(snapshot.document(int(snapshot.links.offsets.searchsorted(links[0], "right")) - 1)["document_id"])


def _distinct(snapshot: Snapshot, ranked: list[int]) -> list[int]:
    """Less each that a text or the user calls another name of a higher one. It is among that one's synonyms."""
    kept: dict[int, None] = {}
    for row in ranked:
        synonyms = snapshot.synonyms[row]
        if kept.keys().isdisjoint(synonyms["entity"][synonyms["score"] == 1].tolist()):
            kept[row] = None
    return list(kept)


def _told_apart(snapshot: Snapshot, entity: int) -> str:
    return f"{snapshot.entity_id(entity)} ({home_of(snapshot, entity) or snapshot.name(entity)})"


class _Names:
    def __init__(self, view: View) -> None:
        self._snapshot = view.snapshot
        self._encoder = view.encoder
        self._is_filtered = view.is_filtered

    def matching(self, name: str) -> list[int]:
        snapshot, ids = self._snapshot, self._snapshot.segment.entities.id
        row = int(locate(ids, np.array([name], ids.dtype))[0]) if _ID.fullmatch(name) else -1
        if row >= 0 and self.passages[row]:
            return [row]
        if rows := list(dict.fromkeys(entities_named(snapshot, name) + entities_called(snapshot, name))):
            return rows
        if len(holding := self._holding(name)) == 1 and set(words(name)) <= set(words(snapshot.name(holding[0]))):
            return holding
        near = (
            [] if _ID.fullmatch(name) else [repr(snapshot.name(row)) for row in self.find(name, 3, self.passages > 0)]
        )
        raise NotFoundError(
            f"There is no entity {name[:200]!r}. "
            + (f"Try {' or '.join(near)}." if near else "Check the name.")
            + (
                " The filter may leave it out."
                if self._is_filtered
                else " One that is hidden is in `graphsvc curate list`."
            )
        )

    def find(self, query: str, limit: int, wanted: Array) -> list[int]:
        """Those that go by that name; then names that hold all its words, the most mentioned first; then near names."""
        snapshot = self._snapshot
        named, called = entities_named(snapshot, query), entities_called(snapshot, query)
        # A name that is mostly written for another entity is that one's alias, though it also stands alone somewhere.
        uses = snapshot.form_uses["entity"][snapshot.form_phrases == np.uint64(phrase_hash(name_key(query).split()))]
        is_alias = bool(named and called) and np.count_nonzero(uses == called[0]) >= self.passages[named[0]]
        rows = (called[:1] * is_alias) + named + called + self._holding(query)
        if len({row for row in rows if wanted[row]}) < limit:
            rows += [link.entity for link in nearest_entities(snapshot, self._encoder(), query, _MIN_COSINE)]
        return [row for row in dict.fromkeys(rows) if wanted[row]][:limit]

    def importance(self, types: Types) -> Array:
        """By passages and facts, with all names above all concepts. A title counts once, however long its text."""
        snapshot, links = self._snapshot, self._snapshot.links.values
        counted = (links["kind"] < DERIVED) & ~(links["repeat"] & (links["kind"] == ABOUT))
        facts = snapshot.facts.values
        ends = np.concatenate([facts["subject"], facts["object"]])
        mentions, stated = (
            np.bincount(own, minlength=snapshot.entity_count) for own in (links["entity"][counted], ends)
        )
        scores = (mentions + np.sqrt(stated)) * np.where(types.having("other"), _UNTYPED, 1)
        tiers = np.where(types.having("value"), 0, np.where(types.having("concept"), 1, 2))
        return np.asarray((scores + tiers * (scores.max(initial=0) + 1)) * (self.passages > 0))

    @lazy
    def passages(self) -> Array:
        links = self._snapshot.links.values
        return np.bincount(links["entity"][links["kind"] < DERIVED], minlength=self._snapshot.entity_count)

    def _holding(self, query: str) -> list[int]:
        """The most mentioned first."""
        parts = query.casefold().split()
        rows = [
            row for row, name in enumerate(self._folded) if parts[0] in name and all(part in name for part in parts)
        ]
        rows = [row for row in rows if self.passages[row]]  # the others were only in deleted documents
        return sorted(rows, key=lambda row: (-self.passages[row], self._folded[row]))

    @lazy
    def _folded(self) -> list[str]:
        return [self._snapshot.name(row).casefold() for row in range(self._snapshot.entity_count)]
