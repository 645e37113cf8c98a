"""From a segment to a snapshot, with array operations alone."""

import numpy as np

from graphsvc.snapshot.arrays import Array, Ragged, locate, records
from graphsvc.snapshot.build.former import Former
from graphsvc.snapshot.build.links import Names, link_passages
from graphsvc.snapshot.build.postings import index_terms
from graphsvc.snapshot.build.references import join_references, with_cited
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import ABOUT, CUES
from graphsvc.snapshot.segment import Segment
from graphsvc.snapshot.sketch import Sketch

MAX_SYNONYMS = 8  # per entity, the strongest; those that a passage or the user stated are never cut

_FACT = np.dtype([("subject", "i4"), ("object", "i4"), ("cues", "u2", (CUES,))])
_FORM = np.dtype([("entity", "i4"), ("passage", "i4"), ("position", "i4")])
_SYNONYM = np.dtype([("entity", "i4"), ("score", "f4")])


def derive(segment: Segment, former: Former | None = None) -> Snapshot:
    """`former` only saves work, except that a large snapshot keeps the cells of its sketches."""
    passages, entities = segment.passages, segment.entities
    count = len(entities.id)
    order = np.argsort(entities.phrase).astype(np.int32)[np.count_nonzero(entities.phrase == 0) :]
    names = Names(entities.phrase[order], order)
    postings = index_terms(passages.terms, former)
    linked = link_passages(segment, names, postings, former)
    names = _with_aliases(segment, names)
    raw = passages.facts.values
    ends = {end: locate(entities.key, raw[end]) for end in ("subject", "object")}
    openings = _openings(segment)
    form_phrases, form_uses = _forms(segment)
    references = join_references(segment, openings)
    linked = linked._replace(links=with_cited(linked.links, references.values, count))
    passage_sketch, name_sketch = _sketches(segment, former)
    return Snapshot(
        segment=segment,
        searched=np.arange(len(passages.id)),
        openings=openings,
        siblings=(siblings := _siblings(segment, openings)),
        positions=np.argsort(siblings.values).astype(np.int32),
        terms=postings.terms,
        postings=postings.by_term,
        mean_length=mean_of(passages.length),
        phrases=names.phrases,
        phrase_entities=names.entities,
        passage_sketch=passage_sketch,
        name_sketch=name_sketch,
        **linked._asdict(),
        holders=_holders(linked.links.values, count),
        facts=Ragged(passages.facts.offsets, records(_FACT, **ends, cues=raw["cues"])),
        entity_facts=Ragged.grouped(
            np.concatenate(list(ends.values())), np.tile(np.arange(len(raw), dtype=np.int32), 2), count
        ),
        synonyms=capped_synonyms(segment),
        references=references,
        form_phrases=form_phrases,
        form_uses=form_uses,
    )


def mean_of(lengths: Array) -> Array:
    return np.array([lengths.mean() if len(lengths) else 0], np.float32)


def capped_synonyms(segment: Segment) -> Ragged:
    keys, pairs = segment.entities.key, segment.synonyms
    first, second = locate(keys, pairs["first"]), locate(keys, pairs["second"])
    source, target, score = np.concatenate([first, second]), np.concatenate([second, first]), np.tile(pairs["score"], 2)
    order = np.lexsort((target, -score, source))
    place = np.arange(len(order)) - np.searchsorted(source[order], source[order])
    order = order[(place < MAX_SYNONYMS) | (score[order] == 1)]
    return Ragged.grouped(source[order], records(_SYNONYM, entity=target[order], score=score[order]), len(keys))


def _forms(segment: Segment) -> tuple[Array, Array]:
    table = segment.passages.forms
    order = np.argsort(table.values["phrase"], kind="stable")
    entities = locate(segment.entities.key, table.values["entity"][order])
    uses = records(_FORM, entity=entities, passage=table.owners()[order], position=order)
    return table.values["phrase"][order], uses


def _openings(segment: Segment) -> Array:
    documents, firsts = segment.passages.document, np.flatnonzero(segment.passages.shared.lengths())
    firsts = firsts[np.argsort(documents[firsts])]
    return np.asarray(firsts[locate(documents[firsts], documents)], np.int32)


def _siblings(segment: Segment, openings: Array) -> Ragged:
    order = np.argsort(segment.passages.start, kind="stable").astype(np.int32)
    return Ragged.grouped(openings[order], order, len(openings))


def _holders(links: Array, count: int) -> Ragged:
    about = links["kind"] == ABOUT
    positions = np.concatenate([np.flatnonzero(about), np.flatnonzero(~about)]).astype(np.int32)
    return Ragged.grouped(links["entity"][positions], positions, count)


def _sketches(segment: Segment, former: Former | None) -> tuple[Sketch, Sketch]:
    passages, names = segment.passages.vector, segment.entities.vector
    if not segment.is_compact:
        return Sketch.plain(passages[:0]), Sketch.plain(names)
    if former and former.snapshot.segment.is_compact:
        before = former.snapshot
        sketch = before.passage_sketch.updated(passages, former.passages)
        return sketch, before.name_sketch.updated(names, former.entities)
    return Sketch.of(passages), Sketch.of(names)


def _with_aliases(segment: Segment, names: Names) -> Names:
    """An alias goes before an entity of the same name, so it is the one found; unless that is a term itself."""
    terms = segment.terms
    rows = locate(segment.entities.key, terms.key)
    meant = rows[terms.aliases.owners()]
    usable = (meant >= 0) & ~np.isin(terms.aliases.values, segment.entities.phrase[rows[rows >= 0]])
    phrases = np.concatenate([terms.aliases.values[usable], names.phrases])
    order = np.argsort(phrases, kind="stable")
    return Names(phrases[order], np.concatenate([meant[usable], names.entities])[order].astype(np.int32))
