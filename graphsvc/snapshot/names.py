"""Finding an entity by its exact name, or by its name's vector."""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import NAME
from graphsvc.snapshot.arrays import Array, locate, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import find_phrases, phrase_hash, word_hashes
from graphsvc.snapshot.rows import type_code
from graphsvc_core.models.encoders.encoder import Encoder, name_cosines
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import terms

MIN_COSINE = 0.75  # for a name that the table lacks
_SHORTLIST = 128  # names with the most sign bits in common, which are then compared exactly
_MOST_HOLDERS, _NAME_WORDS = 200, 4


@dataclass(frozen=True, slots=True)
class Link:
    entity: int
    confidence: float


def entities_named(snapshot: Snapshot, name: str) -> list[int]:
    """The entity with this name's key, if there is one."""
    position = locate(snapshot.phrases, np.array([phrase_hash(name_key(name).split())], np.uint64))
    return [int(entity) for entity in snapshot.phrase_entities[position[position >= 0]] if snapshot.nameable[entity]]


def names_in(snapshot: Snapshot, words: Array) -> tuple[Array, Array, Array]:
    """`find_phrases` in the table of names, with the entity of each match."""
    starts, ends, positions = find_phrases(words, snapshot.phrases)
    known = snapshot.nameable[entities := snapshot.phrase_entities[positions]]
    return (starts, ends, entities) if known.all() else (starts[known], ends[known], entities[known])


def entities_called(snapshot: Snapshot, name: str) -> list[int]:
    """Those that some document calls so, besides the entity of that name; the one with most such passages first."""
    return called_by(snapshot, phrase_hash(name_key(name).split()))


def called_by(snapshot: Snapshot, phrase: int) -> list[int]:
    first, last = (snapshot.form_phrases.searchsorted(np.uint64(phrase), side) for side in ("left", "right"))
    uses = snapshot.form_uses[first:last]
    entities, counts = np.unique(uses["entity"][snapshot.allowed[uses["passage"]]], return_counts=True)
    return [int(entity) for entity in entities[np.argsort(-counts, kind="stable")]]


def nearest_entities(snapshot: Snapshot, encoder: Encoder, name: str, least: float = MIN_COSINE) -> list[Link]:
    """Entities whose names are near `name` by vector, the nearest first."""
    vector = encoder.names([name_key(name)])
    shortlist = snapshot.name_sketch.nearest(vector[0], _SHORTLIST, snapshot.nameable)
    cosines = name_cosines(vector, snapshot.segment.entities.vector[shortlist])[0]
    return [Link(int(shortlist[at]), float(cosines[at])) for at in top(cosines, int((cosines >= least).sum()))]


def bearers_of(snapshot: Snapshot, surname: str) -> list[int]:
    """Those who may be people, and whose name of several words ends in this one. None if very many passages have it."""
    [wanted], passages = word_hashes([surname]), snapshot.segment.passages
    stem = word_hashes(terms([surname])[:1])
    if not 0 < kernels.lexical.frequencies(snapshot.index, stem, len(snapshot.searched)).sum() <= _MOST_HOLDERS:
        return []
    holders = kernels.lexical.scan(snapshot.index, stem, np.ones(1))[0]
    positions = passages.words.spread(holders)[1]
    last = positions[passages.words.values[positions] == wanted]
    windows = np.unique(passages.words.values.take(last[:, None] + np.arange(1 - _NAME_WORDS, 1), mode="clip"), axis=0)
    starts, ends, found = names_in(snapshot, windows.ravel())
    entities = found[(ends % _NAME_WORDS == 0) & (ends - starts > 1) & (ends - starts <= _NAME_WORDS)]
    mentions = passages.mentions.values[passages.mentions.spread(holders)[1]]
    people = mentions["entity"][
        np.isin(mentions["type"], [type_code("person"), type_code("other")]) & (mentions["kind"] <= NAME)
    ]
    return list(np.unique(entities[np.isin(snapshot.segment.entities.key[entities], people)]).tolist())
