"""A snapshot as a filter leaves it: the other passages keep their rows, and lose all that could affect a search.

Counts are taken again from what is left. An entity or an alias that only excluded passages have is gone.
"""

from dataclasses import replace

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import CITED, DERIVED
from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.build.entities import capped_synonyms, holders_of, tallies_of
from graphsvc.snapshot.build.links import nameness_of
from graphsvc.snapshot.build.references import cited_pairs, with_cited
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot


def restricted(snapshot: Snapshot, allowed: Array) -> Snapshot:
    """`allowed` has a flag for each passage."""
    snapshot = snapshot.with_only(allowed, searched := np.flatnonzero(allowed))
    segment, count, links = snapshot.segment, snapshot.entity_count, snapshot.links.values
    linked, stated, occurring, said = (
        kernels.tables.of_rows(table.offsets, searched)
        for table in (snapshot.links, snapshot.facts, snapshot.occurrences, segment.passages.aliases)
    )
    tallies = tallies_of(links.compress(linked), count)
    written = np.bincount(snapshot.occurrences.values.compress(occurring), minlength=count)
    present, nameness = tallies["mentioned"] > 0, nameness_of(segment.entities.caseless, tallies["named"], written)

    derived, cited = (np.flatnonzero(linked & (links["kind"] == kind)) for kind in (DERIVED, CITED))
    own = links["passage"][cited].astype(np.int64) * count + links["entity"][cited]
    dropped = np.concatenate(
        [
            derived[nameness[links["entity"][derived]] < MIN_NAMENESS],
            cited[locate(cited_pairs(snapshot.references.values, count), own) < 0],
        ]
    )
    linked[dropped] = False
    kernels.tables.tally(tallies, links[dropped], -1)

    kept_links = snapshot.links.where(linked)
    holders = _renumbered(snapshot.holders, linked)
    # A reference that was ambiguous among all documents may lead somewhere among these.
    all_links = with_cited(kept_links, snapshot.references.values, count)
    if all_links is not kept_links:
        holders = holders_of(all_links.values, count)
        tallies = tallies_of(all_links.values, count)

    pairs = segment.synonyms
    is_said = ~pairs["alias"] | np.isin(pairs["first"] ^ pairs["second"], segment.passages.aliases.values[said])
    kept = is_said & present[segment.entity_rows(pairs["first"])] & present[segment.entity_rows(pairs["second"])]
    segment = replace(segment, synonyms=pairs[kept])
    known, used = present[snapshot.phrase_entities], allowed[snapshot.form_uses["passage"]]
    return replace(
        snapshot,
        segment=segment,
        present=present,
        phrases=snapshot.phrases[known],
        phrase_entities=snapshot.phrase_entities[known],
        nameness=nameness,
        written=written,
        tallies=tallies,
        links=all_links,
        holders=holders,
        facts=snapshot.facts.where(stated),
        entity_facts=_renumbered(snapshot.entity_facts, stated),
        synonyms=capped_synonyms(segment),
        form_phrases=snapshot.form_phrases[used],
        form_uses=snapshot.form_uses[used],
    )


def _renumbered(positions: Ragged, kept: Array) -> Ragged:
    """`positions` point into an array of which only `kept` stays."""
    left = positions.where(kept[positions.values])
    return Ragged(left.offsets, (np.cumsum(kept, dtype=np.int32) - 1)[left.values])
