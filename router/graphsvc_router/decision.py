"""One trained decision: whether a costly step is worth taking for a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphsvc_router.archive import Array, prefixed, under
from graphsvc_router.features import Features
from graphsvc_router.models import Model

_MOST_DEVIATIONS = 4  # a question far from all that were seen must not throw a linear model off


@dataclass(frozen=True, slots=True)
class Inputs:
    """Features as standard scores. A missing one stands at the mean, and sets a flag if training saw it missing."""

    names: Sequence[str]
    mean: Array
    scale: Array
    flagged: Array

    @classmethod
    def fitted(cls, rows: Sequence[Features]) -> "Inputs":
        """Of the features that vary."""
        names = [name for name in sorted(set().union(*rows)) if len({row.get(name) for row in rows}) > 1]
        table = _raw(rows, names)
        spread = np.nanstd(table, axis=0)
        return cls(names, np.nanmean(table, axis=0), np.where(spread > 0, spread, 1), np.isnan(table).sum(axis=0) > 0)

    def of(self, rows: Sequence[Features]) -> Array:
        table = (_raw(rows, self.names) - self.mean) / self.scale
        missing = np.isnan(table)
        scores = np.where(missing, 0, table).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return np.concatenate([scores, missing[:, self.flagged]], axis=1)


@dataclass(frozen=True, slots=True)
class Decision:
    """The step is skipped where the gain expected of it is below `threshold`. Both are in points of accuracy."""

    inputs: Inputs
    models: Sequence[Model]
    threshold: float

    def gain(self, features: Features) -> float:
        """A soft vote. The models give the chance that the step does better, with a tie as half."""
        [inputs] = self.inputs.of([features])
        return float(in_points(sum(model.probability(inputs) for model in self.models) / len(self.models)))

    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        inputs = self.inputs
        arrays = {"mean": inputs.mean, "scale": inputs.scale, "flagged": inputs.flagged}
        for at, model in enumerate(self.models):
            arrays |= prefixed(str(at), model.arrays)
        models = [[model.family, model.kind] for model in self.models]
        return {"features": inputs.names, "models": models, "threshold": self.threshold}, arrays

    @classmethod
    def from_parts(cls, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> "Decision":
        inputs = Inputs(header["features"], arrays["mean"], arrays["scale"], arrays["flagged"])
        models = [Model(family, kind, under(str(at), arrays)) for at, (family, kind) in enumerate(header["models"])]
        return cls(inputs, models, float(header["threshold"]))


def in_points(probability: Any) -> Any:
    return 100 * (2 * probability - 1)


def _raw(rows: Sequence[Features], names: Sequence[str]) -> Array:
    return np.array([[row.get(name) for name in names] for row in rows], float)
