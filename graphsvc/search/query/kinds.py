"""What kind of question it is, by a linear model over its words and MiniLM's vector. bench/train_kinds.py fits it."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import Array
from graphsvc_core.models.encoders.encoder import Encoder
from graphsvc_router.archive import pack, unpacked
from graphsvc_router.clues import clues
from graphsvc_router.tables import Table

KINDS_FILE = "kinds.npz"
LIKELY = 0.5


class Kinds(NamedTuple):
    """The probability of each kind. A question may be of several, or of none."""

    broad: float = 0  # it asks for many things at once
    past: float = 0  # it asks what held earlier
    change: float = 0  # it asks how something has changed
    leaning: float = 0  # it cannot be understood without the question before

    @property
    def needs_superseded(self) -> bool:
        """Whether an answer may draw on a document that another has replaced."""
        return max(self.past, self.change) >= LIKELY


class KindsModel(NamedTuple):
    by_clue: Table  # a weight for each kind
    by_vector: Array  # [dimension, kind]
    bias: Array

    @classmethod
    def from_bytes(cls, data: bytes) -> "KindsModel":
        with unpacked(data, KINDS_FILE) as (_, arrays):
            return cls(Table(arrays["keys"], arrays["values"]), arrays["by_vector"], arrays["bias"])

    def to_bytes(self) -> bytes:
        return pack({}, {**self.by_clue.arrays, "by_vector": self.by_vector, "bias": self.bias})

    def kinds_of(self, text: str, vector: Array) -> Kinds:
        """`vector` is the `question_vector` by the default encoder."""
        rows = self.by_clue.positions(clues(text))
        logits = self.by_clue.values[np.sort(rows[rows >= 0])].sum(axis=0, dtype=float)
        logits += vector @ self.by_vector + self.bias
        return Kinds(*(1 / (1 + np.exp(-logits))).tolist())


@cache
def kinds_model() -> KindsModel:
    return KindsModel.from_bytes(files(__package__).joinpath(KINDS_FILE).read_bytes())


def question_vector(encoder: Encoder, text: str) -> Array:
    """Encode it without its question mark, so that the route is the same with one and with none. So is recall."""
    with stage("encode"):
        return encoder.question(text.rstrip().rstrip("?？؟").rstrip() or text)
