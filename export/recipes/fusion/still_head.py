"""The head that names a face that holds still, for a model that has learned only from speech."""

import numpy as np
from sklearn.linear_model import RidgeClassifier

from edgefer.edge.core.arrays import Array
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.sequence.fusion.model import STILL_PREFIX
from edgefer.export.classical.calibration import calibrate
from edgefer.export.classical.heads import output_layer

STEP_STRIDE = 4
PENALTY = 4.0
"""For features whose variances sum to 1."""


def fit_still_head(
    steps: Array, labels: Array, fold: tuple[Array, Array] | None
) -> dict[str, Array]:
    """A linear head on single steps of shape (clips, steps, features), calibrated on a `fold`."""
    steps = steps[:, ::STEP_STRIDE]
    arrays = _fit(steps, labels)
    if fold:
        train, test = fold
        logits = load_head("linear", _fit(steps[train], labels[train]))(
            steps[test].reshape(-1, steps.shape[2])
        )
        calibration = calibrate(logits, labels[test].repeat(steps.shape[1]))
        arrays["sharpness"] = np.array(calibration.inverse_temperature)
    return {STILL_PREFIX + name: array.astype(np.float32) for name, array in arrays.items()}


def _fit(steps: Array, labels: Array) -> dict[str, Array]:
    rows = steps.reshape(-1, steps.shape[2])
    scale = 1 / (np.sqrt(rows.var(axis=0).sum()) + 1e-9)
    offset = -scale * rows.mean(axis=0)
    ridge = RidgeClassifier(PENALTY, class_weight="balanced")
    ridge.fit(rows * scale + offset, labels.repeat(steps.shape[1]))
    weights = np.atleast_2d(ridge.coef_).T
    arrays = {"scale": np.array(scale), "offset": offset, "sharpness": np.array(1.0)}
    return arrays | output_layer(weights, np.atleast_1d(ridge.intercept_))
