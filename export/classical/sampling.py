"""Class-balanced sampling."""

import numpy as np

from edgefer.edge.core.arrays import Array


def balanced_chances(distributions: Array, power: float) -> Array:
    """Each sample's chance of being drawn; power 0 is uniform and 1 evens the classes out."""
    weights = distributions.astype(np.float64) ** 2 @ distributions.mean(axis=0) ** -power
    weights /= (distributions**2).sum(axis=1)
    return np.asarray(weights / weights.sum())


def even_chances(labels: Array) -> Array:
    """Chances under which every class is drawn equally often."""
    return balanced_chances(np.eye(labels.max() + 1)[labels], 1)
