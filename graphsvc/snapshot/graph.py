"""A snapshot's raw links as weights: everything about the walk that does not depend on the question."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc.snapshot import scale
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import ABOUT, DERIVED, FIRST_SENTENCE, HEAD

_SYNONYM_FLOOR = 0.75  # the score at which a synonym edge would weigh nothing
# A second entity of a passage is tied to a first if they share a sentence, or it is the subject and the text names it.
# It is likely to be if it is only the title, which may be "Minutes"; if it is in the first sentence, which later
# pronouns refer to; or if the first is the subject.
_LIKELY = 0.4
_ASIDE = 0.1


@dataclass(frozen=True, slots=True)
class LinkWeights:
    """How strongly an entity leads to a passage. A mention of a name counts 1. They are part of `Tuning`."""

    about: float = 21.0  # for a passage whose subject it is
    phrase: float = 0.3  # for a common noun phrase
    repeat: float = 0.5  # for each passage of a document but the one with its best link
    synonym: float = 1.0  # at a score of 1; 0 switches synonym edges off
    synonym_sharpness: float = 1.3  # how fast a synonym's weight falls with its score


class Reach(NamedTuple):
    """Some entities and their synonyms. `origin` is a position among the former."""

    origin: Array
    entity: Array
    weight: Array


class Graph:
    """Arrays named `link_*` run parallel to `snapshot.links.values`."""

    def __init__(self, snapshot: Snapshot, weights: LinkWeights) -> None:
        self.snapshot = snapshot
        self.weights = weights
        self.hub_edges = scale.HUB_EDGES if snapshot.is_large else None
        self.link_entity = snapshot.links.values["entity"]
        self.link_passage = snapshot.links.owners()
        self.link_kind = kind = snapshot.links.values["kind"]
        self.link_places = snapshot.links.values["places"]
        self.home = np.full(snapshot.entity_count, -1, np.int32)  # for each entity, a passage that is about it
        self.home[self.link_entity[kind == ABOUT]] = self.link_passage[kind == ABOUT]
        # Dates and quantities join nothing: two passages are not related by a year.
        by_kind = np.array([1, 1, weights.phrase, 0, 0, 1], np.float32)
        self.link_trust = np.where(kind == DERIVED, np.sqrt(snapshot.nameness)[self.link_entity], by_kind[kind]).astype(
            np.float32
        )
        pull = self.link_trust * np.array([weights.about, 1, 1, 1, 1, 1], np.float32)[kind]
        # A document counts once, so the passages of a long one do not thin each other out. A weak link stays weak
        # when it is the only one, hence the floor of 1.
        repeat = snapshot.links.values["repeat"]
        totals = np.maximum(np.bincount(self.link_entity, pull * ~repeat, snapshot.entity_count), 1)
        self.link_strength = (pull * np.where(repeat, weights.repeat, 1) / totals[self.link_entity]).astype(np.float32)

        self.holder_counts = holders = np.maximum(snapshot.holders.lengths(), 1)  # a filter may leave an entity none
        score, other = snapshot.synonyms.values["score"], totals[snapshot.synonyms.values["entity"]]
        likeness = np.clip((score - _SYNONYM_FLOOR) / (1 - _SYNONYM_FLOOR), 0, 1) ** weights.synonym_sharpness
        # A name with passages of its own has less need of a synonym's.
        self.synonym_weight = weights.synonym * likeness * other / (other + totals[snapshot.synonyms.owners()])
        # The way out of a passage: rare entities first, and none that leads nowhere else.
        onward = np.minimum(holders - 1 + np.bincount(snapshot.synonyms.owners(), self.synonym_weight, len(holders)), 1)
        self.link_exit = (self.link_trust * (onward / np.sqrt(holders))[self.link_entity]).astype(np.float32)
        # Pushing a hub costs more, so it has to hold more first.
        self.push_costs = np.concatenate([np.ones(snapshot.passage_count), np.sqrt(holders)])

    def with_synonyms(self, entities: Array) -> Reach:
        which, positions = self.snapshot.synonyms.spread(entities)
        return Reach(
            np.concatenate([np.arange(len(entities)), which]),
            np.concatenate([entities, self.snapshot.synonyms.values["entity"][positions]]),
            np.concatenate([np.ones(len(entities)), self.synonym_weight[positions]]),
        )

    def places_of(self, links: Array) -> Array:
        """With `HEAD` for a passage's subject."""
        return np.asarray(self.link_places[links] | (self.link_kind[links] == ABOUT) * np.uint16(HEAD))

    def exits_after(self, entered: Array, links: Array) -> Array:
        """`link_exit`, for a way that came into each link's passage by an entity at the places `entered`."""
        own, subject = self.link_places[links], self.link_kind[links] == ABOUT
        tied = np.where(subject, own, own & entered) > HEAD
        likely = subject | (((own & FIRST_SENTENCE) | (entered & HEAD)) > 0)
        return np.asarray(self.link_exit[links] * np.where(tied, 1, np.where(likely, _LIKELY, _ASIDE)))

    def links_to(self, entities: Array, most: int | None = None) -> tuple[Array, Array]:
        """Each link of these entities, up to `most`: which of them it belongs to, and its position among the links."""
        which, positions = self.snapshot.holders.spread(entities, most)
        return which, self.snapshot.holders.values[positions]
