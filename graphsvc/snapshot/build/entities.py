"""The tables of a segment's entities."""

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import ABOUT, SYNONYM, TALLY
from graphsvc.snapshot.arrays import Array, Ragged, locate, records
from graphsvc.snapshot.build.links import Names
from graphsvc.snapshot.rows import type_code
from graphsvc.snapshot.segment import Segment
from graphsvc_core.entity_types import TYPES, vote_weight

MAX_SYNONYMS = 8  # per entity, the strongest; those that a passage or the user stated are never cut

_FORM = np.dtype([("entity", "i4"), ("passage", "i4"), ("position", "i4")])


def names_of(segment: Segment, rows: Array) -> Names:
    """Return the names of the entities `rows`, less the local ones, which hold in one document only."""
    phrases = segment.entities.phrase[rows]
    order = np.argsort(phrases)[np.count_nonzero(phrases == 0) :]
    return Names(phrases[order], rows[order].astype(np.int32))


def aliases_of(segment: Segment, present: Array) -> Names:
    """Return the vocabulary's aliases for the entities that are `present`, less those that are terms themselves."""
    terms = segment.terms
    rows = segment.entity_rows(terms.key)
    rows[rows >= 0] = np.where(present[rows[rows >= 0]], rows[rows >= 0], -1)
    meant = rows[terms.aliases.owners()]
    usable = np.flatnonzero((meant >= 0) & ~np.isin(terms.aliases.values, segment.entities.phrase[rows[rows >= 0]]))
    usable = usable[np.argsort(terms.aliases.values[usable], kind="stable")]
    return Names(terms.aliases.values[usable], meant[usable].astype(np.int32))


def joined(names: Names, others: Names) -> Names:
    """Return both tables as one. A phrase of `others` goes before an equal one of `names`, so it is the one found."""
    if not len(others.phrases):
        return names
    places = names.phrases.searchsorted(others.phrases)
    return Names(np.insert(names.phrases, places, others.phrases), np.insert(names.entities, places, others.entities))


def forms_of(segment: Segment, first: int) -> tuple[Array, Array]:
    """Return a snapshot's `form_phrases` and `form_uses` for the passages from the row `first` on."""
    table = segment.passages.forms
    which, positions = table.spread(np.arange(first, len(table)))
    order = np.argsort(table.values["phrase"][positions], kind="stable")
    forms = table.values[positions[order]]
    entities = segment.entity_rows(forms["entity"])
    return forms["phrase"].copy(), records(
        _FORM, entity=entities, passage=first + which[order], position=positions[order]
    )


def holders_of(links: Array, count: int) -> Ragged:
    """Return, for each of `count` entities, its positions in `links`: first those of the passages that are about it."""
    about = links["kind"] == ABOUT
    positions = np.concatenate([np.flatnonzero(about), np.flatnonzero(~about)]).astype(np.int32)
    return Ragged.grouped(links["entity"][positions], positions, count)


def tallies_of(links: Array, count: int) -> Array:
    """Return the TALLY of each of `count` entities."""
    tallies = records(TALLY, home=np.full(count, -1))
    kernels.tables.tally(tallies, links, 1)
    return tallies


def type_names(segment: Segment) -> list[str]:
    """Return the built-in types of entity and those of the vocabulary and the schema."""
    return sorted({*TYPES, *map(segment.terms.type.text, range(len(segment.terms.type)))})


def voted_types(segment: Segment, passages: Array, entities: Array) -> Array:
    """Return the code of the type that each of the sorted `entities` gets by the vote of its mentions in `passages`."""
    table = segment.passages.mentions
    mentions = table.values if len(passages) == len(table) else table.values[table.spread(passages)[1]]
    rows = segment.entity_rows(mentions["entity"])
    codes = np.ascontiguousarray(mentions["type"])
    rows = rows if len(entities) == len(segment.entities.id) else locate(entities, rows)
    types = np.full(len(entities), type_code("other"), np.uint32)
    best = np.zeros(len(entities), np.int64)
    for name in type_names(segment):
        votes = np.bincount(rows[(codes == type_code(name)) & (rows >= 0)], minlength=len(best)) * vote_weight(name)
        types[votes > best] = type_code(name)
        np.maximum(best, votes, out=best)
    return types


def capped_synonyms(segment: Segment) -> Ragged:
    """Return each entity's synonyms, the strongest first, up to MAX_SYNONYMS."""
    pairs = segment.synonyms
    first = segment.entity_rows(pairs["first"])
    second = segment.entity_rows(pairs["second"])
    source = np.concatenate([first, second])
    target = np.concatenate([second, first])
    score = np.tile(pairs["score"], 2)
    order = np.lexsort((target, -score, source))
    place = np.arange(len(order)) - np.searchsorted(source[order], source[order])
    order = order[(place < MAX_SYNONYMS) | (score[order] == 1)]
    stated = np.tile((pairs["first"] ^ pairs["second"]) * pairs["alias"], 2)
    values = records(SYNONYM, entity=target[order], score=score[order], stated=stated[order])
    return Ragged.sized(np.bincount(source[order], minlength=len(segment.entities.id)), values)
