"""A snapshot in which only some documents exist, for a caller who must learn nothing of the others."""

from dataclasses import replace

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array, Ragged, distinct, locate
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.build.entities import voted_types
from graphsvc.snapshot.build.restriction import restricted
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.segment import Passages, Segment, folded_name, taken
from graphsvc_core.text.keys import spelling_rank


def scoped(snapshot: Snapshot, allowed: Array) -> Snapshot:
    """Few passages are derived anew, as a collection of their own. Many keep sharing the arrays of the whole."""
    if len(rows := np.flatnonzero(allowed)) <= scale.SCOPE_PASSAGES:
        return derive(_segment_of(snapshot.segment, rows))
    types = voted_types(snapshot.segment, rows, np.arange(snapshot.entity_count))
    return replace(restricted(snapshot, allowed), types=types)


def _segment_of(whole: Segment, rows: Array) -> Segment:
    passages = taken([whole.passages], rows[np.argsort(whole.passages.id[rows])])
    keys, names = distinct(passages.mentions.values["entity"]), _best_spellings(passages)
    spelt = [names[key] for key in keys.tolist()]
    entities = taken([whole.entities], whole.entity_rows(keys))
    entities = replace(entities, name=Ragged.of_texts(spelt), folded=Ragged.of_texts(map(folded_name, spelt)))
    pairs = whole.synonyms[locate(keys, whole.synonyms["first"]) >= 0]
    is_said = ~pairs["alias"] | np.isin(pairs["first"] ^ pairs["second"], passages.aliases.values)
    return Segment.of(passages, entities, pairs[is_said & (locate(keys, pairs["second"]) >= 0)], whole.terms)


def _best_spellings(passages: Passages) -> dict[int, str]:
    rows = np.flatnonzero(passages.mentions.lengths()).tolist()
    names = (name for row in rows for name in passages.spellings.text(row).split("\n"))
    pairs = set(zip(passages.mentions.values["entity"].tolist(), names, strict=True))
    return dict(sorted(pairs, key=lambda pair: spelling_rank(pair[1]), reverse=True))
