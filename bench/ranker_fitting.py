"""Fitting the ranker, so that the evidence of a question gets most of the weight of its chains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from graphsvc.kernels.signal_names import AFTER, ALONE
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import Ranker
from graphsvc.search.ranker.signals import Signals
from graphsvc.snapshot.arrays import Array, top
from graphsvc_router.archive import unpacked

UNITS = 24
ROUNDS = (120, 500)  # steps. Before each round the beam is searched again, with the network as it then is
ADAPTING_ROUNDS = (300,)
BATCH = 96
RATE = 0.02
DECAY = 1e-3  # of the hidden units, towards 0
LINEAR_DECAY = 2e-4  # of the linear unit, towards `START`
ADAPTING_DECAYS = (1e-2, 5e-3)  # the same two, for the new signals of a ranker that is adapted
KEPT = 32  # the candidates of a question that are trained on
PIECES = 4  # of its evidence
HOPELESS = 2e-3  # a share below this hardly counts, so that evidence which nothing leads to does not pull
# In the training sets a name is nearly always spelt as its passage's title is. Elsewhere it may be an alias. So these
# signals are hidden from a share of the questions, which must then rely on the graph's links.
SPELLINGS = ("subject named", "whole subject named", "rare subject named")
HIDDEN = 0.35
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
    "in the scope": 2,
    "bm25 of the subject": 3,
    "cosine of the subject": 3,
    "bm25 of names in the scope": -4,
    "subject in an open part": 4,
}
# The judge's part in that rule, on the route `deep`.
JUDGE_START = {"judge": 4, "judge near the best": 1.5}
TUNING = Tuning()


class Case(NamedTuple):
    """A question. `gold` is by [piece of evidence, candidate]. By `anchor`, the order of `START` is gold too."""

    signals: Signals
    gold: Array
    weight: float
    anchor: float = 0


class Example(NamedTuple):
    """A case as arrays of a fixed size, for one beam. A batch has a first axis more, and tensors."""

    alone: Any  # the signals by [candidate, signal]
    after: Any  # by [prefix, candidate, signal]
    steps: Any  # by prefix after the empty one: the prefix that it extends, and the candidate that it adds
    holds: Any  # by [prefix, candidate]: 1 for a member, and 2 for padding, which is in no chain
    gold: Any  # by [piece of evidence, candidate]
    anchor: Any  # by candidate: its share of the score under `START`, times the case's `anchor`


def fit_ranker(cases: Sequence[Case], base: Ranker | None = None, *, is_deep: bool = False) -> Ranker:
    """Fit a network that begins as the rule START, or adapt a `base`."""
    rule = first_network(START)
    start = base or rule
    if is_deep:
        rule = with_judge(rule)
        start = with_judge(start)
    weights = torch.tensor([case.weight for case in cases])
    anchors = [_anchor(case, rule) for case in cases]
    ranker = start
    for steps in ADAPTING_ROUNDS if base else ROUNDS:
        examples = [example_of(case, anchor, ranker)[0] for case, anchor in zip(cases, anchors, strict=True)]
        stacked = Example(*(torch.from_numpy(np.stack(column)) for column in zip(*examples, strict=True)))
        ranker = _fitted(ranker, start, stacked, weights, steps, is_adapting=base is not None)
    return ranker


def widened(data: bytes) -> Ranker:
    """Return the ranker of a file with today's signals. One that it lacks counts as START says."""
    with unpacked(data, "The ranker") as (header, arrays):
        layers = []
        tables = arrays["alone"], arrays["after"]
        for names, known, old in zip((ALONE, AFTER), header["signals"], tables, strict=True):
            layer = np.zeros((len(names), 1 + UNITS), np.float32)
            layer[:, 0] = [START.get(name, 0) for name in names]
            layer[[names.index(name) for name in known]] = old
            layers.append(layer)
        return Ranker(*layers, arrays["bias"], arrays["output"])


def with_judge(base: Ranker) -> Ranker:
    alone = base.alone.copy()
    for name, weight in JUDGE_START.items():
        alone[ALONE.index(name), 0] = weight
    return base._replace(alone=alone)


def example_of(case: Case, anchor: Array, network: Ranker) -> tuple[Example, Array]:
    """Search the beam with `network`. Return the example, and the positions of the candidates that it has kept."""
    chains = find_chains(case.signals, network, TUNING)
    prefixes = [tuple(member for member in prefix if member >= 0) for prefix in chains.prefixes.tolist()]
    holds = (chains.prefixes[:, :, None] == np.arange(len(chains.scores))).any(axis=1)
    kept = top(chains.scores + case.gold.any(axis=0) + 2 * holds.any(axis=0), KEPT)
    by_length = [[prefix for prefix in prefixes if len(prefix) == length] for length in range(TUNING.length)]
    after = np.concatenate([case.signals.after(np.array(level, np.intp))[:, kept] for level in by_length])
    steps = [(prefixes.index(prefix[:-1]), kept.tolist().index(prefix[-1])) for prefix in prefixes[1:]]
    gold = np.zeros((PIECES, len(kept)), np.float32)
    gold[: len(case.gold)] = case.gold[:PIECES, kept]
    padding = (0, KEPT - len(kept))  # a small collection has fewer candidates
    example = Example(
        alone=np.pad(case.signals.alone[kept], (padding, (0, 0))),
        after=np.pad(after, ((0, 0), padding, (0, 0))),
        steps=np.array(steps),
        holds=np.pad(np.float32(holds[:, kept]), ((0, 0), padding), constant_values=2),
        gold=np.pad(gold, ((0, 0), padding)),
        anchor=np.pad(np.float32(anchor[kept]), padding),
    )
    return example, kept


def chain_scores(network: Ranker, batch: Example) -> torch.Tensor:
    """Return `Chains.scores` with a gradient, by [example, candidate]. test_ranker.py checks that the two agree."""
    units = (batch.alone @ network.alone + network.bias)[:, None] + batch.after @ network.after
    gains = units[..., 0] + units.relu() @ torch.cat([torch.zeros(1), network.output])
    examples = torch.arange(len(gains))[:, None]
    prefix_scores = torch.zeros(len(gains), 1)
    for level in batch.steps.split(TUNING.beam, dim=1):
        parent, last = level.unbind(dim=2)
        level_scores = prefix_scores[examples, parent] + gains[examples, parent, last]
        prefix_scores = torch.cat([prefix_scores, level_scores], dim=1)
    weights = (gains + prefix_scores[..., None] - 1e4 * batch.holds).flatten(1).softmax(dim=1).view(gains.shape)
    as_last = weights.sum(dim=1)
    as_member = (weights.sum(dim=2, keepdim=True) * (batch.holds == 1)).sum(dim=1)
    return as_last + as_member


def first_network(rule: dict[str, float]) -> Ranker:
    random = np.random.default_rng(0)
    layers = []
    for names in (ALONE, AFTER):
        layer = np.float32(random.normal(0, 0.15, (len(names), 1 + UNITS)))
        layer[:, 0] = [rule.get(name, 0) for name in names]
        layers.append(layer)
    return Ranker(*layers, np.zeros(1 + UNITS, np.float32), np.zeros(UNITS, np.float32))


def _anchor(case: Case, start: Ranker) -> Array:
    if not case.anchor:
        return np.zeros(len(case.signals.alone))
    scores = find_chains(case.signals, start, TUNING).scores
    return case.anchor * (scores / scores.sum())


def _fitted(
    network: Ranker, start: Ranker, examples: Example, weights: torch.Tensor, steps: int, *, is_adapting: bool
) -> Ranker:
    """One that `is_adapting` fits only the signals that are new to `start`, and without them ranks as before."""
    torch.manual_seed(0)
    trained = Ranker(*(torch.tensor(array, requires_grad=True) for array in network))
    if is_adapting:
        for table, before in zip(trained[:2], start[:2], strict=True):
            are_new = torch.tensor(~before[:, 1:].any(axis=1, keepdims=True))
            table.register_hook(are_new.mul)
    linear_start = torch.tensor(np.concatenate([start.alone, start.after])[:, 0])
    are_spellings = torch.tensor([name in SPELLINGS for name in AFTER])
    decay, linear_decay = ADAPTING_DECAYS if is_adapting else (DECAY, LINEAR_DECAY)
    optimiser = torch.optim.Adam(trained[:2] if is_adapting else trained, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
        chosen = torch.multinomial(weights, BATCH, replacement=True)
        batch = Example(*(table[chosen] for table in examples))
        are_hidden = are_spellings & (torch.rand(BATCH, 1, 1, 1) < HIDDEN)
        batch.after.mul_(1 - are_hidden.float())
        layer = torch.cat([trained.alone, trained.after])
        penalty = decay * (layer[:, 1:].square().sum() + trained.output.square().sum())
        penalty += linear_decay * (layer[:, 0] - linear_start).square().sum()
        optimiser.zero_grad()
        (_loss(trained, batch) + penalty).backward()
        optimiser.step()
    return Ranker(*(tensor.detach().numpy() for tensor in trained))


def _loss(network: Ranker, batch: Example) -> torch.Tensor:
    """Return the cross-entropy of the evidence, and of the anchor."""
    scores = chain_scores(network, batch)
    shares = scores / scores.sum(dim=1, keepdim=True)
    is_present = batch.gold.amax(dim=2)
    evidence_shares = (batch.gold @ shares[..., None])[..., 0]
    of_evidence = ((evidence_shares + HOPELESS).log() * is_present).sum(dim=1) / is_present.sum(dim=1).clamp(min=1)
    of_anchor = (batch.anchor * (shares + 1e-6).log()).sum(dim=1)
    return -((of_evidence + of_anchor) / (1 + batch.anchor.sum(dim=1))).mean()
