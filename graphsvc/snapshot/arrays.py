"""Rows of unequal length in two flat arrays (CSR), and selection from scores."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphsvc import kernels

Array: TypeAlias = NDArray[Any]

NO_ROWS = np.zeros(0, np.int64)
_LOW_HALF = (1 << 32) - 1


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
    def sized(cls, lengths: Array, values: Array) -> "Ragged":
        return cls(_offsets(lengths), values)

    @classmethod
    def even(cls, table: Array) -> "Ragged":
        """The rows of an ordinary array."""
        return cls(np.arange(len(table) + 1) * math.prod(table.shape[1:]), table.reshape(-1))

    @classmethod
    def grouped(cls, rows: Array, values: Array, count: int) -> "Ragged":
        """`count` rows, of which `rows[i]` gets `values[i]`; each keeps the order given."""
        order = _sorted_with_positions(rows)
        order &= _LOW_HALF
        return cls(_offsets(np.bincount(rows, minlength=count)), values.take(order))

    @classmethod
    def gathered(cls, tables: Sequence["Ragged"], rows: Array) -> "Ragged":
        """`rows` count through `tables` in turn. A run of rows is copied at once, with no index for each value."""
        if len(tables) == 1:
            starts, ends = tables[0].offsets[rows], tables[0].offsets[1:][rows]
        else:
            starts = np.concatenate([table.offsets[:-1] for table in tables])[rows]
            ends = np.concatenate([table.offsets[1:] for table in tables])[rows]
        offsets = _offsets(ends - starts)
        values = np.empty(offsets[-1], tables[0].values.dtype)
        owners = _offsets([len(table) for table in tables]).searchsorted(rows, "right") - 1
        firsts = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | (np.diff(owners, prepend=-1) != 0))
        target, *sources = (own.view(np.uint8).data for own in (values, *(table.values for table in tables)))
        bounds = pairwise((offsets[np.append(firsts, len(rows))] * values.itemsize).tolist())
        runs = zip(owners[firsts].tolist(), (starts[firsts] * values.itemsize).tolist(), bounds, strict=True)
        for owner, start, (first, last) in runs:
            target[first:last] = sources[owner][start : start + last - first]
        return cls(offsets, values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets.item(row) : self.offsets.item(row + 1)]

    def text(self, row: int) -> str:
        return self[row].tobytes().decode()

    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths())

    def spread(self, rows: Array, most: int | None = None) -> tuple[Array, Array]:
        """For every value in `rows`: which element of `rows` it belongs to, and its position in `values`.

        With `most`, only for the first so many of each row.
        """
        starts = self.offsets[rows]
        lengths = self.offsets[1:][rows] - starts
        return _runs(starts, lengths if most is None else np.minimum(lengths, most))

    def take(self, rows: Array) -> "Ragged":
        return Ragged.gathered([self], rows)

    def where(self, kept: Array) -> "Ragged":
        """The same rows, with only the values that `kept` flags."""
        if kept.all():
            return self
        return Ragged(_offsets(kept).take(self.offsets), self.values.compress(kept))


class Scored(NamedTuple):
    rows: Array
    scores: Array

    def best(self, k: int) -> "Scored":
        """The best first. Ties go to the earlier."""
        chosen = kernels.scans.best(np.ascontiguousarray(self.scores, float), NO_ROWS, k)
        return Scored(self.rows[chosen], self.scores[chosen])


class Sparse(NamedTuple):
    """Scores of some rows, in no order; all others score 0. `slots` has their positions by row, and junk elsewhere."""

    rows: Array
    scores: Array
    slots: Array

    def of(self, rows: Array) -> Array:
        return kernels.scans.gathered(*self, as_rows(rows))

    def best(self, k: int) -> Scored:
        """The best first. Ties go to the lower row."""
        chosen = kernels.scans.best(self.scores, self.rows, k)
        return Scored(self.rows[chosen], self.scores[chosen])


def as_rows(rows: Array | Sequence[int]) -> Array:
    """As kernels take them."""
    return np.ascontiguousarray(rows, np.int64)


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


def numbered(values: Array) -> tuple[Array, Array]:
    """`distinct(values)`, and the position there of each value. They must fit 31 bits."""
    keys = _sorted_with_positions(values)
    ordered, new = keys >> 32, np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
    positions = np.empty(len(keys), np.intp)
    positions[keys & _LOW_HALF] = new.cumsum() - 1
    return ordered[new], positions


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


def best_of(scores: Array) -> float:
    """The highest score, made safe to divide by."""
    return max(float(scores.max(initial=0)), 1e-9)


def shares(values: Array) -> Array:
    """Each as a share of the greatest."""
    return values / best_of(values)


def evenly(rows: Array, count: int) -> Array:
    """At most `count`, equally far apart. Passages are in the order of their hashes, so that is a random sample."""
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), count)).astype(np.intp)])


def top(scores: Array, k: int) -> Array:
    """The positions of the `k` highest scores, best first. Ties go to the lower position."""
    if 0 < k < len(scores):
        threshold = np.partition(scores, len(scores) - k)[len(scores) - k]
        above = np.flatnonzero(scores > threshold)
        chosen = np.concatenate([above, np.flatnonzero(scores == threshold)[: k - len(above)]])
    else:
        chosen = np.arange(min(k, len(scores)))
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def _sorted_with_positions(values: Array) -> Array:
    """Each value with its position in the lower half of its bits: several times quicker than a stable argsort."""
    keys = values.astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys))
    keys.sort()
    return keys


def _runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    which = np.arange(len(starts)).repeat(lengths)
    return which, np.arange(len(which)) + (starts - lengths.cumsum() + lengths)[which]


def _offsets(lengths: Sequence[int] | Array) -> Array:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])
