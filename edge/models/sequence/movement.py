"""How far a face has moved from rest, apart from blinks and turns of the head."""

from typing import NamedTuple

import numpy as np

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.kernels import end_means

MIN_MOVEMENT = 0.0035
"""In face widths, as a root mean square over the landmarks. Less is taken for a face at rest."""
CLEAR_MOVEMENT = 2 * MIN_MOVEMENT
"""Above the tracking noise of a face that moves about without changing its expression."""
NOISE_FACTOR = 2.0
END_SHARE = 0.1

# This leaves out the sides of the jaw, which slide when the head turns, and the eyelids.
_MEASURED = np.r_[7:10, 17:37, 39, 42, 45, 48:68]
# How far the nose and lips stand out from a smooth head, in face widths.
_DEPTH = np.zeros(LANDMARK_COUNT)
_DEPTH[27:36] = 0.02, 0.07, 0.12, 0.17, 0.05, 0.07, 0.09, 0.07, 0.05
_DEPTH[48:68] = 0.03
_DEPTH[[36, 39, 42, 45]] = -0.04


class Ends(NamedTuple):
    """The two ends of an expression, as upright shapes."""

    onset: Points
    peak: Points
    movement: float
    moves: bool


class MovementGauge:
    """Measures changes of a face's shape in a way that small turns of the head do not affect."""

    def __init__(self, rest_shape: Points) -> None:
        x, y = rest_shape[_MEASURED].astype(float).T
        # A small turn of the head moves each point linearly with its position and its depth.
        # Only the directions that no such turn can explain are kept.
        turns = np.stack([np.ones_like(x), x, y, _DEPTH[_MEASURED] - x * x], axis=1)
        others = np.linalg.svd(turns)[0][:, turns.shape[1] :]
        basis = np.zeros((LANDMARK_COUNT, others.shape[1]))
        basis[_MEASURED] = others / np.sqrt(len(_MEASURED))
        self._projection = np.kron(basis, np.eye(2)).astype(np.float32)

    def signals(self, shapes: Points) -> Array:
        """A vector for each upright shape; the distance between two is the movement."""
        return np.asarray(shapes.reshape(*shapes.shape[:-2], -1) @ self._projection)

    def ends(self, shapes: Points, least: float = MIN_MOVEMENT) -> Ends:
        """The face as a clip starts, and where it is farthest from that.

        Each end is the mean of the frames near it in shape, not in time, so neither the frame rate
        nor a pause before or after the expression changes it.
        """
        signals = self.signals(shapes)
        means, movement = end_means(shapes.reshape(len(shapes), -1), signals, END_SHARE)
        moves = movement >= CLEAR_MOVEMENT or movement >= max(least, _noise_level(signals))
        return Ends(means[0].reshape(-1, 2), means[1].reshape(-1, 2), movement, moves)


def _noise_level(signals: Array) -> float:
    """The movement that tracking noise explains. An expression is smooth, and noise is not."""
    jerks = np.linalg.norm(np.diff(signals, 2, axis=0), axis=1)
    return NOISE_FACTOR * float(np.quantile(jerks, 0.75)) if len(jerks) else 0.0
