"""From a segment to a snapshot, with array operations alone."""

import numpy as np

from graphsvc.kernels.layouts import FACT
from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import NO_ROWS, Array, Ragged, records
from graphsvc.snapshot.build.documents import columns_of, in_id_order, openings_of, siblings_of
from graphsvc.snapshot.build.entities import (
    aliases_of,
    capped_synonyms,
    forms_of,
    holders_of,
    joined,
    names_of,
    tallies_of,
    voted_types,
)
from graphsvc.snapshot.build.former import Former
from graphsvc.snapshot.build.links import link_passages
from graphsvc.snapshot.build.postings import index_terms, inverted
from graphsvc.snapshot.build.references import join_references, with_cited
from graphsvc.snapshot.indexes import Snapshot, mean_of
from graphsvc.snapshot.segment import Segment
from graphsvc.snapshot.sketch import Sketch


def derive(segment: Segment, former: Former | None = None) -> Snapshot:
    """`former` only saves work, except that a large snapshot keeps the cells of its sketches."""
    passages, count = segment.passages, len(segment.entities.id)
    rows, allowed, present = np.arange(len(passages.id)), np.ones(len(passages.id), bool), np.ones(count, bool)
    names = names_of(segment, np.arange(count))
    postings = index_terms(passages.terms, former)
    linked = link_passages(segment, names, postings, former)
    names = joined(names, aliases_of(segment, present))
    facts, openings = facts_of(segment, 0), openings_of(passages, 0)
    form_phrases, form_uses = forms_of(segment, 0)
    references = join_references(segment, openings, allowed)
    linked = linked._replace(links=with_cited(linked.links, references.values, count))
    passage_sketch, name_sketch = _sketches(segment, former)
    return Snapshot(
        segment=segment,
        allowed=allowed,
        searched=rows,
        present=present,
        openings=openings,
        by_id=in_id_order(passages, 0),
        columns=columns_of(passages, 0),
        siblings=(siblings := siblings_of(passages, openings, 0)),
        positions=np.argsort(siblings.values).astype(np.int32),
        postings=postings,
        recent=inverted(passages.terms.take(NO_ROWS), NO_ROWS),
        mean_length=mean_of(passages.length),
        phrases=names.phrases,
        phrase_entities=names.entities,
        respelt=NO_ROWS,
        spellings=Ragged.of_texts([]),
        passage_sketch=passage_sketch,
        name_sketch=name_sketch,
        **linked._asdict(),
        tallies=tallies_of(linked.links.values, count),
        types=voted_types(segment, rows, np.arange(count)),
        holders=holders_of(linked.links.values, count),
        facts=Ragged(passages.facts.offsets, facts),
        entity_facts=Ragged.grouped(
            np.concatenate([facts["subject"], facts["object"]]),
            np.tile(np.arange(len(facts), dtype=np.int32), 2),
            count,
        ),
        synonyms=capped_synonyms(segment),
        references=references,
        form_phrases=form_phrases,
        form_uses=form_uses,
    )


def facts_of(segment: Segment, first: int) -> Array:
    """Of the passages from `first` on."""
    table = segment.passages.facts
    raw = table.values[table.offsets[first] :]
    passages = np.arange(first, len(table), dtype=np.int32).repeat(np.diff(table.offsets[first:]))
    ends = {end: segment.entity_rows(raw[end]) for end in ("subject", "object")}
    return records(FACT, **ends, passage=passages, cues=raw["cues"])


def _sketches(segment: Segment, former: Former | None) -> tuple[Sketch, Sketch]:
    passages, names = segment.passages.vector, segment.entities.vector
    if not segment.is_compact or len(passages) < scale.EXACT_PASSAGES:
        return Sketch.plain(passages[:0]), Sketch.plain(names)
    if former and former.snapshot.segment.is_compact:
        before = former.snapshot
        sketch = before.passage_sketch.updated(passages, former.passages)
        return sketch, before.name_sketch.updated(names, former.entities)
    return Sketch.of(passages), Sketch.of(names)
