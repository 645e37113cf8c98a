"""How likely an option is to be a right answer, by a small network. bench/train_confidence.py fits it."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from graphsvc.snapshot.arrays import Array
from graphsvc_router.archive import pack, unpacked

CONFIDENCE_FILE = "confidence.npz"


class ConfidenceModel(NamedTuple):
    """One hidden layer, beside a linear term. Below `bar`, an answer is withheld unless a calibration sets another."""

    signals: list[str]
    bar: float
    linear: Array  # by signal
    hidden: Array  # [signal, unit]
    hidden_bias: Array
    output: Array  # by unit
    bias: Array

    @classmethod
    def from_bytes(cls, data: bytes) -> "ConfidenceModel":
        with unpacked(data, CONFIDENCE_FILE) as (header, arrays):
            return cls(header["signals"], header["bar"], **arrays)

    def to_bytes(self) -> bytes:
        arrays = self._asdict()
        return pack({name: arrays.pop(name) for name in ("signals", "bar")}, arrays)

    def of(self, options: Sequence[dict[str, float]]) -> Array:
        """Return the confidence of each option, which is given by its signals."""
        table = np.array([[own[name] for name in self.signals] for own in options], float)
        logits = table @ self.linear + np.tanh(table @ self.hidden + self.hidden_bias) @ self.output + self.bias
        return np.asarray(1 / (1 + np.exp(-logits)))


@cache
def confidence_model() -> ConfidenceModel:
    return ConfidenceModel.from_bytes(files(__package__).joinpath(CONFIDENCE_FILE).read_bytes())
