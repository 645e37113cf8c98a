"""Signals of how one candidate leads to another. Each is a table by [from, to]."""

import numpy as np

from graphsvc.search.graph.candidates import Candidates
from graphsvc.search.ranker.term_signals import Wording
from graphsvc.snapshot.arrays import Array, greatest, locate, matching, shares
from graphsvc.snapshot.phrases import word_hashes
from graphsvc.snapshot.segment import FIRST_SENTENCE, HEAD


def entity_bridges(candidates: Candidates, wording: Wording) -> dict[str, Array]:
    """Each by the best entity for it that the two share. A hop counts for more if its sentence is what is asked."""
    graph, count, about = candidates.walk.graph, len(candidates), candidates.about
    (leaves, enters, weight), strength = candidates.hops, candidates.hop_strength
    rarity = 1 - np.log(graph.holder_counts[candidates.entity]) / np.log(len(graph.snapshot.searched) + 2)
    trust = candidates.exit[leaves] * weight * np.sqrt(graph.link_trust[candidates.links[enters]])
    rare = trust * np.minimum(rarity[leaves], rarity[enters]) ** 2
    cued, (matched, relation) = candidates.cued[leaves], wording.around(leaves)
    first = ((graph.link_places[candidates.links[leaves]] & FIRST_SENTENCE) > 0) & ~about[leaves]
    meeting = shares(candidates.meeting_apart)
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
    pairs = candidates.hop_pairs
    return {name: greatest(pairs, values, count * count).reshape(count, count) for name, values in by_hop.items()}


class Subjects:
    """The words of what each candidate is about. They join passages where names are spelt too differently to link."""

    def __init__(self, candidates: Candidates) -> None:
        question, count = candidates.walk.question, len(candidates)
        snapshot, total = question.snapshot, len(question.snapshot.searched)
        owner, positions = snapshot.segment.passages.terms.spread(candidates.passages)
        held = snapshot.segment.passages.terms.values.take(positions)
        heads = np.flatnonzero(held["places"] & HEAD)
        terms, subject = held["term"][heads], owner[heads]
        rows = snapshot.terms.searchsorted(terms)
        holding = snapshot.postings.offsets[rows + 1] - snapshot.postings.offsets[rows]
        rarity = np.log1p((total - holding + 0.5) / (holding + 0.5)) / np.log1p(total)
        asked = locate(np.sort(word_hashes(question.terms)), terms) >= 0
        self._rarity = np.maximum(np.bincount(subject, rarity, count), 1e-9)
        self._asked = np.bincount(subject, rarity * asked, count) / self._rarity
        subject, rarity = subject[~asked], rarity[~asked]
        writes, written = matching(held["term"], terms[~asked])
        named = np.bincount(owner[writes] * count + subject[written], rarity[written], count * count)
        self._named = named.reshape(count, count)

    def alone(self) -> dict[str, Array]:
        return {"subject asked": self._asked, "whole subject asked": self._asked**4 * np.minimum(self._rarity, 1)}

    def bridges(self) -> dict[str, Array]:
        share = self._named / self._rarity
        return {
            "subject named": share,
            "whole subject named": (share > 0) * np.square(np.square(share + self._asked)),
            "rare subject named": np.minimum(self._named, 1.5),
        }
