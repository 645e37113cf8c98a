"""The families of classifiers that training chooses among, and their export to arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from graphsvc_router.archive import Array
from graphsvc_router.models import Model

# Gains are noisy and mostly zero, so every candidate is held to smooth shapes.
_TREES: dict[str, Any] = {"max_features": "sqrt", "bootstrap": False, "random_state": 0, "n_estimators": 60}
FAMILIES: dict[str, list[Callable[[], Any]]] = {
    "logistic regression": [lambda c=c: LogisticRegression(C=c, max_iter=300) for c in (0.003, 0.03, 0.3)],  # type: ignore[misc]
    "neural network": [lambda: MLPClassifier((24,), alpha=0.1, learning_rate_init=0.005, max_iter=40, random_state=0)],
    "random forest": [lambda: RandomForestClassifier(max_depth=6, min_weight_fraction_leaf=0.01, **_TREES)],
    "extra trees": [lambda: ExtraTreesClassifier(max_depth=8, min_weight_fraction_leaf=0.005, **_TREES)],
    "gradient boosting": [
        lambda: GradientBoostingClassifier(
            n_estimators=80, max_depth=3, max_features="sqrt", min_weight_fraction_leaf=0.02, random_state=0
        )
    ],
}


def exported(family: str, fitted: Any) -> Model:
    if isinstance(fitted, LogisticRegression):
        return Model(family, "network", {"weights0": fitted.coef_.T, "bias0": fitted.intercept_})
    if isinstance(fitted, MLPClassifier):
        layers = {"weights": fitted.coefs_, "bias": fitted.intercepts_}
        return Model(family, "network", {f"{k}{at}": array for k in layers for at, array in enumerate(layers[k])})
    trees = [estimator.tree_ for estimator in np.ravel(np.array(fitted.estimators_, object))]
    if isinstance(fitted, GradientBoostingClassifier):
        prior = fitted.init_.class_prior_
        values = [fitted.learning_rate * tree.value[:, 0, 0] for tree in trees]
        return Model(family, "boosting", _joined(trees, values) | {"bias": np.log(prior[1] / prior[0])})
    return Model(family, "forest", _joined(trees, [tree.value[:, 0, 1] for tree in trees]))


def _joined(trees: list[Any], values: list[Array]) -> dict[str, Array]:
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.stack([tree.children_left, tree.children_right], axis=1)
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    return {
        "roots": roots.astype(np.int32),
        "depth": np.array(max(tree.max_depth for tree in trees)),
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate(values).astype(np.float32),
    }
