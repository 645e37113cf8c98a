"""All that is tuned to an encoder's cosines, in one record for each encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True, slots=True)
class EncoderProfile:
    """Cosines are between the vectors of two names, unless noted. The defaults were chosen for MiniLM.

    Stored synonyms, name vectors and routers depend on these values, so those of a released encoder must not change.
    """

    # Whether the mean of some unrelated names is taken from each name's vector. Many models give any two names a
    # cosine above 0.8, and this spreads them out about as MiniLM's are.
    centres_names: bool
    synonym: float = 0.8  # from which two names get a synonym edge, as in HippoRAG
    synonym_floor: float = 0.75  # at which such an edge would weigh nothing in the walk
    translation: float = 0.95  # from which names in two scripts may be synonyms
    linked_name: float = 0.75  # from which an unknown name in a question is linked to an entity
    suggested_name: float = 0.6  # from which `entities` lists a name: a person chooses, and may have misspelt it
    unrelated_passage: float = 0  # the cosine of a question and an unrelated passage, which the router sees as 0

    def for_router(self, cosines: NDArray[Any]) -> NDArray[Any]:
        """Put the cosines of a question with passages on MiniLM's scale, on which the default router was trained."""
        return np.asarray((cosines - self.unrelated_passage) / (1 - self.unrelated_passage))


_PROFILES = {DEFAULT_ENCODER: EncoderProfile(centres_names=False)}
_ANY_OTHER = EncoderProfile(centres_names=True)


def profile_of(encoder: str) -> EncoderProfile:
    return _PROFILES.get(encoder, _ANY_OTHER)
