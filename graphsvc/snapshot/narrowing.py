"""Narrowing a snapshot to some passages, which `allowed` flags. The others keep their rows, but no search reaches them.

`recounted` also takes the graph's counts again, so that search is as in a collection of those passages alone. `masked`
leaves the counts, which is much quicker. It is for the filters of a large collection.
"""

from dataclasses import replace

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import CITED, DERIVED, sealed
from graphsvc.snapshot.arrays import Array, Ragged, locate
from graphsvc.snapshot.build.entities import capped_synonyms, holders_of, tallies_of
from graphsvc.snapshot.build.links import nameness_of
from graphsvc.snapshot.build.references import cited_pairs, join_references, with_cited
from graphsvc.snapshot.graph import Graph, most_edges
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot, mean_of


def masked(graph: Graph, allowed: Array) -> Graph:
    """Return the graph with only the allowed passages, and the entities and aliases that they have."""
    net = graph.net
    snapshot = _with_only(graph.snapshot, allowed)
    present = kernels.tables.mentioned(net.link_starts, net.links, snapshot.searched, snapshot.entity_count)
    snapshot = replace(snapshot, present=present)
    are_kept = present[net.synonyms["entity"]]
    if len(snapshot.segment.passages.aliases.values):
        stated = net.synonyms["stated"]
        are_kept &= (stated == 0) | np.isin(stated, _stated_aliases(snapshot))
    net = net._replace(
        synonym_weights=net.synonym_weights * are_kept,
        open_links=_of_searched(snapshot, snapshot.links),
        open_facts=_of_searched(snapshot, snapshot.facts),
        present=present,
        most_edges=most_edges(snapshot),
    )
    return Graph(snapshot, sealed(net), graph.push_costs)


def recounted(whole: Snapshot, allowed: Array) -> Snapshot:
    """Return the snapshot with only the allowed passages' links and facts. An entity that only others have is gone."""
    snapshot = _with_only(whole, allowed)
    segment = snapshot.segment
    entity_count = snapshot.entity_count
    links = snapshot.links.values

    kept_links = _of_searched(snapshot, snapshot.links)
    tallies = tallies_of(links.compress(kept_links), entity_count)
    present = tallies["mentioned"] > 0
    occurrences = snapshot.occurrences.values.compress(_of_searched(snapshot, snapshot.occurrences))
    written = np.bincount(occurrences, minlength=entity_count)
    nameness = nameness_of(segment.entities.caseless, tallies["named"], written)

    unfounded = _unfounded_links(snapshot, kept_links, nameness)
    kept_links[unfounded] = False
    kernels.tables.tally(tallies, links[unfounded], -1)
    remaining = snapshot.links.where(kept_links)
    # A reference that was ambiguous among all documents may lead somewhere among these.
    all_links = with_cited(remaining, snapshot.references.values, entity_count)
    if all_links is remaining:
        holders = _renumbered(snapshot.holders, kept_links)
    else:
        holders = holders_of(all_links.values, entity_count)
        tallies = tallies_of(all_links.values, entity_count)

    pairs = segment.synonyms
    are_stated = ~pairs["alias"] | np.isin(pairs["first"] ^ pairs["second"], _stated_aliases(snapshot))
    are_present = present[segment.entity_rows(pairs["first"])] & present[segment.entity_rows(pairs["second"])]
    segment = replace(segment, synonyms=pairs[are_stated & are_present])

    kept_facts = _of_searched(snapshot, snapshot.facts)
    kept_phrases = present[snapshot.phrase_entities]
    kept_forms = allowed[snapshot.form_uses["passage"]]
    return replace(
        snapshot,
        segment=segment,
        present=present,
        phrases=snapshot.phrases[kept_phrases],
        phrase_entities=snapshot.phrase_entities[kept_phrases],
        nameness=nameness,
        written=written,
        tallies=tallies,
        links=all_links,
        holders=holders,
        facts=snapshot.facts.where(kept_facts),
        entity_facts=_renumbered(snapshot.entity_facts, kept_facts),
        synonyms=capped_synonyms(segment),
        form_phrases=snapshot.form_phrases[kept_forms],
        form_uses=snapshot.form_uses[kept_forms],
    )


def _with_only(snapshot: Snapshot, allowed: Array) -> Snapshot:
    """Narrow the snapshot as far as its words, vectors and references go."""
    if snapshot.has_rival_targets:
        references = join_references(snapshot.segment, snapshot.openings, allowed)
    else:
        edges = snapshot.references.values
        references = snapshot.references.where(
            allowed[edges["source"]] & allowed[edges["target"]] & allowed[edges["passage"]]
        )
    searched = np.flatnonzero(allowed)
    mean_length = mean_of(snapshot.lengths.take(searched))
    snapshot = replace(snapshot, allowed=allowed, searched=searched, mean_length=mean_length, references=references)
    return snapshot if np.array_equal(allowed, allowed.take(snapshot.openings)) else _with_parts_of_documents(snapshot)


def _with_parts_of_documents(snapshot: Snapshot) -> Snapshot:
    """Leave the hidden passages out of their documents, as the later entries of a log are as of an earlier day."""
    siblings = snapshot.siblings.where(snapshot.allowed.take(snapshot.siblings.values))
    positions = np.zeros_like(snapshot.positions)
    positions[siblings.values] = np.arange(len(siblings.values))
    return replace(snapshot, siblings=siblings, positions=positions)


def _of_searched(snapshot: Snapshot, by_passage: Ragged) -> Array:
    """Flag the values of a table that belong to a passage that may be searched."""
    return kernels.tables.in_rows(by_passage.offsets, snapshot.searched)


def _stated_aliases(snapshot: Snapshot) -> Array:
    """Return the pairs of entities that a passage which may be searched says are one, each as two keys XORed."""
    aliases = snapshot.segment.passages.aliases
    return np.asarray(aliases.values[_of_searched(snapshot, aliases)])


def _unfounded_links(snapshot: Snapshot, kept: Array, nameness: Array) -> Array:
    """Return the positions of the `kept` links to a name or a cited document that only hidden passages bear out."""
    links = snapshot.links.values
    derived = np.flatnonzero(kept & (links["kind"] == DERIVED))
    are_nameless = nameness[links["entity"][derived]] < MIN_NAMENESS
    cited = np.flatnonzero(kept & (links["kind"] == CITED))
    pairs = links["passage"][cited].astype(np.int64) * snapshot.entity_count + links["entity"][cited]
    are_uncited = locate(cited_pairs(snapshot.references.values, snapshot.entity_count), pairs) < 0
    return np.concatenate([derived[are_nameless], cited[are_uncited]])


def _renumbered(positions: Ragged, kept: Array) -> Ragged:
    """Return a table of positions in an array as it must be once that array has only the items that `kept` flags."""
    remaining = positions.where(kept[positions.values])
    new_positions = np.cumsum(kept, dtype=np.int32) - 1
    return Ragged(remaining.offsets, new_positions[remaining.values])
