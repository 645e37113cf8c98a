"""Chains: short sequences of candidates that answer the question together, found by beam search."""

from dataclasses import dataclass

import numpy as np

from graphsvc import kernels
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.network import Ranker
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array


@dataclass(frozen=True, slots=True)
class Chains:
    """A chain weighs exp(the sum of its steps' gains). A candidate scores the share of all weight that holds it.

    Every chain is one of `prefixes` and one more candidate. Each prefix follows the one that it extends.
    """

    prefixes: Array  # by [prefix, step]; -1 pads a short one
    heaviest: Array  # by [candidate, step]: the chain that holds it, padded likewise
    scores: Array


def find_chains(signals: Signals, ranker: Ranker, tuning: Tuning) -> Chains:
    count, own = len(signals.alone), ranker.start(signals.alone)
    length, beam, before = min(tuning.length, count), np.zeros((1, 0), np.int64), np.zeros(1)
    prefixes, tables, size = np.full((1 + tuning.beam * (length - 1), length - 1), -1), [], 0
    for step in range(length):
        prefixes[size : (size := size + len(beam)), :step] = beam
        units = signals.after(beam) @ ranker.after
        table, beam, before = kernels.beam.extend(units, own, ranker.output, beam, before, tuning.beam)
        tables.append(table)
    scores, heaviest = kernels.beam.weigh(np.concatenate(tables).reshape(size, count), prefixes[:size])
    return Chains(prefixes[:size], heaviest, scores)
