"""Fitting the classifiers of `edge.models.heads`, and turning them into arrays."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from edgefer.edge.core.arrays import Array
from edgefer.kernels import quantize_directions

warnings.filterwarnings("ignore", category=ConvergenceWarning)
warnings.filterwarnings("ignore", "The number of unique classes is greater than")


def make_classifier(kind: str, *, as_paper: bool, cost: float, seed: int) -> Pipeline:
    """Min-max scaling, then the classifier.

    The default scales to -1..1, so that a cosine can tell opposite changes apart, and weighs the
    classes equally.
    """
    weights = None if as_paper else "balanced"
    classifiers = {
        "linear": LinearSVC(
            C=cost, class_weight=weights, dual=False, tol=1e-3 if as_paper else 1e-2
        ),
        "knn": KNeighborsClassifier(1, metric="cosine"),
        "tree": DecisionTreeClassifier(class_weight=weights, random_state=seed),
        "mlp": MLPClassifier((48,), alpha=1.0, solver="lbfgs", max_iter=100, random_state=seed),
    }
    return make_pipeline(MinMaxScaler((0 if as_paper else -1, 1)), classifiers[kind])


def head_arrays(kind: str, fitted: Pipeline, features: Array, labels: Array) -> dict[str, Array]:
    """The arrays that `load_head` needs, uncalibrated. The last two are the training set."""
    scaler, classifier = fitted
    arrays = {"scale": scaler.scale_, "offset": scaler.min_, "sharpness": np.array(1.0)}
    if kind == "linear":
        arrays |= output_layer(classifier.coef_.T, classifier.intercept_)
    elif kind == "mlp":
        arrays |= output_layer(classifier.coefs_[1], classifier.intercepts_[1])
        arrays |= {"hidden_weights": classifier.coefs_[0], "hidden_bias": classifier.intercepts_[0]}
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
    if kind == "knn":
        vectors = quantize_directions(scaler.transform(features))
        arrays |= {"vectors": vectors, "vector_labels": labels.astype(np.uint16)}
    elif kind == "tree":
        arrays |= _tree_arrays(classifier.tree_)
    return arrays


def output_layer(weights: Array, bias: Array) -> dict[str, Array]:
    if len(bias) == 1:  # For two classes, scikit-learn has one column: the second class's.
        weights, bias = weights * (-0.5, 0.5), bias * (-0.5, 0.5)
    return {"weights": weights, "bias": bias}


def _tree_arrays(tree: Any) -> dict[str, Array]:
    shares = tree.value[:, 0] / tree.value[:, 0].sum(axis=1, keepdims=True)
    return {
        "children": np.stack([tree.children_left, tree.children_right], axis=1).astype(np.int32),
        "columns": tree.feature.astype(np.int32),
        "thresholds": tree.threshold,
        # Laplace smoothing makes a small leaf less confident than a large one.
        "leaves": np.log1p(shares * tree.n_node_samples[:, None]).astype(np.float32),
    }
