"""Signals of how one candidate leads to another. Each is a table by [from, to]."""

import numpy as np

from graphsvc.search.flat.bm25 import idf_of
from graphsvc.search.graph.candidates import Links
from graphsvc.search.question import Question
from graphsvc.search.ranker.term_signals import TermTables
from graphsvc.snapshot.arrays import Array, greatest, locate, matching, shares
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import word_hashes
from graphsvc.snapshot.rows import FIRST_SENTENCE, HEAD


def entity_bridges(graph: Graph, links: Links, tables: TermTables, count: int) -> dict[str, Array]:
    """Each by the best entity for it that the two share. A hop counts for more if its sentence is what is asked."""
    (leaves, enters, weight, strength), about = links.hops, links.about
    rarity = 1 - np.log(graph.holder_counts[links.entity]) / np.log(len(graph.snapshot.searched) + 2)
    trust = links.exit[leaves] * weight * np.sqrt(graph.link_trust[links.positions[enters]])
    rare = trust * np.minimum(rarity[leaves], rarity[enters]) ** 2
    cued, places = links.cued[leaves], graph.link_places[links.positions[leaves]]
    matched, relation = tables.around(links.owner[leaves], places)
    first = ((places & FIRST_SENTENCE) > 0) & ~about[leaves]
    meeting = shares(links.meeting_apart)
    by_hop = {
        "bridge": strength,
        "bridge to its subject": trust * (about[enters] & ~about[leaves]),
        "bridge by an asked fact": strength * cued,
        "bridge in a matching sentence": strength * matched,
        "bridge in a sentence of the relation": strength * relation,
        "rare bridge": rare,
        "rare bridge by an asked fact": rare * cued,
        "rare bridge in a matching sentence": rare * matched,
        "rare bridge in the first sentence": rare * first,
        "bridge at a meeting": trust * np.minimum(meeting[leaves], meeting[enters]) ** 2,
    }
    pairs = links.hop_pairs
    return {name: greatest(pairs, values, count * count).reshape(count, count) for name, values in by_hop.items()}


def subject_signals(
    snapshot: Snapshot, question: Question, passages: Array
) -> tuple[dict[str, Array], dict[str, Array]]:
    """From the words of what each candidate is about: signals of it alone, and bridges.

    They join passages where names are spelt too differently to link.
    """
    count, total = len(passages), len(snapshot.searched)
    owner, positions = snapshot.segment.passages.terms.spread(passages)
    held = snapshot.segment.passages.terms.values.take(positions)
    heads = np.flatnonzero(held["places"] & HEAD)
    terms, subject = held["term"][heads], owner[heads]
    rows = snapshot.terms.searchsorted(terms)
    idf = idf_of(snapshot.postings.offsets[rows + 1] - snapshot.postings.offsets[rows], total) / np.log1p(total)
    is_asked = locate(np.sort(word_hashes(question.terms)), terms) >= 0
    whole = np.maximum(np.bincount(subject, idf, count), 1e-9)
    asked = np.bincount(subject, idf * is_asked, count) / whole
    writes, written = matching(held["term"], terms[~is_asked])
    cells = owner[writes] * count + subject[~is_asked][written]
    named = np.bincount(cells, idf[~is_asked][written], count * count).reshape(count, count)
    share = named / whole
    return {"subject asked": asked, "whole subject asked": asked**4 * np.minimum(whole, 1)}, {
        "subject named": share,
        "whole subject named": (share > 0) * np.square(np.square(share + asked)),
        "rare subject named": np.minimum(named, 1.5),
    }
