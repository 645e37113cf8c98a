"""Chains: short sequences of candidates that answer the question together, found by beam search."""

import numpy as np

from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.networks import Network
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, top


class Chains:
    """A chain weighs exp(the sum of its steps' gains). A candidate scores the share of all weight that holds it.

    Every chain is one of `prefixes` and one more candidate. Each prefix follows the one that it extends.
    """

    def __init__(self, signals: Signals, network: Network, tuning: Tuning) -> None:
        count, own = len(signals.alone), network.start(signals.alone)
        self.prefixes: list[tuple[int, ...]] = []
        beam: dict[tuple[int, ...], float] = {(): 0}
        tables = []
        for _ in range(min(tuning.length, count)):
            held = np.array(list(beam), np.intp)
            table = network.gains(own, signals.after(held)) + np.array(list(beam.values()))[:, None]
            table[np.arange(len(held))[:, None], held] = -np.inf
            self.prefixes += beam
            tables.append(table)
            beam = _longer(list(beam), table, tuning.beam)

        table = np.concatenate(tables)
        self._weights = np.exp(table - table.max())  # [prefix, the candidate that ends the chain]
        self._weights /= self._weights.sum()
        self.holds = np.zeros(table.shape, bool)  # [prefix, candidate]
        for row, prefix in enumerate(self.prefixes):
            self.holds[row, prefix] = True
        self.scores: Array = np.minimum(self._weights.sum(axis=0) + self._weights.sum(axis=1) @ self.holds, 1)

    def best_with(self, candidate: int) -> tuple[int, ...]:
        """The members of the heaviest chain that holds `candidate`."""
        holds = self.holds[:, candidate]
        row = int(np.where(holds, self._weights.max(axis=1), self._weights[:, candidate]).argmax())
        return *self.prefixes[row], int(self._weights[row].argmax()) if holds[row] else candidate


def _longer(prefixes: list[tuple[int, ...]], table: Array, width: int) -> dict[tuple[int, ...], float]:
    """The best chains of `table` with their scores. Of those with the same members, only the first."""
    found: dict[frozenset[int], tuple[tuple[int, ...], float]] = {}
    for flat in top(table.ravel(), width * (len(prefixes[0]) + 1)).tolist():
        row, last = divmod(flat, table.shape[1])
        if last not in prefixes[row]:
            found.setdefault(frozenset(members := (*prefixes[row], last)), (members, float(table[row, last])))
    return dict(list(found.values())[:width])
