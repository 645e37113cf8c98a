"""The small network that scores a step of a chain. bench/train.py fits it."""

import hashlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from graphsvc.kernels.signal_names import AFTER, ALONE
from graphsvc.snapshot.arrays import Array
from graphsvc_core.errors import ModelError
from graphsvc_router.archive import pack, unpacked

RANKER_FILE = "ranker.npz"
DEEP_RANKER_FILE = "deep_ranker.npz"

_SIGNALS = [ALONE, AFTER]  # the file has these names, and is refused if they differ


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
                raise ModelError("The ranker was trained on other signals than search has. Run bench/train.py.")
            return cls(*(arrays[name] for name in cls._fields))

    def to_bytes(self) -> bytes:
        return pack({"signals": _SIGNALS}, self._asdict())

    @property
    def digest(self) -> str:
        return hashlib.blake2b(b"".join(array.tobytes() for array in self), digest_size=12).hexdigest()


@cache
def default_ranker() -> Ranker:
    return Ranker.from_bytes(files(__package__).joinpath(RANKER_FILE).read_bytes())


@cache
def deep_ranker() -> Ranker:
    """Return the network that also weighs the judge's opinion."""
    return Ranker.from_bytes(files(__package__).joinpath(DEEP_RANKER_FILE).read_bytes())
