"""Text to vectors: what an embedding model is, and how questions, passages and names are put to one."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoders.profiles import profile_of
from graphsvc_core.text.tokens import as_written

# Name vectors are unit vectors times this, as int8, for 384 dimensions. Their dot products are integers below 2 ** 24,
# so float32 arithmetic gives the same bits in any order of summation.
_NAME_SCALE = 400
_MAX_NAME_SCALE = 2000
# For `EncoderProfile.centres_names`.
_UNRELATED_NAMES = """maria okafor, john lindqvist, wei zhang, priya nair, lisbon, ontario, nairobi, mount kenya,
    danube, siemens, world bank, kyoto university, red cross, ibuprofen, titanium, gearbox, hamlet, blue train,
    treaty of rome, python, saturn, buddhism, tax return, chess""".split(",")  # noqa: SIM905

Vectors: TypeAlias = NDArray[np.float32]


class Embedder(Protocol):
    """A model. `prefixes` are those that it was trained with, for questions and for passages."""

    digest: str
    dimensions: int
    batch: int  # the texts that a call should hold
    prefixes: tuple[str, str]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text: zeros for one that an endpoint refuses. Safe to call from several threads."""

    def can_read(self, text: str) -> bool:
        """Whether the vector of `text` says more than which script it is written in."""

    def matches(self, digest: str) -> bool:
        """Whether this is the model that had `digest`."""


class Encoder:
    """Gives unit vectors."""

    def __init__(self, name: str, model: Embedder, query_prefix: str, passage_prefix: str) -> None:
        self.name = name
        self.model = model
        self.dimensions = model.dimensions
        self.query_prefix = query_prefix
        self.passage_prefix = passage_prefix

    def asks_as(self, other: "Encoder") -> bool:
        """Whether both give a question the same vector."""
        return self.model is other.model and self.query_prefix == other.query_prefix

    def question(self, text: str) -> Vectors:
        vector: Vectors = self._as_questions([text])[0]
        if not vector.any():
            raise ModelError("The embedding endpoint refuses this question. Put it in other words.")
        return vector

    def passages(self, texts: Sequence[str]) -> Vectors:
        return _units(self.model.embed([self.passage_prefix + text for text in texts]))

    def names(self, keys: Sequence[str]) -> NDArray[np.int8]:
        """The vectors of name keys; all zeros, and so near to nothing, for one that the model cannot read."""
        texts = list(map(as_written, keys))
        readable = [at for at, text in enumerate(texts) if self.model.can_read(text)]
        found = np.zeros((len(keys), self.dimensions), np.int8)
        if readable:
            vectors = self._as_questions([texts[at] for at in readable])
            if profile_of(self.name).centres_names:
                vectors = _units(vectors - self._mean_name) * vectors.any(axis=1, keepdims=True)
            scale = min(_NAME_SCALE * math.sqrt(self.dimensions / 384), _MAX_NAME_SCALE)
            found[readable] = np.clip(np.rint(vectors * np.float32(scale)), -127, 127)
        return found

    @cached_property
    def _mean_name(self) -> Vectors:
        mean: Vectors = self._as_questions([name.strip() for name in _UNRELATED_NAMES]).mean(axis=0)
        return mean

    def _as_questions(self, texts: Sequence[str]) -> Vectors:
        return _units(self.model.embed([self.query_prefix + text for text in texts]))


def encoding_threads() -> int:
    """One for each core that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def passage_input(title: str, text: str) -> str:
    """What is encoded and matched for a passage: its text, under its document's title."""
    return f"{title}\n{text}" if title else text


def name_cosines(first: NDArray[np.int8], second: NDArray[np.int8]) -> Vectors:
    """The cosine of each row of `first` with each row of `second`, whatever the other rows are."""
    a = first.astype(np.float32)
    b = second.astype(np.float32)
    lengths = [np.sqrt(np.maximum(np.einsum("ij,ij->i", side, side), 1)) for side in (a, b)]
    cosines: Vectors = a @ b.T
    cosines /= np.outer(*lengths)
    return cosines


def _units(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), np.float32(1e-12))[:, None]
    return units
