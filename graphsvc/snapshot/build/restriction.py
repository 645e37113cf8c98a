"""A snapshot as a filter leaves it: the other passages keep their rows, and lose all that could affect a search.

Counts are taken again from what is left. An entity or an alias that only excluded passages have is gone.
"""

from dataclasses import replace

import numpy as np

from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.build.derivation import capped_synonyms, mean_of
from graphsvc.snapshot.build.links import nameness_of
from graphsvc.snapshot.build.references import cited_pairs
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc.snapshot.rows import CITED, DERIVED, NAME


def restricted(snapshot: Snapshot, allowed: Array) -> Snapshot:
    """`allowed` has a flag for each passage."""
    segment, count = snapshot.segment, snapshot.entity_count
    entity, kind = snapshot.links.values["entity"], snapshot.links.values["kind"]
    linked, stated = _of_rows(snapshot.links, allowed), _of_rows(snapshot.facts, allowed)
    present = np.bincount(entity[linked & (kind < DERIVED)], minlength=count) > 0
    named = np.bincount(entity[linked & (kind <= NAME)], minlength=count)
    written = np.bincount(snapshot.occurrences.values[_of_rows(snapshot.occurrences, allowed)], minlength=count)
    nameness = nameness_of(segment, named, written)
    linked &= (kind != DERIVED) | (nameness[entity] >= MIN_NAMENESS)

    references = snapshot.references
    references = references.where(allowed[references.values["source"]] & allowed[references.values["target"]])
    if len(cited := np.flatnonzero(kind == CITED)):
        own = (snapshot.links.offsets.searchsorted(cited, "right") - 1) * count + entity[cited]
        linked[cited] &= locate(cited_pairs(references.values, count), own) >= 0

    pairs, aliases = segment.synonyms, segment.passages.aliases
    said = locate(np.sort(aliases.values[_of_rows(aliases, allowed)]), pairs["first"] ^ pairs["second"]) >= 0
    keys = segment.entities.key[present]
    kept = (locate(keys, pairs["first"]) >= 0) & (locate(keys, pairs["second"]) >= 0) & (said | ~pairs["alias"])
    segment = replace(segment, synonyms=pairs[kept])
    known, used = present[snapshot.phrase_entities], allowed[snapshot.form_uses["passage"]]
    return replace(
        snapshot,
        segment=segment,
        searched=np.flatnonzero(allowed),
        postings=snapshot.postings.where(allowed[snapshot.postings.values["passage"]]),
        mean_length=mean_of(snapshot.lengths[allowed]),
        passage_sketch=snapshot.passage_sketch.where(allowed),
        name_sketch=snapshot.name_sketch.where(present),
        phrases=snapshot.phrases[known],
        phrase_entities=snapshot.phrase_entities[known],
        nameness=nameness,
        written=written,
        links=snapshot.links.where(linked),
        holders=_renumbered(snapshot.holders, linked),
        facts=snapshot.facts.where(stated),
        entity_facts=_renumbered(snapshot.entity_facts, stated),
        synonyms=capped_synonyms(segment),
        references=references,
        form_phrases=snapshot.form_phrases[used],
        form_uses=snapshot.form_uses[used],
    )


def _of_rows(table: Ragged, rows: Array) -> Array:
    """For each value, the flag of its row."""
    return rows.repeat(table.lengths())


def _renumbered(positions: Ragged, kept: Array) -> Ragged:
    """`positions` point into an array of which only `kept` stays."""
    left = positions.where(kept[positions.values])
    return Ragged(left.offsets, (np.cumsum(kept, dtype=np.int32) - 1)[left.values])
