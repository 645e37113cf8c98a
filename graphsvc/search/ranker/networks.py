"""The small networks that score a step of a chain. bench/train_ranker.py fits them.

A question's hash picks one of several networks, which was trained without any question of that hash. So no question is
ranked by a network that saw it, and calibrations and routers can be fitted on the questions that trained the ranker.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from graphsvc.search.ranker.signal_names import AFTER, ALONE, BRIDGES
from graphsvc.snapshot.arrays import Array
from graphsvc_core.errors import ModelError
from graphsvc_core.text.keys import question_hash
from graphsvc_router.archive import pack, unpacked

RANKER_FILE = "ranker.npz"
FOLDS = 5

_SIGNALS = [list(ALONE), [*AFTER, *BRIDGES]]


class Network(NamedTuple):
    """One hidden layer. Its first unit is linear, and is added to the output as it is."""

    alone: Array  # [signal of a candidate on its own, unit]
    after: Array  # [signal of a candidate after a chain, unit]
    bias: Array
    output: Array

    def gains(self, own: Array, signals: Array) -> Array:
        """By [chain, candidate]. `own` is what `start` gave."""
        units = own + signals @ self.after
        return np.asarray(units[..., 0] + np.maximum(units[..., 1:], 0) @ self.output)

    def start(self, signals: Array) -> Array:
        return np.asarray(signals @ self.alone + self.bias)


@dataclass(frozen=True, slots=True)
class Ranker:
    networks: tuple[Network, ...]

    @classmethod
    def from_bytes(cls, data: bytes) -> "Ranker":
        with unpacked(data, "The ranker") as (header, arrays):
            if header.get("signals") != _SIGNALS:
                raise ModelError("The ranker was trained on other signals than search has. Run bench/train_ranker.py.")
            return cls(tuple(map(Network, *(arrays[name] for name in Network._fields))))

    def to_bytes(self) -> bytes:
        return pack(
            {"signals": _SIGNALS},
            dict(zip(Network._fields, map(np.stack, zip(*self.networks, strict=True)), strict=True)),
        )

    @property
    def digest(self) -> str:
        weights = b"".join(array.tobytes() for network in self.networks for array in network)
        return hashlib.blake2b(weights, digest_size=12).hexdigest()

    def network(self, question: str) -> Network:
        return self.networks[fold_of(question)]


def fold_of(question: str) -> int:
    return int(question_hash(question), 16) % FOLDS


@cache
def default_ranker() -> Ranker:
    return Ranker.from_bytes(files(__package__).joinpath(RANKER_FILE).read_bytes())
