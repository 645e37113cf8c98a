"""A delta laid over a large base: its rows are appended, and those that it replaces are flagged as gone.

What only a merge does: link the base's passages to names that are new, and to documents that are.
"""

from bisect import bisect_left
from dataclasses import fields, replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import ABOUT, NAME, TALLY
from graphsvc.snapshot.arrays import Array, Ragged, as_rows, distinct, matching, records
from graphsvc.snapshot.build.derivation import facts_of
from graphsvc.snapshot.build.documents import columns_of, in_id_order, openings_of, siblings_of
from graphsvc.snapshot.build.entities import aliases_of, capped_synonyms, forms_of, joined, names_of, voted_types
from graphsvc.snapshot.build.links import Names, Scan, nameness_of
from graphsvc.snapshot.build.postings import inverted
from graphsvc.snapshot.build.references import join_references, with_cited
from graphsvc.snapshot.indexes import MIN_NAMENESS, Columns, Snapshot, mean_of
from graphsvc.snapshot.segment import Delta, Entities, Passages, Segment, merged_synonyms, passages_like, taken
from graphsvc.snapshot.sketch import Sketch, signs_of
from graphsvc_core.files.arrays import extended
from graphsvc_core.references import IS, RELATIONS

_T = TypeVar("_T")

_MOST_VOTERS = 200  # an entity with more passages in the base keeps its type until the merge


class _Gains(NamedTuple):
    entities: Array
    positions: Array
    in_front: Array


def overlaid(base: Snapshot, delta: Delta) -> Snapshot:
    """A `base` that was mapped for writing is used up: most of its arrays grow in place."""
    own, first, known = delta.segment, base.passage_count, base.entity_count
    former = base.segment.entity_rows(own.entities.key)
    segment = Segment(
        _followed(base.segment.passages, passages_like(base.segment, own)),
        _followed(base.segment.entities, taken([own.entities], np.flatnonzero(former < 0))),
        merged_synonyms(base.segment, delta),
        own.terms,
        base.segment.ordered,
    )
    passages, count = segment.passages, len(segment.entities.id)
    rows, dead = (
        np.arange(first, len(passages.id)),
        np.sort(matching(base.segment.passages.document, delta.documents)[0]),
    )
    allowed, present = np.ones(len(passages.id), bool), np.ones(count, bool)
    listed = base.segment.entity_rows(delta.entities)
    allowed[dead], present[listed[listed >= 0]], present[former[former >= 0]] = False, False, True
    respelt = [at for at in np.flatnonzero(former >= 0).tolist() if own.entities.name.text(at) != base.name(former[at])]

    openings = _followed(base.openings, new_openings := openings_of(passages, first))
    siblings = siblings_of(passages, new_openings, first)
    references = _references(base, segment, openings, allowed, np.append(dead, rows))
    names = joined(_names_left(base, present), names_of(segment, np.arange(known, count)))
    graph = _graph(base, segment, names, dead, references.values)
    names = joined(names, aliases_of(segment, present))
    form_phrases, form_uses = _forms(base, segment, allowed)
    searched = np.flatnonzero(allowed)
    return replace(
        base,
        segment=segment,
        allowed=allowed,
        searched=searched,
        present=present,
        openings=openings,
        by_id=_by_id(base, segment, allowed),
        columns=_followed(base.columns, columns_of(passages, first)),
        siblings=_followed(base.siblings, siblings),
        positions=_followed(base.positions, first + np.argsort(siblings.values).astype(np.int32)),
        recent=inverted(own.passages.terms, first + own.passages.terms.owners()),
        mean_length=mean_of(passages.length.take(searched)),
        phrases=names.phrases,
        phrase_entities=names.entities,
        respelt=former[respelt],
        spellings=own.entities.name.take(as_rows(respelt)),
        passage_sketch=_sketch(base.passage_sketch, passages.vector[first:]),
        name_sketch=_sketch(base.name_sketch, segment.entities.vector[known:]),
        synonyms=capped_synonyms(segment),
        references=references,
        form_phrases=form_phrases,
        form_uses=form_uses,
        **graph,
    )


def _graph(base: Snapshot, segment: Segment, names: Names, dead: Array, references: Array) -> dict[str, Any]:
    """The fields of a snapshot that follow from its links and facts."""
    first, count = base.passage_count, len(segment.entities.id)
    rows, blank = np.arange(first, len(segment.passages.id)), np.zeros(count - base.entity_count)
    tallies = _followed(base.tallies, records(TALLY, home=blank - 1))
    written, nameness, types = (_followed(own, blank) for own in (base.written, base.nameness, base.types))
    kernels.tables.tally(tallies, dead_links := base.links.take(dead).values, -1)
    np.subtract.at(written, dead_occurrences := base.occurrences.take(dead).values, 1)

    mentions, named = segment.passages.mentions.take(rows).values, tallies["named"].copy()
    np.add.at(named, segment.entity_rows(mentions["entity"][mentions["kind"] <= NAME]), 1)
    scan = Scan(segment, names, rows)
    np.add.at(written, (occurrences := scan.occurrences(named > 0)).values, 1)
    touched = distinct(np.concatenate([dead_occurrences, occurrences.values]))
    nameness[touched] = nameness_of(segment.entities.caseless[touched], named[touched], written[touched])
    links = with_cited(scan.links(nameness >= MIN_NAMENESS), references, count, first)

    new, facts = links.values, facts_of(segment, first)
    gains = _Gains(new["entity"], len(base.links.values) + np.arange(len(new)), new["kind"] == ABOUT)
    holders = _spliced(base.holders, base.links, dead, dead_links["entity"], gains, count)
    for entity in distinct(dead_links["entity"][dead_links["kind"] == ABOUT]).tolist():
        staying = base.links.values[(own := holders[entity])[own < len(base.links.values)]]
        tallies["home"][entity] = staying["passage"][staying["kind"] == ABOUT].max(initial=-1)
    few = touched[tallies["mentioned"][touched] <= _MOST_VOTERS]
    kernels.tables.tally(tallies, new, 1)
    every = _followed(base.links, links)
    types[few] = voted_types(segment, distinct(every.values["passage"][holders.take(few).values]), few)

    dead_facts = base.facts.take(dead).values
    losing, gaining = (np.concatenate([own["subject"], own["object"]]) for own in (dead_facts, facts))
    positions = np.tile(len(base.facts.values) + np.arange(len(facts)), 2)
    gains = _Gains(gaining, positions, np.arange(len(gaining)) < len(facts))
    statements = _spliced(base.entity_facts, base.facts, dead, losing, gains, count)
    return {
        "occurrences": _followed(base.occurrences, occurrences),
        "written": written,
        "nameness": nameness,
        "tallies": tallies,
        "types": types,
        "links": every,
        "holders": holders,
        "facts": Ragged(segment.passages.facts.offsets, _followed(base.facts.values, facts)),
        "entity_facts": statements,
    }


def _spliced(table: Ragged, listed: Ragged, dead: Array, losing: Array, gains: _Gains, count: int) -> Ragged:
    """`table` has, by entity, positions in `listed`. The entities `losing` lose those of the passages `dead`."""
    thinned, order = np.zeros(count, bool), np.lexsort((~gains.in_front, gains.entities))
    thinned[losing] = True
    kept = ~kernels.tables.of_rows(listed.offsets, dead) if len(dead) else thinned[:0]
    added = as_rows(gains.entities[order]), gains.positions[order].astype(np.int32), gains.in_front[order]
    return Ragged(*kernels.tables.spliced(table.offsets, table.values, thinned, kept, *added))


def _names_left(base: Snapshot, present: Array) -> Names:
    """Without the vocabulary's aliases."""
    names = Names(base.phrases, base.phrase_entities)
    if present.all() and not len(base.segment.terms.aliases.values):
        return names
    kept = present.take(names.entities)
    for phrase, entity in zip(*aliases_of(base.segment, base.present), strict=True):
        first, last = (names.phrases.searchsorted(phrase, side) for side in ("left", "right"))
        kept[first:last] &= names.entities[first:last] != entity
    return Names(names.phrases[kept], names.entities[kept])


def _forms(base: Snapshot, segment: Segment, allowed: Array) -> tuple[Array, Array]:
    kept, (phrases, uses) = allowed.take(base.form_uses["passage"]), forms_of(segment, base.passage_count)
    places = (staying := base.form_phrases[kept]).searchsorted(phrases, "right")
    return np.insert(staying, places, phrases), np.insert(base.form_uses.compress(kept), places, uses)


def _references(base: Snapshot, segment: Segment, openings: Array, allowed: Array, changed: Array) -> Ragged:
    """They are joined again only if a key of the `changed` passages is both claimed and referred to."""
    table = segment.passages.references
    alike = table.values[matching(table.values["key"], distinct(table.take(changed).values["key"]))[0]]
    is_claim = alike["relation"] == RELATIONS.index(IS)
    if len(np.intersect1d(alike["key"][is_claim], alike["key"][~is_claim])):
        return join_references(segment, openings, allowed)
    return _followed(
        base.references, Ragged.sized(np.zeros(len(openings) - base.passage_count), base.references.values[:0])
    )


def _by_id(base: Snapshot, segment: Segment, allowed: Array) -> Array:
    staying, new = base.by_id[allowed.take(base.by_id)], in_id_order(segment.passages, base.passage_count)
    id_of = segment.passages.name.text
    return np.insert(staying, [bisect_left(staying, id_of(row), key=id_of) for row in new.tolist()], new)


def _sketch(sketch: Sketch, vectors: Array) -> Sketch:
    rows = _followed(sketch.cells.values, len(sketch.signs) + np.arange(len(vectors)))
    signs = _followed(sketch.signs, signs_of(vectors, sketch.origin))
    return replace(sketch, cells=Ragged(sketch.cells.offsets, rows), signs=signs)


def _followed(table: _T, more: Any) -> _T:
    """An array, or a record of arrays, with more rows."""
    if isinstance(table, Ragged):
        offsets = extended(table.offsets, table.offsets[-1] + more.offsets[1:])
        return cast(_T, Ragged(offsets, extended(table.values, more.values)))
    if isinstance(table, Passages | Entities | Columns):
        columns = {own.name: _followed(getattr(table, own.name), getattr(more, own.name)) for own in fields(table)}
        return cast(_T, type(table)(**columns))
    return cast(_T, extended(cast(Array, table), more))
