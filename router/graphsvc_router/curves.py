"""Accuracy against the share of questions for which a step is skipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphsvc_router.archive import Array
from graphsvc_router.features import Features

_BEYOND_ANY_GAIN = 101.0


class Outcome(NamedTuple):
    """How well a question fared, from 0 to 1, with the step `taken` and with it `skipped`."""

    features: Features
    taken: float
    skipped: float


@dataclass(frozen=True, slots=True)
class Point:
    """In percent. `random` skips as many questions by chance, and `oracle` the best ones to skip."""

    skipped: float
    router: float
    random: float
    oracle: float


class Curve:
    """Of skipping questions in the order of the gains `expected` for them, the least first."""

    def __init__(self, outcomes: Sequence[Outcome], expected: Array) -> None:
        gains = np.array([outcome.taken - outcome.skipped for outcome in outcomes], float)
        order = np.argsort(expected, kind="stable")
        self._expected = expected[order]
        self.always = 100 * float(np.mean([outcome.taken for outcome in outcomes]))
        self._router, self._oracle = (
            self.always - 100 * np.concatenate([[0], ordered.cumsum()]) / len(gains)
            for ordered in (gains[order], np.sort(gains))
        )
        self.never, self.best = float(self._router[-1]), float(self._oracle.max())

    @property
    def above_random(self) -> float:
        """In points, on average over all skip rates."""
        return float(self._router.mean()) - (self.always + self.never) / 2

    def at(self, share: float) -> Point:
        count = round(share * len(self._expected))
        share = count / len(self._expected)
        figures = (
            100 * share,
            self._router[count],
            self.always + share * (self.never - self.always),
            self._oracle[count],
        )
        return Point(*(round(float(figure), 2) for figure in figures))

    def below(self, threshold: float) -> Point:
        return self.at(float((self._expected < threshold).mean()))

    def threshold_for(self, give_up: float) -> float:
        """The one that skips most at a cost of at most `give_up` points. Equal expectations cannot be told apart."""
        bounds = np.concatenate([[-_BEYOND_ANY_GAIN], self._expected, [_BEYOND_ANY_GAIN]])
        count = np.flatnonzero((self._router >= self.always - give_up - 1e-9) & (np.diff(bounds) > 1e-6))[-1]
        return float(bounds[count : count + 2].mean() if 0 < count < len(self._expected) else bounds[-bool(count)])
