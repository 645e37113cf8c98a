"""A snapshot in which only some documents exist, for a caller who must learn nothing of the others."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, distinct, locate
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.build.entities import voted_types
from graphsvc.snapshot.indexes import Snapshot, best_spelling
from graphsvc.snapshot.narrowing import recounted
from graphsvc.snapshot.phrases import phrase_hash
from graphsvc.snapshot.segment import Entities, Passages, Segment, folded_name, taken
from graphsvc_core.text.keys import name_key


def scoped(snapshot: Snapshot, allowed: Array) -> Snapshot:
    """Return a snapshot of the `allowed` passages. Few are derived anew; many keep sharing the arrays of the whole."""
    rows = np.flatnonzero(allowed)
    if len(rows) <= scale.SCOPE_PASSAGES:
        return derive(_segment_of(snapshot.segment, rows))
    types = voted_types(snapshot.segment, rows, np.arange(snapshot.entity_count))
    return replace(recounted(snapshot, allowed), types=types)


def _segment_of(whole: Segment, rows: Array) -> Segment:
    """Return a segment of these passages, the entities that they mention, and the synonyms among those."""
    passages = taken([whole.passages], rows[np.argsort(whole.passages.id[rows])])
    keys = distinct(passages.mentions.values["entity"])
    entities = _respelt(taken([whole.entities], whole.entity_rows(keys)), passages)
    pairs = whole.synonyms[locate(keys, whole.synonyms["first"]) >= 0]
    pairs = pairs[locate(keys, pairs["second"]) >= 0]
    are_stated = ~pairs["alias"] | np.isin(pairs["first"] ^ pairs["second"], passages.aliases.values)
    return Segment.of(passages, entities, pairs[are_stated], whole.terms)


def _respelt(entities: Entities, passages: Passages) -> Entities:
    """Return the entities with the names that these passages give them."""
    rows = np.flatnonzero(passages.mentions.lengths()).tolist()
    mentioned = (name for row in rows for name in passages.spellings.text(row).split("\n"))
    spellings = defaultdict(set)
    for key, name in zip(passages.mentions.values["entity"].tolist(), mentioned, strict=True):
        spellings[key].add(name)
    names = []
    phrases = entities.phrase.copy()
    vectors = entities.vector.copy()
    for row, key in enumerate(entities.key.tolist()):
        stored = entities.name.text(row)
        name = stored if stored in spellings[key] else best_spelling(spellings[key], stored)
        names.append(name)
        if name != stored and name_key(name) != name_key(stored):  # it was merged into a name that these lack
            phrases[row] = phrase_hash(name_key(name).split())
            vectors[row] = 0
    folded = Ragged.of_texts(map(folded_name, names))
    return replace(entities, name=Ragged.of_texts(names), folded=folded, phrase=phrases, vector=vectors)
