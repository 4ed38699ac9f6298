"""Classifiers over a vector of features, as arrays in an artifact."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from edgefer.edge.arrays import Array
from edgefer.kernels import CosineIndex

Head: TypeAlias = Callable[[Array], Array]
"""From features to a calibrated logit for each label."""


def load_head(kind: str, arrays: Mapping[str, Array]) -> Head:
    decide = {"linear": _linear, "knn": _nearest, "tree": _tree, "mlp": _perceptron}[kind](arrays)
    scale, offset, sharpness = arrays["scale"], arrays["offset"], float(arrays["sharpness"])
    return lambda features: sharpness * decide(np.asarray(features * scale + offset, np.float32))


def _linear(arrays: Mapping[str, Array]) -> Head:
    weights, bias = arrays["weights"], arrays["bias"]
    return lambda features: features @ weights + bias


def _nearest(arrays: Mapping[str, Array]) -> Head:
    return CosineIndex(arrays["vectors"], arrays["vector_labels"]).best_by_label


def _tree(arrays: Mapping[str, Array]) -> Head:
    children, columns = arrays["children"].tolist(), arrays["columns"].tolist()
    thresholds, leaves = arrays["thresholds"].tolist(), arrays["leaves"]
    if any(0 <= child <= node for node, pair in enumerate(children) for child in pair):
        raise ValueError("its tree has a loop")

    def decide(features: Array) -> Array:
        node = 0
        while min(children[node]) >= 0:
            node = children[node][float(features[columns[node]]) > thresholds[node]]
        return np.asarray(leaves[node])

    return decide


def _perceptron(arrays: Mapping[str, Array]) -> Head:
    weights, bias, output = arrays["hidden_weights"], arrays["hidden_bias"], _linear(arrays)
    return lambda features: output(np.maximum(features @ weights + bias, 0))
