"""Trained binary classifiers as plain arrays, so that using one needs neither scikit-learn nor pickle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from graphsvc_router.archive import Array

Kind: TypeAlias = Literal["network", "forest", "boosting"]


@dataclass(frozen=True, slots=True)
class Model:
    """A network has `weights0`, `bias0`, `weights1` and so on, with ReLU between; logistic regression has one layer.

    Trees share their arrays, and begin at `roots`. A leaf is its own child. A forest's leaves hold probabilities, to
    average; boosted ones hold log-odds, to add to `bias`.
    """

    family: str
    kind: Kind
    arrays: Mapping[str, Array]

    def probability(self, inputs: Array) -> float:
        arrays = self.arrays
        if self.kind == "network":
            for layer in range(len(arrays) // 2):
                inputs = (np.maximum(inputs, 0) if layer else inputs) @ arrays[f"weights{layer}"]
                inputs = inputs + arrays[f"bias{layer}"]
            return float(sigmoid(inputs[0]))
        nodes = arrays["roots"]
        inputs = inputs.astype(np.float32)  # as scikit-learn compares them
        for _ in range(int(arrays["depth"])):
            above = inputs.take(arrays["feature"].take(nodes)) > arrays["threshold"].take(nodes)
            nodes = arrays["children"].take(2 * nodes + above)
        leaves = arrays["value"][nodes]
        return float(leaves.mean() if self.kind == "forest" else sigmoid(leaves.sum() + arrays["bias"]))


def sigmoid(logit: Array) -> Array:
    return np.asarray((1 + np.tanh(logit / 2)) / 2)


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())
