"""Whom a short name means across documents: its one bearer among those that a view has. With two, it means neither.

The store keeps "Dana" and "Dana Reyes" as two entities, so that no document changes another's graph. Here they are one.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.build.entities import holders_of, tallies_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import type_code
from graphsvc_core.entity_types import NAMED_TYPES
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import STOP_WORDS

_ONE_WORD_SCORE = 0.85  # below it, a `short` synonym is a first name or a surname, which may also name something else


@dataclass(frozen=True)
class WithBearers(Snapshot):
    """A snapshot in which each short name's links and facts are its bearer's."""

    bearers: Array  # by entity: the one that it means, which is mostly itself

    def bearer_of(self, entity: int) -> int:
        return int(self.bearers[entity])

    def short_names(self, entity: int) -> list[int]:
        return [row for row in np.flatnonzero(self.bearers == entity).tolist() if row != entity]


def with_bearers(snapshot: Snapshot, types: Array) -> Snapshot:
    """Return the snapshot with its short names resolved. It must have no link of a passage that it hides."""
    bearers = _find_bearers(snapshot, types)
    count = snapshot.entity_count
    are_bearers = bearers == np.arange(count)
    if are_bearers.all():
        return snapshot
    links = _links(snapshot.links, bearers)
    facts = snapshot.facts.values.copy()
    for end in ("subject", "object"):
        facts[end] = bearers[facts[end]]
    positions = np.flatnonzero(facts["subject"] != facts["object"]).astype(np.int32)
    ends = np.concatenate([facts["subject"][positions], facts["object"][positions]])
    form_uses = snapshot.form_uses.copy()
    form_uses["entity"] = bearers[form_uses["entity"]]
    changed = {
        "present": snapshot.present & are_bearers,
        "phrase_entities": bearers[snapshot.phrase_entities],
        "written": np.bincount(bearers, snapshot.written, count).astype(np.int32),
        "links": links,
        "holders": holders_of(links.values, count),
        "tallies": tallies_of(links.values, count),
        "facts": Ragged(snapshot.facts.offsets, facts),
        "entity_facts": Ragged.grouped(ends, np.tile(positions, 2), count),
        "synonyms": _synonyms(snapshot.synonyms, bearers),
        "form_uses": form_uses,
    }
    unchanged = {field.name: getattr(snapshot, field.name) for field in fields(snapshot)}
    return WithBearers(**(unchanged | changed), bearers=bearers)


def _find_bearers(snapshot: Snapshot, types: Array) -> Array:
    bearers = np.arange(snapshot.entity_count, dtype=np.int32)
    candidates = defaultdict[int, set[int]](set)
    for short, full in (*_personal_names(snapshot, types), *_acronyms(snapshot, types)):
        candidates[short].add(full)
    lengths = snapshot.segment.entities.folded.lengths()
    # Longer names first: "Dana Reyes" and "Dana M. Reyes" are one bearer of "Dana".
    for short in sorted(candidates, key=lambda row: (-lengths[row], row)):
        meant = {int(bearers[full]) for full in candidates[short] if lengths[full] > lengths[short]}
        if len(meant) == 1:
            bearers[short] = meant.pop()
    for rarer, commoner in _spacings(snapshot):
        if bearers[rarer] == rarer and bearers[commoner] != rarer:
            bearers[bearers == rarer] = bearers[commoner]
    return bearers


def _synonyms_of(snapshot: Snapshot, origin: str) -> tuple[Array, Array, Array]:
    """Return the shorter names, the longer names and the scores of the synonyms of one origin."""
    segment = snapshot.segment
    pairs = segment.synonyms[segment.synonyms[origin]]
    first = segment.entity_rows(pairs["first"])
    second = segment.entity_rows(pairs["second"])
    lengths = segment.entities.folded.lengths()
    is_first_short = lengths[first] < lengths[second]
    return np.where(is_first_short, first, second), np.where(is_first_short, second, first), pairs["score"]


def _personal_names(snapshot: Snapshot, types: Array) -> list[list[int]]:
    """Return each short name with a person: one whose name it is made from, or for whom some document writes it."""
    shorts, fulls, scores = _synonyms_of(snapshot, "short")
    is_handle = (scores > _ONE_WORD_SCORE) & (types[shorts] != type_code("organization"))
    made = np.column_stack([shorts, fulls])[is_handle | _may_be_short(snapshot, types, shorts)]
    positions = locate(snapshot.phrases, snapshot.form_phrases)
    used = np.column_stack([snapshot.phrase_entities[positions], snapshot.form_uses["entity"]])[positions >= 0]
    pairs = np.unique(np.concatenate([made, used[_may_be_short(snapshot, types, used[:, 0])]]), axis=0)
    return list(pairs[types[pairs[:, 1]] == type_code("person")].tolist())


def _acronyms(snapshot: Snapshot, types: Array) -> list[tuple[int, int]]:
    """Return each acronym with the names that a passage gives it; or else with those of its letters and its type."""
    shorts, fulls, _ = _synonyms_of(snapshot, "alias")
    stated = [pair for pair in zip(shorts.tolist(), fulls.tolist(), strict=True) if _is_acronym(snapshot.name(pair[0]))]
    shorts, fulls, _ = _synonyms_of(snapshot, "acronym")
    fits = (types[shorts] == types[fulls]) & np.isin(types[shorts], list(map(type_code, NAMED_TYPES)))
    fits &= ~np.isin(shorts, [short for short, _ in stated])
    return [*stated, *zip(shorts[fits].tolist(), fulls[fits].tolist(), strict=True)]


def _spacings(snapshot: Snapshot) -> Iterator[tuple[int, int]]:
    """Yield the names that differ only in spaces and small words, the one with fewer mentions first."""
    shorts, fulls, scores = _synonyms_of(snapshot, "short")
    mentioned = snapshot.tallies["mentioned"]
    for short, full in np.column_stack([shorts, fulls])[scores > _ONE_WORD_SCORE].tolist():
        if _letters(snapshot.name(short)) == _letters(snapshot.name(full)):
            yield (full, short) if mentioned[full] < mentioned[short] else (short, full)


def _letters(name: str) -> str:
    parts = name_key(name).split()
    return "".join(parts if len(parts) < 3 else (word for word in parts if word not in STOP_WORDS))


def _may_be_short(snapshot: Snapshot, types: Array, rows: Array) -> Array:
    """Flag the entities that are typed as people or not at all, and that no document is about."""
    are_people = np.isin(types[rows], [type_code("person"), type_code("other")])
    return np.asarray(are_people & (snapshot.tallies["home"][rows] < 0))


def _is_acronym(name: str) -> bool:
    return " " not in name and 2 * sum(map(str.isupper, name)) > len(name) > 2


def _links(table: Ragged, bearers: Array) -> Ragged:
    """Return the links to the bearers. Of a passage's two links to one, the stronger stays, with the places of both."""
    links = table.values.copy()
    links["entity"] = bearers[links["entity"]]
    links = links[np.lexsort((links["kind"], links["entity"], links["passage"]))]
    are_first = np.ones(len(links), bool)
    are_first[1:] = (np.diff(links["entity"]) != 0) | (np.diff(links["passage"]) != 0)
    kept = links[are_first]
    kept["places"] = np.bitwise_or.reduceat(links["places"], np.flatnonzero(are_first))
    return Ragged.sized(np.bincount(kept["passage"], minlength=len(table)), kept)


def _synonyms(table: Ragged, bearers: Array) -> Ragged:
    """Return the synonyms between bearers. A short name's own are only those of its spelling."""
    owners = table.owners()
    others = table.values["entity"]
    kept = (bearers[owners] == owners) & (bearers[others] == others)
    return table.where(kept)
