"""Looking entities up by name, and listing those that matter most."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import islice

import numpy as np

from graphsvc.explore.templates import Templates
from graphsvc.explore.typing import Types
from graphsvc.options.search import MAX_RESULTS, checked_question
from graphsvc.results import EntityMatch
from graphsvc.snapshot.arrays import Array, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import entities_called, entities_named, nearest_entities
from graphsvc.snapshot.phrases import phrase_hash
from graphsvc.snapshot.rows import short_key
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError, UsageError
from graphsvc_core.text.keys import KEY_LENGTH, name_key
from graphsvc_core.text.tokens import storable, words

_ID = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}")
_UNTYPED = 0.3  # the weight of a name that nothing tells the type of, which is often no name
_MOST_ALIASES = 20
_LISTED = 5  # candidates that a message names


def find_entities(view: View, query: str | None, limit: int, type: str | None = None) -> list[EntityMatch]:
    if query is None:
        rows = view.derived(_ranking)(view.derived(Types).checked(type) if type else None)
        rows = _distinct(view.snapshot, rows[: 2 * limit])[:limit]
    else:
        wanted = view.derived(Types).having(type) if type else view.snapshot.present
        rows = view.derived(_Names).find(checked_question(query, "name"), limit, wanted)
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
    passages = snapshot.segment.passages
    uses = snapshot.form_uses
    spellings = {}
    own = snapshot.forms_of(entity)
    counts = Counter(snapshot.form_phrases[own].tolist())
    del counts[phrase_hash(name_key(snapshot.name(entity)).split())]
    for phrase, _ in counts.most_common(_MOST_ALIASES):
        _, passage, position = uses[own[snapshot.form_phrases[own].searchsorted(np.uint64(phrase))]].tolist()
        spellings[phrase] = passages.spelt.text(passage).split("\n")[position - passages.forms.offsets[passage]]
    for short in snapshot.short_names(entity):
        spellings.setdefault(int(snapshot.segment.entities.phrase[short]), snapshot.name(short))
    return list(spellings.values())


def home_of(snapshot: Snapshot, entity: int) -> str | None:
    """The id of the document in which a local entity holds."""
    if snapshot.segment.entities.phrase[entity] or not len(links := snapshot.holders[entity]):
        return None
    return snapshot.document_id(snapshot.links.values["passage"][links[0]])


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
        self._least_cosine = view.profile.suggested_name
        self._is_filtered = view.is_filtered
        self.passages = view.snapshot.holders.lengths() * view.snapshot.present

    def matching(self, name: str) -> list[int]:
        snapshot = self._snapshot
        row = (
            int(snapshot.segment.entity_rows(np.array([short_key(name)], np.uint64))[0]) if _ID.fullmatch(name) else -1
        )
        if row >= 0 and self.passages[snapshot.bearer_of(row)] and snapshot.entity_id(row) == name:
            return [snapshot.bearer_of(row)]
        if rows := list(dict.fromkeys(entities_named(snapshot, name) + entities_called(snapshot, name))):
            return rows
        if len(holding := self._holding(name, snapshot.present)) == 1 and set(words(name)) <= set(
            words(snapshot.name(holding[0]))
        ):
            return holding
        near = [] if _ID.fullmatch(name) else [repr(snapshot.name(row)) for row in self.find(name, 3, snapshot.present)]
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
        named = entities_named(snapshot, query)
        called = entities_called(snapshot, query)
        rows = named + called + self._holding(query, wanted)
        if named and called and self._times_called(called[0], query) >= self.passages[named[0]]:
            # The name stands alone somewhere, but it is mostly written for this entity.
            rows.insert(0, called[0])
        if len({row for row in rows if wanted[row]}) < limit:
            rows += [entity for entity, _ in nearest_entities(snapshot, self._encoder(), query, self._least_cosine)]
        return [row for row in dict.fromkeys(rows) if wanted[row]][:limit]

    def _times_called(self, entity: int, alias: str) -> int:
        """The number of passages that write `alias` for the entity."""
        phrases = self._snapshot.form_phrases[self._snapshot.forms_of(entity)]
        return int(np.count_nonzero(phrases == np.uint64(phrase_hash(name_key(alias).split()))))

    def _holding(self, query: str, wanted: Array) -> list[int]:
        """The most mentioned first, as many as may be asked for."""
        folded = self._snapshot.segment.entities.folded
        parts = storable(query).casefold().encode().split()
        if not parts:
            return []
        rarest, *others = sorted(parts, key=len, reverse=True)
        pattern = re.compile(re.escape(rarest) + b".*")  # and the rest of its name, so that it is found once
        places = np.fromiter((found.start() for found in pattern.finditer(folded.values.data)), np.int64)
        rows = folded.offsets.searchsorted(places, "right") - 1
        rows = rows[wanted[rows] & self._snapshot.nameable[rows] & (self.passages[rows] > 0)]
        ranked = rows[np.argsort(-self.passages[rows], kind="stable")].tolist()
        fitting = islice((row for row in ranked if all(part in folded[row].tobytes() for part in others)), MAX_RESULTS)
        return sorted(fitting, key=lambda row: (-self.passages[row], folded.text(row)))


def _ranking(view: View) -> Callable[[str | None], list[int]]:
    """The most important of a type, or of all: by passages and facts, with all names above all concepts."""
    snapshot = view.snapshot
    types = view.derived(Types)
    templates = view.derived(Templates)
    mentioned = snapshot.tallies["mentioned"]
    starts = snapshot.entity_facts.offsets
    # A title counts once, however long its text.
    scores = (mentioned - snapshot.tallies["titled"] + np.sqrt(np.diff(starts))) * np.where(
        types.having("other"), _UNTYPED, 1
    )
    tiers = 2 - types.having("concept") - 2 * types.having("value")
    scores = (scores + tiers * (scores.max(initial=0) + 1)) * (mentioned > 0)

    def goes_last(entity: int) -> bool:
        """Whether only template text has its name. A person who is always listed as present still matters."""
        return types.of(entity) != "person" and templates.share_of(snapshot.name(entity)) == 1

    @cache
    def best(type: str | None) -> list[int]:
        own = scores * types.having(type) if type else scores
        ranked = list(top(own, min(2 * MAX_RESULTS, int(np.count_nonzero(own)))).tolist())
        return sorted(ranked, key=goes_last) if templates else ranked

    return best
