"""Small array functions that many models share."""

import math

import numpy as np

from edgefer.edge.core.arrays import Array


def softmax(logits: Array) -> Array:
    """Probabilities along the last axis, in float64."""
    log_total = np.logaddexp.reduce(logits, axis=-1, dtype=np.float64, keepdims=True)
    return np.asarray(np.exp(logits - log_total))


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def ramp(value: float, zero_at: float, one_at: float) -> float:
    """0 at `zero_at` and beyond, 1 at `one_at` and beyond, and a straight line between."""
    return min(max((value - zero_at) / (one_at - zero_at), 0.0), 1.0)


def unit(values: Array, axis: int | None = None) -> Array:
    """`values` scaled to an L2 norm of 1 along `axis`. A vector of zeros stays zero."""
    return np.asarray(values / (np.linalg.norm(values, axis=axis, keepdims=True) + 1e-6))


def evenly(items: Array, count: int) -> Array:
    """Up to `count` evenly spaced items, starting with the first."""
    indices = np.linspace(0, len(items) - 1, min(count, len(items)))
    return np.asarray(items[indices.round().astype(int)])
