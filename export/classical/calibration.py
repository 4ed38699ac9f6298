"""Temperature scaling: making a classifier's scores as confident as it is accurate."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from edgefer.edge.core.arrays import Array


class Calibration(NamedTuple):
    loss: float
    inverse_temperature: float
    """The factor for the logits. Artifacts store it as `sharpness`."""


def calibrate(logits: Array, truths: Array) -> Calibration:
    """Find the factor for held-out logits that gives the lowest cross-entropy."""
    # As in Platt scaling, the targets are smoothed: a few clips that are all right prove little.
    smoothing = 1 / (len(truths) + 2)
    targets = np.eye(logits.shape[1])[truths] * (1 - smoothing) + smoothing / logits.shape[1]

    def loss(log_factor: float) -> float:
        log_scores = log_softmax(logits * np.exp(log_factor), axis=1)
        return float(-(targets * log_scores).sum(axis=1).mean())

    best = minimize_scalar(loss, bounds=(-4, 9), method="bounded")
    return Calibration(float(best.fun), float(np.exp(best.x)))


def held_out_figures(logits: Array, truths: Array, names: Array) -> tuple[float, dict[str, Any]]:
    """The inverse temperature for an artifact, and the accuracy and recalls for its card."""
    figures = recall_figures(logits.argmax(axis=1), truths, names)
    return calibrate(logits, truths).inverse_temperature, figures


def recall_figures(guesses: Array, truths: Array, names: Array) -> dict[str, Any]:
    """A card's accuracy and recalls, from the label numbers of held-out samples."""
    is_right = guesses == truths
    recalls = {
        str(names[label]): round(float(is_right[truths == label].mean()), 3)
        for label in np.unique(truths)
    }
    return {"inner_accuracy": round(float(is_right.mean()), 4), "inner_recall": recalls}
