"""Fitting a decision to outcomes. The only part of the router that needs scikit-learn, with families.py."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold

from graphsvc_core.errors import InputError
from graphsvc_core.progress import Progress
from graphsvc_router.archive import Array
from graphsvc_router.curves import Curve, Outcome
from graphsvc_router.decision import Decision, Inputs, in_points
from graphsvc_router.families import FAMILIES, exported
from graphsvc_router.features import GROUPS, UNCERTAINTY, group_of

MIN_QUESTIONS = 30
_FOLDS = 5
_VOTERS = 2


@dataclass(frozen=True, slots=True)
class Trained:
    """`curve` is cross-validated. `groups` has what each adds to its `above_random`; `None` for one with no values."""

    decision: Decision
    curve: Curve
    groups: dict[str, float | None]


def train(outcomes: Sequence[Outcome], give_up: float, progress: Progress) -> Trained:
    """Learns the gain from the step, which ranks questions better than whether the cheap route is right."""
    require_enough(len(outcomes))
    rows = [outcome.features for outcome in outcomes]
    if not (inputs := Inputs.fitted(rows)).names:
        raise InputError("No feature tells these questions apart. Give other questions, or switch fewer groups off.")
    table = inputs.of(rows)
    wins = np.array([(1 + outcome.taken - outcome.skipped) / 2 for outcome in outcomes])
    present = [group for group in (*GROUPS, UNCERTAINTY) if group in map(group_of, inputs.names)]
    progress.begin("Training", "rounds", len(FAMILIES) + len(present))

    best: dict[str, tuple[float, Callable[[], Any], Array]] = {}
    for family, candidates in FAMILIES.items():
        votes = [_held_out(make, table, wins) for make in candidates]
        errors = [float(np.mean((vote - wins) ** 2)) for vote in votes]
        best[family] = min(zip(errors, candidates, votes, strict=True), key=lambda tried: tried[0])
        progress.advance(1, 1)
    voters = sorted(best, key=lambda family: best[family][0])[:_VOTERS]
    curve = Curve(outcomes, in_points(np.mean([best[family][2] for family in voters], axis=0)))

    groups: dict[str, float | None] = dict.fromkeys(GROUPS)
    for group in present:
        others = [{name: value for name, value in row.items() if group_of(name) != group} for row in rows]
        left = 0.0
        if len(present) > 1:
            reduced = Inputs.fitted(others).of(others)
            votes = [_held_out(best[family][1], reduced, wins) for family in voters]
            left = Curve(outcomes, np.mean(votes, axis=0)).above_random
        groups[group] = round(curve.above_random - left, 3)
        progress.advance(1, 1)
    models = [exported(family, fitted(best[family][1], table, wins)) for family in voters]
    return Trained(Decision(inputs, models, curve.threshold_for(give_up)), curve, groups)


def require_enough(count: int) -> None:
    if count < MIN_QUESTIONS:
        raise InputError(f"A router needs {MIN_QUESTIONS} training questions or more; there are {count}.")


def fitted(make: Callable[[], Any], table: Array, wins: Array) -> Any:
    """A classifier takes no share as a label, so each question is given as a win and as a loss, with weights."""
    labels = np.repeat([1, 0], len(wins))
    weights = np.concatenate([wins, 1 - wins]).clip(1e-6)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is intended
        return make().fit(np.concatenate([table, table]), labels, sample_weight=weights)


def _held_out(make: Callable[[], Any], table: Array, wins: Array) -> Array:
    votes = np.zeros(len(wins))
    for seen, unseen in KFold(_FOLDS, shuffle=True, random_state=0).split(table):
        votes[unseen] = fitted(make, table[seen], wins[seen]).predict_proba(table[unseen])[:, 1]
    return votes
