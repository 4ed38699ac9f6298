"""Small steps on arrays that many models share."""

import numpy as np

from edgefer.edge.core.arrays import Array


def softmax(logits: Array) -> Array:
    total = np.logaddexp.reduce(logits, axis=-1, dtype=np.float64, keepdims=True)
    return np.asarray(np.exp(logits - total))


def unit(values: Array, axis: int | None = None) -> Array:
    """Scaled to length 1; zeros stay zeros."""
    return np.asarray(values / (np.linalg.norm(values, axis=axis, keepdims=True) + 1e-6))


def evenly(items: Array, count: int) -> Array:
    """Up to `count` of them, evenly spaced."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return np.asarray(items[places.round().astype(int)])
