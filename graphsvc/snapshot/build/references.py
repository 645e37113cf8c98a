"""Joining references to the documents that answer to them, and letting the walk follow them."""

from functools import cache

import numpy as np

from graphsvc.kernels.layouts import ABOUT, CITED
from graphsvc.snapshot.arrays import Array, Ragged, distinct, locate, records
from graphsvc.snapshot.rows import type_code
from graphsvc.snapshot.segment import Segment
from graphsvc_core.references import IS, RELATIONS, Stated, edges_of

# `source` and `target` are documents' first passages. `entity` is what the one that `passage` names is about, or -1.
_REFERENCE = np.dtype([("passage", "i4"), ("source", "i4"), ("target", "i4"), ("relation", "u1"), ("entity", "i4")])


def join_references(segment: Segment, openings: Array, allowed: Array) -> Ragged:
    """Among the `allowed` passages, by the first passage of their target."""
    table, rows = segment.passages.references, {}
    table = table.where(allowed.repeat(table.lengths()))
    is_claim, keys = table.values["relation"] == RELATIONS.index(IS), table.values["key"]
    met = np.intersect1d(keys[is_claim], keys[~is_claim])
    positions = np.flatnonzero(locate(met, keys) >= 0)

    @cache
    def document(opening: int) -> str:
        rows[id := segment.passages.name.text(opening)] = opening
        return id

    stated = [
        Stated(str(key), RELATIONS[relation], inverse, document(int(openings[passage])), str(passage))
        for (key, relation, inverse), passage in zip(
            table.values[positions].tolist(), table.owners()[positions].tolist(), strict=True
        )
    ]
    subject = cache(lambda id: _subject(segment, rows[id]))
    edges = {
        (int(each.passage), rows[source], rows[target], RELATIONS.index(each.relation), subject(named))
        for each, (source, target) in edges_of(stated)
        for named in [source if each.inverse else target]
    }
    values = np.array(sorted(edges), _REFERENCE)
    return Ragged.grouped(values["target"], values, len(openings))


def has_rival_targets(segment: Segment) -> bool:
    """Whether several documents answer to a key that is referred to, so that a filter can change which is meant."""
    references = segment.passages.references.values
    is_claim = references["relation"] == RELATIONS.index(IS)
    referred = distinct(references["key"][~is_claim])
    claimed = references["key"][is_claim]
    targets = claimed[locate(referred, claimed) >= 0]
    return len(distinct(targets)) < len(targets)


def with_cited(links: Ragged, references: Array, entities: int, first: int = 0) -> Ragged:
    """A link for each reference whose passage does not name that entity anyway. `links` begin at the row `first`."""
    wanted = cited_pairs(references[references["passage"] >= first], entities)
    if not len(wanted):
        return links
    held = links.values["passage"].astype(np.int64) * entities + links.values["entity"]
    missing = wanted[locate(held, wanted) < 0]
    if not len(missing):
        return links
    passages, new = np.divmod(missing, entities)
    added = records(links.values.dtype, entity=new, passage=passages, kind=np.full(len(new), CITED))
    values = np.insert(links.values, held.searchsorted(missing), added)
    return Ragged.sized(links.lengths() + np.bincount(passages - first, minlength=len(links)), values)


def cited_pairs(references: Array, entities: int) -> Array:
    """Each as a passage x the number of entities + an entity, sorted."""
    named = references[references["entity"] >= 0]
    return distinct(named["passage"].astype(np.int64) * entities + named["entity"])


def _subject(segment: Segment, opening: int) -> int:
    mentions = segment.passages.mentions[opening]
    about = mentions[mentions["kind"] == ABOUT]
    best = about["entity"][np.argsort(about["type"] != type_code("document"), kind="stable")[:1]]
    return int(segment.entity_rows(best)[0]) if len(best) else -1
