"""A snapshot's raw counts as weights: everything about the walk that does not depend on the question."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import Net, sealed
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.models.encoders.profiles import EncoderProfile

_ALL_EDGES = 1 << 31


@dataclass(frozen=True, slots=True)
class LinkWeights:
    """How strongly an entity leads to a passage. A mention of a name counts 1. They are part of `Tuning`."""

    about: float = 21.0  # for a passage whose subject it is
    phrase: float = 0.3  # for a common noun phrase
    repeat: float = 0.5  # for each passage of a document but the one with its best link
    synonym: float = 1.0  # at a score of 1; 0 switches synonym edges off
    synonym_sharpness: float = 1.3  # how fast a synonym's weight falls with its score


class Graph(NamedTuple):
    """A snapshot with its weights. kernels/common.py computes those of a link. `push_costs` is by node of the walk."""

    snapshot: Snapshot
    net: Net
    push_costs: Array

    def homes(self, entities: Array) -> Array:
        """Return, for each entity, a passage that is about it; or -1."""
        rows = self.snapshot.tallies["home"][entities]
        return np.where(self.snapshot.allowed[rows], rows, -1)

    def links_to(self, entities: Array, most: int | None = None) -> tuple[Array, Array]:
        """Return the links of these entities, up to `most` of each: positions in `entities`, and the links."""
        which, positions = self.snapshot.holders.spread(entities, most)
        links = self.snapshot.links.values.take(self.snapshot.holders.values[positions])
        are_allowed = self.snapshot.allowed[links["passage"]]
        return which[are_allowed], links[are_allowed]


def weighed(snapshot: Snapshot, weights: LinkWeights, profile: EncoderProfile) -> Graph:
    # By the kind of link: ABOUT, NAME, PHRASE, VALUE, DERIVED, whose trust is by entity, and CITED.
    # Dates and quantities join nothing: two passages are not related by a year.
    trusts = np.array([1, 1, weights.phrase, 0, 0, 1], np.float32)
    pulls = np.array([weights.about, 1, 1, 1, 1, 1], np.float32)
    standing, synonym_weights, costs = kernels.tables.weigh(
        snapshot.tallies,
        snapshot.nameness,
        snapshot.holders.offsets,
        snapshot.synonyms.offsets,
        snapshot.synonyms.values,
        trusts * pulls,
        weights.synonym,
        profile.synonym_floor,
        weights.synonym_sharpness,
        snapshot.passage_count,
    )
    net = Net(
        link_starts=snapshot.links.offsets,
        links=snapshot.links.values,
        holder_starts=snapshot.holders.offsets,
        holders=snapshot.holders.values,
        fact_starts=snapshot.facts.offsets,
        facts=snapshot.facts.values,
        statement_starts=snapshot.entity_facts.offsets,
        statements=snapshot.entity_facts.values,
        synonym_starts=snapshot.synonyms.offsets,
        synonyms=snapshot.synonyms.values,
        synonym_weights=synonym_weights,
        standing=standing,
        passages=snapshot.passage_count,
        open_links=np.zeros(0, bool),
        open_facts=np.zeros(0, bool),
        present=snapshot.present,
        trusts=trusts,
        pulls=pulls,
        repeat=float(weights.repeat),
        most_edges=most_edges(snapshot),
    )
    return Graph(snapshot, sealed(net), costs)


def most_edges(snapshot: Snapshot) -> int:
    """Return how many passages, and how many facts, the walk may follow from one entity."""
    return snapshot.limits.hub_edges or _ALL_EDGES
