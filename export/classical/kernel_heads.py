"""Fitting the heads that keep training vectors: the RBF SVM and the sparse dictionary."""

import itertools
from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.kernels import quantize_directions

PCA_ROWS = 5000


def fit_rbf(
    features: Array, labels: Array, cost: float
) -> tuple[dict[str, Array], Callable[[Array], Array]]:
    """The arrays of an `rbf` head, and scikit-learn's own prediction.

    It learns from the vectors as they are stored, in int8. BLAS computes the kernel far faster
    than libsvm would.
    """
    scale = np.float32(127 / (np.abs(features).max() + 1e-9))
    vectors = np.rint(features * scale)
    gamma = 1 / (vectors.shape[1] * vectors.var() + 1e-9)
    svm = SVC(C=cost, kernel="precomputed", break_ties=True)
    svm.fit(rbf_kernel(vectors, gamma=gamma), labels)
    count = len(svm.classes_)
    owners = labels[svm.support_]
    pairs = list(itertools.combinations(range(count), 2))
    # A support vector has a coefficient against each other class, in their order.
    weights = [
        svm.dual_coef_[other - 1] * (owners == one) + svm.dual_coef_[one] * (owners == other)
        for one, other in pairs
    ]
    sign = -1 if count == 2 else 1  # For two classes, scikit-learn reverses the sign.
    arrays = {
        "scale": np.array(scale),
        "offset": np.zeros((), np.float32),
        "vectors": vectors[svm.support_].astype(np.int8),
        "gamma": np.array(gamma),
        "pairs": np.array([np.eye(count)[one] - np.eye(count)[other] for one, other in pairs]),
        "weights": sign * np.array(weights, np.float32).T,
        "bias": sign * svm.intercept_,
    }
    return arrays, lambda rows: svm.predict(rbf_kernel(rows * scale, vectors, gamma=gamma))


def fit_sparse(features: Array, labels: Array, components: int | None) -> dict[str, Array]:
    """The arrays of a `sparse` head: standardized vectors, or their first principal components."""
    scale = 1 / (features.std(axis=None if components else 0) + 1e-6)
    arrays = {"scale": np.array(scale), "offset": -features.mean(axis=0) * scale}
    vectors = features * scale + arrays["offset"]
    if components:
        sample = evenly(vectors, PCA_ROWS)
        pca = PCA(min(components, *sample.shape), random_state=0).fit(sample)
        arrays["projection"] = pca.components_.T.astype(np.float32)
        vectors = vectors @ arrays["projection"]
    return arrays | {
        "vectors": quantize_directions(vectors),
        "vector_labels": labels.astype(np.uint16),
    }
