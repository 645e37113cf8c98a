"""What kind of question it is, by a linear model over its words and MiniLM's vector. bench/train_kinds.py fits it."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from graphsvc.search.timing import stage
from graphsvc.snapshot.arrays import Array
from graphsvc_core.models.encoders.encoder import Encoder
from graphsvc_core.text.tokens import STOP_WORDS, terms, words
from graphsvc_router.archive import pack, unpacked
from graphsvc_router.clues import MAX_TOKENS, clues
from graphsvc_router.tables import Table

KINDS_FILE = "kinds.npz"
LIKELY = 0.5

_PRONOUNS = frozenset({"he", "him", "his", "she", "her", "it", "its", "they", "them", "their"})


class Kinds(NamedTuple):
    """The probability of each kind. A question may be of several, or of none."""

    broad: float = 0  # it asks for many things at once
    past: float = 0  # it asks what held earlier
    change: float = 0  # it asks how something has changed
    leaning: float = 0  # it cannot be understood without the question before
    earliest: float = 0  # it asks what held at the very start
    latest: float = 0  # it asks in so many words what holds now
    bygone: float = 0  # its verb is in a past tense, so that it is more likely about an event than a state
    members: float = 0  # it asks for all the members of a set
    number: float = 0  # it asks how many those are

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
        rows = self.by_clue.positions(kind_clues(text))
        logits = self.by_clue.values[np.sort(rows[rows >= 0])].sum(axis=0, dtype=float)
        logits += vector @ self.by_vector + self.bias
        return Kinds(*(1 / (1 + np.exp(-logits))).tolist())


def kind_clues(text: str) -> set[str]:
    """Return the router's clues, with how much the question says, and how much before and after each stop word.

    That lets the model learn that a pronoun leans on the question before if nothing precedes it in its own.
    """
    said = words(text)[:MAX_TOKENS]
    total = sum(word not in STOP_WORDS for word in said)
    found = {f"content {min(total, 6)}", *(f"stem {stem}" for stem in terms(said))}
    before = 0
    for at, word in enumerate(said):
        if word not in STOP_WORDS:
            before += 1
            continue
        names = [word, "PRONOUN"] if word in _PRONOUNS else [word]
        for name in names:
            found.add(f"{name} after {min(before, 3)}")
            found.add(f"{name} before {min(total - before, 3)}")
        if word in _PRONOUNS:
            found.update(f"{word} and later {later}" for later in STOP_WORDS.intersection(said[at + 1 :]))
    return found | clues(text)


@cache
def kinds_model() -> KindsModel:
    return KindsModel.from_bytes(files(__package__).joinpath(KINDS_FILE).read_bytes())


def question_vector(encoder: Encoder, text: str) -> Array:
    """Encode it without its question mark, so that the route is the same with one and with none. So is recall."""
    with stage("encode"):
        return encoder.question(text.rstrip().rstrip("?？؟").rstrip() or text)
