"""Fitting the ranker, so that the evidence of a question gets most of the weight of its chains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import Ranker
from graphsvc.search.ranker.signal_names import AFTER, ALONE, BRIDGES
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, top

UNITS = 24
ROUNDS = (120, 500)  # steps. Before each round the beam is searched again, with the network as it then is
BATCH, RATE = 96, 0.02
DECAY, LINEAR_DECAY = 1e-3, 2e-4  # towards 0, and towards `START`
KEPT, PIECES = 32, 4  # the candidates of a question that are trained on, and its pieces of evidence
HOPELESS = 2e-3  # a share below this hardly counts, so that evidence which nothing leads to does not pull
# In the training sets a name is nearly always spelt as its passage's title is. Elsewhere it may be an alias. So these
# signals are hidden from a share of the questions, which must then rely on the graph's links.
SPELLINGS, HIDDEN = ("subject named", "whole subject named", "rare subject named"), 0.35
# The linear unit begins as a plain rule: flat search, with phrases, exact values and the text around a passage;
# and the passages at which two hubs meet. It was set by hand, with the dev splits in view.
START = {
    "bm25": 2.5,
    "bm25 of uncommon words": 2,
    "bm25 with its neighbours": 2,
    "matches around it": 1,
    "cosine": 4,
    "best sentence": 1,
    "pairs": 3,
    "rare pairs": 1,
    "early terms": 1,
    "values": 4,
    "fields": 3,
    "length": 0.5,
    "fresh bm25": 2,
    "bridge": 3,
    "link from an unused entity": 1,
    "second or later": -9,
    "such a meeting from a hub": 12,
    "bridge at a meeting": 5,
}
TUNING = Tuning()
ROWS = 1 + TUNING.beam * (TUNING.length - 1)


class Case(NamedTuple):
    """A question. `gold` is by [piece of evidence, candidate]. By `anchor`, the order of `START` is gold too."""

    signals: Signals
    gold: Array
    weight: float
    anchor: float = 0


def fit_ranker(cases: Sequence[Case]) -> Ranker:
    ranker = start = _first_network()
    spellings = torch.tensor([name in SPELLINGS for name in AFTER + BRIDGES])
    weights = torch.tensor([case.weight for case in cases])
    plain = [case.anchor * _shares(case, start) if case.anchor else np.zeros(len(case.signals.alone)) for case in cases]
    for steps in ROUNDS:
        rows = (_tables(case, own, ranker) for case, own in zip(cases, plain, strict=True))
        tables = [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]
        ranker = _fitted(ranker, start, tables, weights, spellings, steps)
    return ranker


def _first_network() -> Ranker:
    random, layers = np.random.default_rng(0), []
    for names in (ALONE, AFTER + BRIDGES):
        layers.append(np.float32(random.normal(0, 0.15, (len(names), 1 + UNITS))))
        layers[-1][:, 0] = [START.get(name, 0) for name in names]
    return Ranker(*layers, np.zeros(1 + UNITS, np.float32), np.zeros(UNITS, np.float32))


def _shares(case: Case, ranker: Ranker) -> Array:
    scores = find_chains(case.signals, ranker, TUNING).scores
    return scores / scores.sum()


def _tables(case: Case, plain: Array, network: Ranker) -> tuple[Array, ...]:
    """The signals alone and after each prefix, the last step of each prefix, its members, the gold and `plain`."""
    chains = find_chains(case.signals, network, TUNING)
    prefixes = [tuple(member for member in own if member >= 0) for own in chains.prefixes.tolist()]
    held = (chains.prefixes[:, :, None] == np.arange(len(chains.scores))).any(axis=1)
    kept = top(chains.scores + case.gold.any(axis=0) + 2 * held.any(axis=0), KEPT)
    levels = [[prefix for prefix in prefixes if len(prefix) == length] for length in range(TUNING.length)]
    after = np.concatenate([case.signals.after(np.array(level, np.intp))[:, kept] for level in levels])
    steps = [(prefixes.index(own[:-1]), kept.tolist().index(own[-1])) for own in prefixes[1:]]
    gold, holds = np.zeros((PIECES, len(kept)), np.float32), np.float32(held[:, kept])
    gold[: len(case.gold)] = case.gold[:PIECES, kept]
    # A small collection has fewer candidates. The rest are padding, which 2 in `holds` keeps out of every chain.
    short = KEPT - len(kept)
    alone, after = np.pad(case.signals.alone[kept], ((0, short), (0, 0))), np.pad(after, ((0, 0), (0, short), (0, 0)))
    holds, gold = np.pad(holds, ((0, 0), (0, short)), constant_values=2), np.pad(gold, ((0, 0), (0, short)))
    return alone, after, np.array(steps), holds, gold, np.pad(np.float32(plain[kept]), (0, short))


def _fitted(
    network: Ranker,
    start: Ranker,
    tables: list[torch.Tensor],
    weights: torch.Tensor,
    spellings: torch.Tensor,
    steps: int,
) -> Ranker:
    torch.manual_seed(0)
    own = Ranker(*(torch.tensor(array, requires_grad=True) for array in network))
    linear = torch.tensor(np.concatenate([start.alone, start.after])[:, 0])
    optimiser = torch.optim.Adam(own, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
        batch, layer = torch.multinomial(weights, BATCH, replacement=True), torch.cat([own.alone, own.after])
        penalty = DECAY * (layer[:, 1:].square().sum() + own.output.square().sum())
        penalty += LINEAR_DECAY * (layer[:, 0] - linear).square().sum()
        optimiser.zero_grad()
        alone, after, *rest = (table[batch] for table in tables)
        after *= 1 - (spellings & (torch.rand(BATCH, 1, 1, 1) < HIDDEN)).float()
        (_loss(own, alone, after, *rest) + penalty).backward()
        optimiser.step()
    return Ranker(*(tensor.detach().numpy() for tensor in own))


def _loss(network: Ranker, *tables: torch.Tensor) -> torch.Tensor:
    """`Chains.scores` again, with a gradient, and then the cross-entropy of the evidence."""
    alone, after, steps, holds, gold, plain = tables
    units = (alone @ network.alone + network.bias)[:, None] + after @ network.after
    gains = units[..., 0] + units.relu() @ torch.cat([torch.zeros(1), network.output])
    batch, before = torch.arange(BATCH)[:, None], torch.zeros(BATCH, 1)
    for level in steps.split(TUNING.beam, dim=1):
        parent, last = level.unbind(dim=2)
        before = torch.cat([before, before[batch, parent] + gains[batch, parent, last]], dim=1)
    weights = (gains + before[..., None] - 1e4 * holds).flatten(1).softmax(dim=1).view(BATCH, ROWS, KEPT)
    scores = weights.sum(dim=1) + (weights.sum(dim=2, keepdim=True) * (holds == 1)).sum(dim=1)
    scores, present = scores / scores.sum(dim=1, keepdim=True), gold.amax(dim=2)
    found = (((gold @ scores[..., None])[..., 0] + HOPELESS).log() * present).sum(dim=1) / present.sum(dim=1).clamp(
        min=1
    )
    return -((found + (plain * (scores + 1e-6).log()).sum(dim=1)) / (1 + plain.sum(dim=1))).mean()
