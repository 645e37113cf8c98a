"""The small network that scores a step of a chain. bench/train_ranker.py fits it."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from graphsvc.search.ranker.signal_names import AFTER, ALONE, BRIDGES
from graphsvc.snapshot.arrays import Array
from graphsvc_core.errors import ModelError
from graphsvc_router.archive import pack, unpacked

RANKER_FILE = "ranker.npz"

_SIGNALS = [list(ALONE), [*AFTER, *BRIDGES]]


class Ranker(NamedTuple):
    """One hidden layer. Its first unit is linear, and is added to the output as it is."""

    alone: Array  # [signal of a candidate on its own, unit]
    after: Array  # [signal of a candidate after a chain, unit]
    bias: Array
    output: Array

    @classmethod
    def from_bytes(cls, data: bytes) -> "Ranker":
        with unpacked(data, "The ranker") as (header, arrays):
            if header.get("signals") != _SIGNALS:
                raise ModelError("The ranker was trained on other signals than search has. Run bench/train_ranker.py.")
            return cls(*(arrays[name] for name in cls._fields))

    def to_bytes(self) -> bytes:
        return pack({"signals": _SIGNALS}, self._asdict())

    @property
    def digest(self) -> str:
        return hashlib.blake2b(b"".join(array.tobytes() for array in self), digest_size=12).hexdigest()

    def start(self, signals: Array) -> Array:
        """The part of the hidden units that does not depend on the chain. kernels/beam.py does the rest."""
        return np.asarray(signals @ self.alone + self.bias)


@cache
def default_ranker() -> Ranker:
    return Ranker.from_bytes(files(__package__).joinpath(RANKER_FILE).read_bytes())
