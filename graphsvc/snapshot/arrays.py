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
        """Return `values` cut into rows of these lengths."""
        return cls(_offsets(lengths), values)

    @classmethod
    def even(cls, table: Array) -> "Ragged":
        """Return the rows of an ordinary array as a table."""
        return cls(np.arange(len(table) + 1) * math.prod(table.shape[1:]), table.reshape(-1))

    @classmethod
    def grouped(cls, rows: Array, values: Array, count: int) -> "Ragged":
        """Return a table of `count` rows, in which `values[i]` goes to the row `rows[i]`. Values keep their order."""
        order = _sorted_with_positions(rows)
        order &= _LOW_HALF
        return cls(_offsets(np.bincount(rows, minlength=count)), values.take(order))

    @classmethod
    def gathered(cls, tables: Sequence["Ragged"], rows: Array) -> "Ragged":
        """Return a table of these rows. They are numbered through all `tables`, one after the other."""
        if len(tables) == 1:
            starts = tables[0].offsets[rows]
            ends = tables[0].offsets[1:][rows]
        else:
            starts = np.concatenate([table.offsets[:-1] for table in tables])[rows]
            ends = np.concatenate([table.offsets[1:] for table in tables])[rows]
        offsets = _offsets(ends - starts)
        values = np.empty(offsets[-1], tables[0].values.dtype)

        # Successive rows of one table form a run, whose bytes are copied at once. An index for each value would take
        # more memory than the values do.
        table_of = _offsets([len(table) for table in tables]).searchsorted(rows, "right") - 1
        run_starts = np.flatnonzero((np.diff(rows, prepend=-2) != 1) | (np.diff(table_of, prepend=-1) != 0))
        target = values.view(np.uint8).data
        sources = [table.values.view(np.uint8).data for table in tables]
        source_starts = (starts[run_starts] * values.itemsize).tolist()
        target_bounds = pairwise((offsets[np.append(run_starts, len(rows))] * values.itemsize).tolist())
        for table, start, (first, last) in zip(
            table_of[run_starts].tolist(), source_starts, target_bounds, strict=True
        ):
            target[first:last] = sources[table][start : start + last - first]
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
        """Return the row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths())

    def spread(self, rows: Array, most: int | None = None) -> tuple[Array, Array]:
        """Return two arrays with an item for every value in `rows`: its row's position in `rows`, and its own in
        `values`.

        With `most`, only the first so many values of each row count.
        """
        starts = self.offsets[rows]
        lengths = self.offsets[1:][rows] - starts
        return _runs(starts, lengths if most is None else np.minimum(lengths, most))

    def take(self, rows: Array) -> "Ragged":
        return Ragged.gathered([self], rows)

    def where(self, kept: Array) -> "Ragged":
        """Return the same rows with only the values that `kept` flags."""
        if kept.all():
            return self
        return Ragged(_offsets(kept).take(self.offsets), self.values.compress(kept))


class Scored(NamedTuple):
    """Some rows of a snapshot, each with a score."""

    rows: Array
    scores: Array

    def best(self, k: int) -> "Scored":
        """Return the `k` best, the best first. Ties go to the earlier."""
        chosen = kernels.scans.best(np.ascontiguousarray(self.scores, float), NO_ROWS, k)
        return Scored(self.rows[chosen], self.scores[chosen])


class Sparse(NamedTuple):
    """Scores of some rows, in no order; all others score 0. `slots` has their positions by row, and junk elsewhere."""

    rows: Array
    scores: Array
    slots: Array

    def position_of(self, row: int) -> int:
        """Return the position of a row in `rows`, or -1."""
        position = int(self.slots[row])
        return position if 0 <= position < len(self.rows) and self.rows[position] == row else -1

    def of(self, rows: Array) -> Array:
        """Return the scores of these rows."""
        return kernels.scans.gathered(*self, as_rows(rows))

    def best(self, k: int) -> Scored:
        """Return the `k` best, the best first. Ties go to the lower row."""
        chosen = kernels.scans.best(self.scores, self.rows, k)
        return Scored(self.rows[chosen], self.scores[chosen])


def as_rows(rows: Array | Sequence[int]) -> Array:
    """Return row numbers as kernels take them."""
    return np.ascontiguousarray(rows, np.int64)


def records(dtype: DTypeLike, **columns: Array) -> Array:
    """Return a structured array with these columns. Its other fields are 0."""
    table = np.zeros(len(next(iter(columns.values()))), dtype)
    for name, column in columns.items():
        table[name] = column
    return table


def locate(table: Array, wanted: Array) -> Array:
    """Return the position of each of `wanted` in the sorted `table`, or -1."""
    if not len(table):
        return np.full(wanted.shape, -1)
    at = np.minimum(table.searchsorted(wanted), len(table) - 1)
    return np.where(table[at] == wanted, at, -1)


def distinct(values: Array) -> Array:
    """Return the sorted values, each once. It is several times quicker than `np.unique` on integers."""
    ordered = np.sort(values)
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])] if len(ordered) else ordered


def numbered(values: Array) -> tuple[Array, Array]:
    """Return `distinct(values)`, and the position there of each value. They must fit 31 bits."""
    keys = _sorted_with_positions(values)
    ordered = keys >> 32
    new = np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
    positions = np.empty(len(keys), np.intp)
    positions[keys & _LOW_HALF] = new.cumsum() - 1
    return ordered[new], positions


def positions_of(wanted: Array, keys: Array) -> Array:
    """Return, in order, the positions of those `keys` that are among the `wanted`. Both hold integers."""
    sieve = np.zeros(1 << 16, bool)  # by the lowest bits; it spares most of the keys the search
    sieve[wanted.astype(np.uint16)] = True
    likely = np.flatnonzero(sieve.take(keys.astype(np.uint16)))
    return likely[np.isin(keys[likely], wanted)]


def greatest(groups: Array, values: Array, count: int) -> Array:
    """Return the greatest value in each of `count` groups, and at least 0. `groups` has that of each value."""
    best = np.zeros(count, values.dtype)
    np.maximum.at(best, groups, values)
    return best


def best_of(scores: Array) -> float:
    """Return the highest score, made safe to divide by."""
    return max(float(scores.max(initial=0)), 1e-9)


def shares(values: Array) -> Array:
    """Return each value as a share of the greatest."""
    return values / best_of(values)


def evenly(rows: Array, count: int) -> Array:
    """Return at most `count` rows, equally far apart. Passages are sorted by hash, so that is a random sample."""
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), count)).astype(np.intp)])


def top(scores: Array, k: int) -> Array:
    """Return the positions of the `k` highest scores, best first. Ties go to the lower position."""
    if 0 < k < len(scores):
        threshold = np.partition(scores, len(scores) - k)[len(scores) - k]
        above = np.flatnonzero(scores > threshold)
        chosen = np.concatenate([above, np.flatnonzero(scores == threshold)[: k - len(above)]])
    else:
        chosen = np.arange(min(k, len(scores)))
    return chosen[np.argsort(-scores[chosen], kind="stable")]


def _sorted_with_positions(values: Array) -> Array:
    """Sort the values, each with its position in the lower 32 bits.

    It is several times quicker than a stable argsort.
    """
    keys = values.astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys))
    keys.sort()
    return keys


def _runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Return, for every number in these ranges, which range it is in, and the number."""
    which = np.arange(len(starts)).repeat(lengths)
    return which, np.arange(len(which)) + (starts - lengths.cumsum() + lengths)[which]


def _offsets(lengths: Sequence[int] | Array) -> Array:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])
