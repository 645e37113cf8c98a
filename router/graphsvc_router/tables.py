"""Numbers by name: page views, triple counts, or an LLM's ratings. Only hashes of the names are kept."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_router.archive import Array, pack, unpacked

_LONGEST_NAME = 8  # words


@lru_cache(maxsize=1 << 15)  # most clues of a question have been met before
def text_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def hashes(texts: Iterable[str]) -> Array:
    return np.fromiter(map(text_hash, texts), np.uint64)


@dataclass(frozen=True, slots=True)
class Table:
    """A row of `values` for each of the sorted `keys`. NaN is a missing value."""

    keys: Array
    values: Array

    @classmethod
    def of(cls, rows: Mapping[str, Sequence[float]], columns: int) -> "Table":
        keys = hashes(rows)
        return cls(np.sort(keys), np.array(list(rows.values()), np.float32).reshape(-1, columns)[np.argsort(keys)])

    @classmethod
    def from_bytes(cls, data: bytes, what: str) -> "Table":
        with unpacked(data, what) as (_, arrays):
            return cls(**arrays)

    def to_bytes(self) -> bytes:
        return pack({}, self.arrays)

    @property
    def arrays(self) -> dict[str, Array]:
        return {"keys": self.keys, "values": self.values}

    def positions(self, keys: Iterable[str]) -> Array:
        """The row of each key, or -1."""
        wanted = hashes(keys)
        if not len(self.keys):
            return np.full(len(wanted), -1)
        at = np.minimum(self.keys.searchsorted(wanted), len(self.keys) - 1)
        return np.where(self.keys[at] == wanted, at, -1)

    def value_of(self, name: str) -> float | None:
        [row] = self.positions([name_key(name)])
        return None if row < 0 or np.isnan(self.values[row, 0]) else float(self.values[row, 0])

    def named_in(self, words: Sequence[str]) -> Array:
        """The rows of the names that `words` spell, but for those inside a longer one."""
        spans = [
            (start, end)
            for start in range(len(words))
            for end in range(min(start + _LONGEST_NAME, len(words)), start, -1)
            if not STOP_WORDS.issuperset(words[start:end])
        ]
        rows = []
        reach = 0
        for (_, end), row in zip(spans, self.positions(" ".join(words[a:b]) for a, b in spans).tolist(), strict=True):
            if row >= 0 and end > reach:
                rows.append(row)
                reach = end
        return self.values[rows]

    def joined(self, newer: "Table") -> "Table":
        keys, first = np.unique(np.concatenate([newer.keys, self.keys]), return_index=True)
        return Table(keys, np.concatenate([newer.values, self.values])[first])
