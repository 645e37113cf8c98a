"""From a segment to a snapshot, with array operations alone."""

import numpy as np

from graphsvc.kernels.layouts import FACT
from graphsvc.snapshot.arrays import NO_ROWS, Array, Ragged, locate, records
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
from graphsvc.snapshot.build.links import link_passages
from graphsvc.snapshot.build.postings import inverted
from graphsvc.snapshot.build.references import join_references, with_cited
from graphsvc.snapshot.indexes import Snapshot, mean_of
from graphsvc.snapshot.segment import Delta, Segment, untouched
from graphsvc.snapshot.sketch import Sketch


def derive(segment: Segment, earlier: tuple[Snapshot, Delta] | None = None) -> Snapshot:
    """Make every index of a segment.

    `earlier` is a snapshot, and the delta that led from it to this segment. A large one lends the cells of its
    sketches.
    """
    passages = segment.passages
    passage_rows = np.arange(len(passages.id))
    entity_count = len(segment.entities.id)
    entity_rows = np.arange(entity_count)
    allowed = np.ones(len(passage_rows), bool)
    present = np.ones(entity_count, bool)

    openings = openings_of(passages, 0)
    siblings = siblings_of(passages, openings, 0)
    references = join_references(segment, openings, allowed)
    names = names_of(segment, entity_rows)
    linking = link_passages(segment, names)
    links = with_cited(linking.links, references.values, entity_count)
    names = joined(names, aliases_of(segment, present))
    facts = facts_of(segment, 0)
    fact_ends = np.concatenate([facts["subject"], facts["object"]])
    form_phrases, form_uses = forms_of(segment, 0)
    passage_sketch, name_sketch = _sketches(segment, earlier)
    return Snapshot(
        segment=segment,
        allowed=allowed,
        searched=passage_rows,
        present=present,
        openings=openings,
        by_id=in_id_order(passages, 0),
        columns=columns_of(passages, 0),
        siblings=siblings,
        positions=np.argsort(siblings.values).astype(np.int32),
        postings=inverted(passages.terms, passages.terms.owners()),
        recent=inverted(passages.terms.take(NO_ROWS), NO_ROWS),
        mean_length=mean_of(passages.length),
        phrases=names.phrases,
        phrase_entities=names.entities,
        respelt=NO_ROWS,
        spellings=Ragged.of_texts([]),
        passage_sketch=passage_sketch,
        name_sketch=name_sketch,
        occurrences=linking.occurrences,
        written=linking.written,
        nameness=linking.nameness,
        links=links,
        tallies=tallies_of(links.values, entity_count),
        types=voted_types(segment, passage_rows, entity_rows),
        holders=holders_of(links.values, entity_count),
        facts=Ragged(passages.facts.offsets, facts),
        entity_facts=Ragged.grouped(fact_ends, np.tile(np.arange(len(facts), dtype=np.int32), 2), entity_count),
        synonyms=capped_synonyms(segment),
        references=references,
        form_phrases=form_phrases,
        form_uses=form_uses,
    )


def facts_of(segment: Segment, first: int) -> Array:
    """Return the facts of the passages from the row `first` on, with rows in place of the entities' keys."""
    table = segment.passages.facts
    stored = table.values[table.offsets[first] :]
    return records(
        FACT,
        subject=segment.entity_rows(stored["subject"]),
        object=segment.entity_rows(stored["object"]),
        passage=np.arange(first, len(table), dtype=np.int32).repeat(np.diff(table.offsets[first:])),
        cues=stored["cues"],
    )


def _sketches(segment: Segment, earlier: tuple[Snapshot, Delta] | None) -> tuple[Sketch, Sketch]:
    """Return the sketch of the passages' vectors, which an exact search needs none of, and that of the names'."""
    passages = segment.passages.vector
    names = segment.entities.vector
    if segment.limits_for(len(passages)).scans_all:
        return Sketch.plain(passages[:0]), Sketch.plain(names)
    if not earlier or earlier[0].limits.scans_all:
        return Sketch.of(passages), Sketch.of(names)
    before, delta = earlier
    same_passages, same_entities = untouched(segment, delta)
    passages_before = np.where(same_passages, locate(before.segment.passages.id, segment.passages.id), -1)
    entities_before = np.where(same_entities, before.segment.entity_rows(segment.entities.key), -1)
    return before.passage_sketch.updated(passages, passages_before), before.name_sketch.updated(names, entities_before)
