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
    """Return the references among the `allowed` passages, in the row of the first passage of each one's target.

    A passage either claims a key for its document, such as "ADR 3", or refers to one.
    """
    table = segment.passages.references
    table = table.where(allowed.repeat(table.lengths()))
    keys = table.values["key"]
    is_claim = table.values["relation"] == RELATIONS.index(IS)
    answered_keys = np.intersect1d(keys[is_claim], keys[~is_claim])
    positions = np.flatnonzero(locate(answered_keys, keys) >= 0)
    passages = table.owners()[positions]

    id_of = {opening: segment.passages.name.text(opening) for opening in set(openings[passages].tolist())}
    opening_of = {id: opening for opening, id in id_of.items()}
    stated = [
        Stated(str(key), RELATIONS[relation], inverse, id_of[int(openings[passage])], str(passage))
        for (key, relation, inverse), passage in zip(table.values[positions].tolist(), passages.tolist(), strict=True)
    ]
    subject_of = cache(lambda id: _subject(segment, opening_of[id]))
    edges = set()
    for reference, (source, target) in edges_of(stated):
        named = source if reference.inverse else target
        relation = RELATIONS.index(reference.relation)
        edges.add((int(reference.passage), opening_of[source], opening_of[target], relation, subject_of(named)))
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
    """Add a CITED link for each reference whose passage does not name that entity anyway.

    `links` begin at the row `first`, and `entities` is their number. With nothing to add, `links` itself is returned.
    """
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
    """Return each reference's passage and entity as one number: the passage times `entities`, plus the entity.

    Sorted.
    """
    named = references[references["entity"] >= 0]
    return distinct(named["passage"].astype(np.int64) * entities + named["entity"])


def _subject(segment: Segment, opening: int) -> int:
    """Return the entity that a document is about, above all its own short name; or -1."""
    mentions = segment.passages.mentions[opening]
    about = mentions[mentions["kind"] == ABOUT]
    best = about["entity"][np.argsort(about["type"] != type_code("document"), kind="stable")[:1]]
    return int(segment.entity_rows(best)[0]) if len(best) else -1
