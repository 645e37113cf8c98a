"""A question's type and complexity, by two linear classifiers that bench/train.py fits."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TypeAlias

import numpy as np

from graphsvc_router.archive import Array, pack, unpacked
from graphsvc_router.clues import clues
from graphsvc_router.models import sigmoid, softmax
from graphsvc_router.tables import Table

Form: TypeAlias = tuple[dict[str, float], float]  # the probability of each type, and that of several hops

FORM_FILE = "form.npz"
BIAS = ""  # the clue that every question has


@dataclass(frozen=True, slots=True)
class FormModel:
    """`weights` has a row for each clue: a column for each of `types`, and a last for "takes several hops"."""

    types: list[str]
    weights: Table

    def classify(self, question: str) -> Form:
        rows = self.weights.positions([BIAS, *clues(question)])
        logits: Array = self.weights.values[np.sort(rows[rows >= 0])].sum(axis=0, dtype=np.float64)
        return dict(zip(self.types, softmax(logits[:-1]).tolist(), strict=True)), float(sigmoid(logits[-1]))

    def to_bytes(self) -> bytes:
        return pack({"types": self.types}, self.weights.arrays)


def form_bytes() -> bytes:
    return (files(__package__) / FORM_FILE).read_bytes()


@cache
def form_model() -> FormModel:
    with unpacked(form_bytes(), FORM_FILE) as (header, arrays):
        return FormModel(header["types"], Table(**arrays))
