"""Chains: short sequences of candidates that answer the question together, found by beam search."""

from dataclasses import dataclass

import numpy as np

from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.network import Ranker
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, top


@dataclass(frozen=True, slots=True)
class Chains:
    """A chain weighs exp(the sum of its steps' gains). A candidate scores the share of all weight that holds it.

    Every chain is one of `prefixes` and one more candidate. Each prefix follows the one that it extends.
    """

    prefixes: list[tuple[int, ...]]
    holds: Array  # by [prefix, candidate]
    _weights: Array  # by [prefix, the candidate that ends the chain]
    scores: Array

    def best_with(self, candidate: int) -> tuple[int, ...]:
        """The members of the heaviest chain that holds `candidate`."""
        holds = self.holds[:, candidate]
        row = int(np.where(holds, self._weights.max(axis=1), self._weights[:, candidate]).argmax())
        return *self.prefixes[row], int(self._weights[row].argmax()) if holds[row] else candidate


def find_chains(signals: Signals, ranker: Ranker, tuning: Tuning) -> Chains:
    count, own = len(signals.alone), ranker.start(signals.alone)
    beam: dict[tuple[int, ...], float] = {(): 0}
    prefixes, tables = list[tuple[int, ...]](), []
    for _ in range(min(tuning.length, count)):
        held = np.array(list(beam), np.intp)
        table = ranker.gains(own, signals.after(held)) + np.array(list(beam.values()))[:, None]
        table[np.arange(len(held))[:, None], held] = -np.inf
        prefixes += beam
        tables.append(table)
        beam = _longer(list(beam), table, tuning.beam)

    table = np.concatenate(tables)
    weights, holds = np.exp(table - table.max()), np.zeros(table.shape, bool)
    weights /= weights.sum()
    for row, prefix in enumerate(prefixes):
        holds[row, prefix] = True
    return Chains(prefixes, holds, weights, np.minimum(weights.sum(axis=0) + weights.sum(axis=1) @ holds, 1))


def _longer(prefixes: list[tuple[int, ...]], table: Array, width: int) -> dict[tuple[int, ...], float]:
    """The best chains of `table` with their scores. Of those with the same members, only the first."""
    found: dict[frozenset[int], tuple[tuple[int, ...], float]] = {}
    for flat in top(table.ravel(), width * (len(prefixes[0]) + 1)).tolist():
        row, last = divmod(flat, table.shape[1])
        if last not in prefixes[row]:
            found.setdefault(frozenset(members := (*prefixes[row], last)), (members, float(table[row, last])))
    return dict(list(found.values())[:width])
