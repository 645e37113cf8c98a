"""A delta laid over a large base: its rows are appended, and those that it replaces are flagged as gone.

Only a merge links the base's passages to the names and the documents that the delta has brought.
"""

from bisect import bisect_left
from dataclasses import fields, replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import ABOUT, NAME, TALLY
from graphsvc.snapshot.arrays import Array, Ragged, as_rows, distinct, positions_of, records
from graphsvc.snapshot.build.derivation import facts_of
from graphsvc.snapshot.build.documents import columns_of, in_id_order, openings_of, siblings_of
from graphsvc.snapshot.build.entities import aliases_of, capped_synonyms, forms_of, joined, names_of, voted_types
from graphsvc.snapshot.build.links import Names, NameSearch, nameness_of
from graphsvc.snapshot.build.postings import inverted
from graphsvc.snapshot.build.references import join_references, with_cited
from graphsvc.snapshot.indexes import MIN_NAMENESS, Columns, Snapshot, mean_of
from graphsvc.snapshot.segment import Delta, Entities, Passages, Segment, merged_synonyms, taken
from graphsvc.snapshot.sketch import Sketch, signs_of
from graphsvc_core.files.arrays import extended
from graphsvc_core.references import IS, RELATIONS

_T = TypeVar("_T")

_MOST_VOTERS = 200  # an entity with more passages in the base keeps its type until the merge


class _Gains(NamedTuple):
    """Values to add to a table that is by entity."""

    entities: Array
    positions: Array
    in_front: Array  # whether each goes before the entity's old values


def overlaid(base: Snapshot, delta: Delta) -> Snapshot:
    """Return the base with the delta's rows after its own, and with the passages that it replaces flagged as gone.

    A `base` that was mapped for writing is used up: most of its arrays grow in place.
    """
    added = delta.segment
    first = base.passage_count  # the row of the delta's first passage
    known = base.entity_count
    rows_in_base = base.segment.entity_rows(added.entities.key)
    segment = Segment(
        _extended(base.segment.passages, added.passages_for(base.segment)),
        _extended(base.segment.entities, taken([added.entities], np.flatnonzero(rows_in_base < 0))),
        merged_synonyms(base.segment, delta),
        added.terms,
        base.segment.ordered,
    )
    passages = segment.passages
    entity_count = len(segment.entities.id)

    dead = positions_of(delta.documents, base.segment.passages.document)
    allowed = np.ones(len(passages.id), bool)
    allowed[dead] = False
    searched = np.flatnonzero(allowed)
    # An entity that the delta has touched, and does not hold, is gone.
    touched = base.segment.entity_rows(delta.entities)
    present = np.ones(entity_count, bool)
    present[touched[touched >= 0]] = False
    present[rows_in_base[rows_in_base >= 0]] = True
    in_both = np.flatnonzero(rows_in_base >= 0).tolist()
    respelt = [row for row in in_both if added.entities.name.text(row) != base.name(rows_in_base[row])]

    new_openings = openings_of(passages, first)
    openings = _extended(base.openings, new_openings)
    siblings = siblings_of(passages, new_openings, first)
    references = _references(base, segment, openings, allowed, np.append(dead, np.arange(first, len(passages.id))))
    names = joined(_names_left(base, present), names_of(segment, np.arange(known, entity_count)))
    link_fields = _link_fields(base, segment, names, dead, references.values)
    fact_fields = _fact_fields(base, segment, dead)
    names = joined(names, aliases_of(segment, present))
    form_phrases, form_uses = _forms(base, segment, allowed)
    return replace(
        base,
        segment=segment,
        allowed=allowed,
        searched=searched,
        present=present,
        openings=openings,
        by_id=_by_id(base, segment, allowed),
        columns=_extended(base.columns, columns_of(passages, first)),
        siblings=_extended(base.siblings, siblings),
        positions=_extended(base.positions, first + np.argsort(siblings.values).astype(np.int32)),
        recent=inverted(added.passages.terms, first + added.passages.terms.owners()),
        mean_length=mean_of(passages.length.take(searched)),
        phrases=names.phrases,
        phrase_entities=names.entities,
        respelt=rows_in_base[respelt],
        spellings=added.entities.name.take(as_rows(respelt)),
        passage_sketch=_sketch(base.passage_sketch, passages.vector[first:]),
        name_sketch=_sketch(base.name_sketch, segment.entities.vector[known:]),
        synonyms=capped_synonyms(segment),
        references=references,
        form_phrases=form_phrases,
        form_uses=form_uses,
        **link_fields,
        **fact_fields,
    )


def _link_fields(base: Snapshot, segment: Segment, names: Names, dead: Array, references: Array) -> dict[str, Any]:
    """Return the snapshot's fields that follow from its links, without the `dead` passages' and with the delta's."""
    first = base.passage_count
    entity_count = len(segment.entities.id)
    rows = np.arange(first, len(segment.passages.id))
    zeros = np.zeros(entity_count - base.entity_count)
    tallies = _extended(base.tallies, records(TALLY, home=zeros - 1))
    written = _extended(base.written, zeros)
    nameness = _extended(base.nameness, zeros)
    types = _extended(base.types, zeros)

    # Count the dead passages out.
    dead_links = base.links.take(dead).values
    dead_occurrences = base.occurrences.take(dead).values
    kernels.tables.tally(tallies, dead_links, -1)
    np.subtract.at(written, dead_occurrences, 1)

    # Count the new ones in, and link them.
    mentions = segment.passages.mentions.take(rows).values
    named = tallies["named"].copy()
    np.add.at(named, segment.entity_rows(mentions["entity"][mentions["kind"] <= NAME]), 1)
    search = NameSearch(segment, names, rows)
    occurrences = search.occurrences(named > 0)
    np.add.at(written, occurrences.values, 1)
    touched = distinct(np.concatenate([dead_occurrences, occurrences.values]))
    nameness[touched] = nameness_of(segment.entities.caseless[touched], named[touched], written[touched])
    new_table = with_cited(search.links(nameness >= MIN_NAMENESS), references, entity_count, first)
    new_links = new_table.values

    positions = len(base.links.values) + np.arange(len(new_links))
    gains = _Gains(new_links["entity"], positions, in_front=new_links["kind"] == ABOUT)
    holders = _spliced(base.holders, base.links, dead, dead_links["entity"], gains, entity_count)
    for entity in distinct(dead_links["entity"][dead_links["kind"] == ABOUT]).tolist():  # it may have lost its home
        held = holders[entity]
        staying = base.links.values[held[held < len(base.links.values)]]
        tallies["home"][entity] = staying["passage"][staying["kind"] == ABOUT].max(initial=-1)
    revoted = touched[tallies["mentioned"][touched] <= _MOST_VOTERS]
    kernels.tables.tally(tallies, new_links, 1)
    links = _extended(base.links, new_table)
    voters = distinct(links.values["passage"][holders.take(revoted).values])
    types[revoted] = voted_types(segment, voters, revoted)
    return {
        "occurrences": _extended(base.occurrences, occurrences),
        "written": written,
        "nameness": nameness,
        "tallies": tallies,
        "types": types,
        "links": links,
        "holders": holders,
    }


def _fact_fields(base: Snapshot, segment: Segment, dead: Array) -> dict[str, Any]:
    """Return the snapshot's fields that follow from its facts, without the `dead` passages' and with the delta's."""
    new_facts = facts_of(segment, base.passage_count)
    dead_facts = base.facts.take(dead).values
    losing = np.concatenate([dead_facts["subject"], dead_facts["object"]])
    gaining = np.concatenate([new_facts["subject"], new_facts["object"]])
    positions = np.tile(len(base.facts.values) + np.arange(len(new_facts)), 2)
    gains = _Gains(gaining, positions, in_front=np.arange(len(gaining)) < len(new_facts))
    entity_facts = _spliced(base.entity_facts, base.facts, dead, losing, gains, len(segment.entities.id))
    facts = Ragged(segment.passages.facts.offsets, _extended(base.facts.values, new_facts))
    return {"facts": facts, "entity_facts": entity_facts}


def _spliced(by_entity: Ragged, by_passage: Ragged, dead: Array, losing: Array, gains: _Gains, count: int) -> Ragged:
    """Return a table for `count` entities: `by_entity` with the `gains`, and without what the `dead` passages had.

    Its values are positions in `by_passage`. Only the entities `losing` have any in those passages.
    """
    thinned = np.zeros(count, bool)
    thinned[losing] = True
    kept = ~kernels.tables.in_rows(by_passage.offsets, dead) if len(dead) else thinned[:0]
    order = np.lexsort((~gains.in_front, gains.entities))
    offsets, values = kernels.tables.spliced(
        by_entity.offsets,
        by_entity.values,
        thinned,
        kept,
        as_rows(gains.entities[order]),
        gains.positions[order].astype(np.int32),
        gains.in_front[order],
    )
    return Ragged(offsets, values)


def _names_left(base: Snapshot, present: Array) -> Names:
    """Return the base's table of names, without the entities that are gone and without the vocabulary's aliases."""
    names = Names(base.phrases, base.phrase_entities)
    if present.all() and not len(base.segment.terms.aliases.values):
        return names
    kept = present.take(names.entities)
    for phrase, entity in zip(*aliases_of(base.segment, base.present), strict=True):
        first = names.phrases.searchsorted(phrase, "left")
        last = names.phrases.searchsorted(phrase, "right")
        kept[first:last] &= names.entities[first:last] != entity
    return Names(names.phrases[kept], names.entities[kept])


def _forms(base: Snapshot, segment: Segment, allowed: Array) -> tuple[Array, Array]:
    """Return `form_phrases` and `form_uses`: those of the base's allowed passages, and the delta's."""
    kept = allowed.take(base.form_uses["passage"])
    staying = base.form_phrases[kept]
    phrases, uses = forms_of(segment, base.passage_count)
    places = staying.searchsorted(phrases, "right")
    return np.insert(staying, places, phrases), np.insert(base.form_uses.compress(kept), places, uses)


def _references(base: Snapshot, segment: Segment, openings: Array, allowed: Array, changed: Array) -> Ragged:
    """Return the references.

    They are joined again only if a key of the `changed` passages is claimed and referred to.
    """
    table = segment.passages.references
    positions = positions_of(table.take(changed).values["key"], table.values["key"])
    same_keys = table.values[positions]
    is_claim = same_keys["relation"] == RELATIONS.index(IS)
    if len(np.intersect1d(same_keys["key"][is_claim], same_keys["key"][~is_claim])):
        return join_references(segment, openings, allowed)
    empty_rows = Ragged.sized(np.zeros(len(openings) - base.passage_count), base.references.values[:0])
    return _extended(base.references, empty_rows)


def _by_id(base: Snapshot, segment: Segment, allowed: Array) -> Array:
    """Return the first passage of each document that is there, in the order of their ids."""
    staying = base.by_id[allowed.take(base.by_id)]
    new = in_id_order(segment.passages, base.passage_count)
    id_of = segment.passages.name.text
    return np.insert(staying, [bisect_left(staying, id_of(row), key=id_of) for row in new.tolist()], new)


def _sketch(sketch: Sketch, vectors: Array) -> Sketch:
    """Return the sketch with more vectors, which follow its last cell."""
    rows = _extended(sketch.cells.values, len(sketch.signs) + np.arange(len(vectors)))
    signs = _extended(sketch.signs, signs_of(vectors, sketch.origin))
    return replace(sketch, cells=Ragged(sketch.cells.offsets, rows), signs=signs)


def _extended(table: _T, more: Any) -> _T:
    """Return an array, or a record of arrays, with `more` rows. It grows in place where its file left room for that."""
    if isinstance(table, Ragged):
        offsets = extended(table.offsets, table.offsets[-1] + more.offsets[1:])
        return cast(_T, Ragged(offsets, extended(table.values, more.values)))
    if isinstance(table, Passages | Entities | Columns):
        names = [column.name for column in fields(table)]
        return cast(_T, type(table)(**{name: _extended(getattr(table, name), getattr(more, name)) for name in names}))
    return cast(_T, extended(cast(Array, table), more))
