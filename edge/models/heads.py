"""Classifiers over a vector of features, as arrays in an artifact."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import unit
from edgefer.kernels import CosineIndex, VectorTable

Head: TypeAlias = Callable[[Array], Array]
"""From features to a calibrated logit for each label."""

SPARSITY = 30


def load_head(kind: str, arrays: Mapping[str, Array]) -> Head:
    decide = _KINDS[kind](arrays)
    scale, offset = arrays["scale"], arrays["offset"]
    inverse_temperature = float(arrays["sharpness"])

    def head(features: Array) -> Array:
        logits = decide(np.asarray(features * scale + offset, np.float32))
        return np.asarray(inverse_temperature * logits)

    return head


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
    weights, bias = arrays["hidden_weights"], arrays["hidden_bias"]
    output = _linear(arrays)
    return lambda features: output(np.maximum(features @ weights + bias, 0))


def _rbf(arrays: Mapping[str, Array]) -> Head:
    """An SVM with a Gaussian kernel for each pair of labels. They vote, and margins break ties."""
    table = VectorTable(arrays["vectors"])
    gamma = float(arrays["gamma"])
    pairs = arrays["pairs"]
    margins_of = _linear(arrays)

    def decide(features: Array) -> Array:
        squares = table.squares - 2 * table.products(features) + features @ features
        margins = margins_of(np.exp(-gamma * squares))
        sums = margins @ pairs
        votes = np.sign(margins) @ pairs / 2
        return np.asarray(votes + sums / (3 * (np.abs(sums) + 1)))

    return decide


def _sparse(arrays: Mapping[str, Array]) -> Head:
    """Wright et al. 2009: the label whose share of a sparse code leaves the least residual."""
    table = VectorTable(arrays["vectors"])
    labels = arrays["vector_labels"]
    if labels.shape != table.squares.shape:
        raise ValueError("each vector needs a label")
    projection = arrays.get("projection")
    owners = np.arange(np.uint16(labels.max()) + 1)[:, None]

    def decide(features: Array) -> Array:
        query = unit(features if projection is None else features @ projection)
        chosen = matching_pursuit(table, query)
        atoms = table.vectors[chosen].astype(float)
        code = np.linalg.lstsq(atoms.T, query, rcond=None)[0]
        return np.asarray(
            -np.linalg.norm(query - (owners == labels[chosen]) * code @ atoms, axis=1)
        )

    return decide


def matching_pursuit(table: VectorTable, query: Array) -> list[int]:
    """The vectors that orthogonal matching pursuit takes, up to `SPARSITY`, for a unit query."""
    chosen: list[int] = []
    residual = query.astype(np.float32)
    basis = np.zeros((SPARSITY, len(query)), np.float32)
    for direction in basis:
        fits = np.abs(table.products(residual)) * table.inverse_lengths
        best = int(fits.argmax())
        if fits[best] < 1e-4:
            break
        chosen.append(best)
        atom = table.vectors[best].astype(np.float32)
        atom -= basis @ atom @ basis
        direction[:] = atom / np.linalg.norm(atom)
        residual -= residual @ direction * direction
    return chosen


_KINDS = {
    "linear": _linear,
    "knn": _nearest,
    "tree": _tree,
    "mlp": _perceptron,
    "rbf": _rbf,
    "sparse": _sparse,
}
