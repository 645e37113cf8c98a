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
    heaviest: Array  # by [candidate, step]: the heaviest chain that holds it, padded likewise
    scores: Array  # by candidate


def find_chains(signals: Signals, ranker: Ranker, tuning: Tuning) -> Chains:
    """Grow chains a step at a time. Each step scores every candidate after each chain of the beam."""
    count = len(signals.alone)
    length = min(tuning.length, count)
    units_alone = signals.alone @ ranker.alone + ranker.bias
    beam = np.zeros((1, 0), np.int64)  # it begins with the one empty chain
    beam_scores = np.zeros(1)
    prefixes = np.full((1 + tuning.beam * (length - 1), length - 1), -1)
    prefix_count = 0
    step_scores = []
    for step in range(length):
        prefixes[prefix_count : prefix_count + len(beam), :step] = beam
        prefix_count += len(beam)
        units_after = signals.after(beam) @ ranker.after
        scores, beam, beam_scores = kernels.beam.extend(
            beam, beam_scores, units_alone, units_after, ranker.output, tuning.beam
        )
        step_scores.append(scores)
    prefixes = prefixes[:prefix_count]
    shares, heaviest = kernels.beam.weigh(np.concatenate(step_scores).reshape(prefix_count, count), prefixes)
    return Chains(prefixes, heaviest, shares)
