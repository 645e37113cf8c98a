"""Rows of unequal length in two flat arrays (CSR), and selection from scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Ragged:
    """Row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    values: Array

    @classmethod
    def of(cls, rows: Sequence[Array], dtype: DTypeLike) -> "Ragged":
        return cls(_offsets([len(row) for row in rows]), np.frombuffer(b"".join(row.tobytes() for row in rows), dtype))

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "Ragged":
        encoded = [text.encode() for text in texts]
        return cls(_offsets([len(text) for text in encoded]), np.frombuffer(b"".join(encoded), np.uint8))

    @classmethod
    def grouped(cls, rows: Array, values: Array, count: int) -> "Ragged":
        """`count` rows, of which `rows[i]` gets `values[i]`; each keeps the order given."""
        return cls(_offsets(np.bincount(rows, minlength=count)), values[np.argsort(rows, kind="stable")])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def text(self, row: int) -> str:
        return self[row].tobytes().decode()

    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths())

    def spread(self, rows: Array) -> tuple[Array, Array]:
        """For every value in `rows`: which element of `rows` it belongs to, and its position in `values`."""
        starts = self.offsets[rows]
        return _runs(starts, self.offsets[rows + 1] - starts)

    def take(self, rows: Array) -> "Ragged":
        """Copies runs of consecutive rows at once, so it needs no index as long as the values."""
        breaks = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1).tolist(), len(rows)] if len(rows) else []
        taken = Ragged(offsets := _offsets(self.lengths()[rows]), np.empty(offsets[-1], self.values.dtype))
        source, target, size = self.values.view(np.uint8), taken.values.view(np.uint8), self.values.itemsize
        for a, b in pairwise(breaks):
            start, length = self.offsets[rows[a]] * size, (offsets[b] - offsets[a]) * size
            target[offsets[a] * size : offsets[b] * size] = source[start : start + length]
        return taken

    def where(self, kept: Array) -> "Ragged":
        """The same rows, with only the values that `kept` flags."""
        positions = np.flatnonzero(kept)
        return Ragged(positions.searchsorted(self.offsets), self.values.take(positions))

    def joined(self, other: "Ragged") -> "Ragged":
        offsets = np.concatenate([self.offsets, other.offsets[1:] + self.offsets[-1]])
        return Ragged(offsets, np.concatenate([self.values, other.values]))


def records(dtype: DTypeLike, **columns: Array) -> Array:
    """A structured array from its columns."""
    table = np.zeros(len(next(iter(columns.values()))), dtype)
    for name, column in columns.items():
        table[name] = column
    return table


def locate(table: Array, wanted: Array) -> Array:
    """The position of each of `wanted` in the sorted `table`, or -1."""
    if not len(table):
        return np.full(wanted.shape, -1)
    at = np.minimum(table.searchsorted(wanted), len(table) - 1)
    return np.where(table[at] == wanted, at, -1)


def distinct(values: Array) -> Array:
    """The sorted values, each once. Several times quicker than `np.unique` on integers."""
    ordered = np.sort(values)
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])] if len(ordered) else ordered


def matching(first: Array, second: Array) -> tuple[Array, Array]:
    """Every pair of positions at which the two hold the same value."""
    sieve = np.zeros(1 << 16, bool)  # by the lowest bits; it spares most of `first` the search
    sieve[second.astype(np.uint16)] = True
    likely = np.flatnonzero(sieve.take(first.astype(np.uint16)))
    likely, order = likely[np.argsort(first[likely])], np.argsort(second)
    wanted, ordered = first[likely], second[order]
    starts = ordered.searchsorted(wanted)
    which, positions = _runs(starts, ordered.searchsorted(wanted, "right") - starts)
    return likely[which], order[positions]


def greatest(groups: Array, values: Array, count: int) -> Array:
    """For each of `count` groups its greatest value, and at least 0."""
    best = np.zeros(count, values.dtype)
    np.maximum.at(best, groups, values)
    return best


def most(table: Array, groups: Array) -> Array:
    """For each row of `groups`, the greatest of the rows of `table` that it lists; at least 0."""
    return np.asarray(table[groups].max(axis=1, initial=0))


def shares(values: Array) -> Array:
    """Each as a share of the greatest."""
    return values / max(float(values.max(initial=0)), 1e-9)


def top(scores: Array, k: int) -> Array:
    """The positions of the `k` highest scores, best first. Ties go to the lower position."""
    if 0 < k < len(scores):
        threshold = np.partition(scores, len(scores) - k)[len(scores) - k]
        above = np.flatnonzero(scores > threshold)
        chosen = np.concatenate([above, np.flatnonzero(scores == threshold)[: k - len(above)]])
    else:
        chosen = np.arange(min(k, len(scores)))
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def _runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    which = np.arange(len(starts)).repeat(lengths)
    return which, np.arange(len(which)) + (starts - lengths.cumsum() + lengths)[which]


def _offsets(lengths: Sequence[int] | Array) -> Array:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])
