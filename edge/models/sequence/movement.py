"""How far a face has moved from rest, apart from blinks and turns of the head."""

import math
from typing import NamedTuple

import numpy as np

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.vectors import unit
from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.kernels import end_means

MIN_MOVEMENT = 0.0035
"""In face widths, as a root mean square over the landmarks. Less is taken for a face at rest."""
CLEAR_MOVEMENT = 2 * MIN_MOVEMENT
"""Above the tracking noise of a face that moves about without changing its expression."""
BEYOND_SPEECH = 4 * MIN_MOVEMENT
"""More than the lips of a face that speaks usually move, or stay away from rest in a pause."""
NOISE_FACTOR = 2.0
END_SHARE = 0.1
MIN_SIMILARITY = 0.25
"""A change is no expression if its cosine with every typical change is less than this."""
RELAXING_MARGIN = 0.15
# A face shows an expression from this cosine with its typical change, and this share of it.
SHOWN_SIMILARITY = 0.6
SHOWN_PROGRESS = 0.6
# Typical changes come from speech if one line explains this share of them, and they are this small.
SPEECH_LINE_SHARE = 0.65
MAX_SPEECH_CHANGE = 0.02

# This leaves out the sides of the jaw, which slide when the head turns, and the eyelids.
_MEASURED = np.r_[7:10, 17:37, 39, 42, 45, 48:68]
# How far the nose and lips stand out from a smooth head, in face widths.
DEPTH = np.zeros(LANDMARK_COUNT)
DEPTH[27:36] = 0.02, 0.07, 0.12, 0.17, 0.05, 0.07, 0.09, 0.07, 0.05
DEPTH[48:68] = 0.03
DEPTH[[36, 39, 42, 45]] = -0.04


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
        turns = np.stack([np.ones_like(x), x, y, DEPTH[_MEASURED] - x * x], axis=1)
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


class TypicalChanges:
    """The training set's mean face at rest, and each expression's mean change from it."""

    def __init__(self, rest_shape: Points, changes: Points) -> None:
        self.gauge = MovementGauge(rest_shape)
        self._rest = self.gauge.signals(rest_shape)
        signals = self.gauge.signals(changes)
        self._directions = unit(signals, axis=1)
        self._lengths = np.linalg.norm(signals, axis=1) + 1e-9

    def progress(self, change: Array) -> Array:
        """For each expression, the share of its typical change that this change of signal makes."""
        return np.asarray(self._directions @ change / self._lengths)

    def is_expression(self, change: Array) -> bool:
        return (
            length(change) >= CLEAR_MOVEMENT
            and self._similarity(change) >= MIN_SIMILARITY
            and not self.is_relaxing(change)
        )

    def is_shown_by(self, signal: Array) -> bool:
        """Whether a face differs from the mean face at rest much as by an expression."""
        offset = signal - self._rest
        return length(offset) >= BEYOND_SPEECH and self.is_typical(offset)

    def is_typical(self, change: Array) -> bool:
        """Whether a change is much like one expression's, in direction and in size."""
        alike = self._directions @ change >= SHOWN_SIMILARITY * length(change)
        return bool((alike & (self.progress(change) >= SHOWN_PROGRESS)).any())

    def look_like_speech(self) -> bool:
        """In speech the jaw moves most, so all classes' changes are small and along one line."""
        shares = np.linalg.svd(self._directions, compute_uv=False) ** 2 / len(self._directions)
        is_small = self._lengths.mean() < MAX_SPEECH_CHANGE
        return bool(len(shares) > 2 and shares[0] > SPEECH_LINE_SHARE and is_small)

    def is_relaxing(self, change: Array) -> bool:
        """An expression in reverse means that the face arrived with it, and only now relaxes."""
        return (
            length(change) >= CLEAR_MOVEMENT
            and self._similarity(-change) > self._similarity(change) + RELAXING_MARGIN
        )

    def _similarity(self, change: Array) -> float:
        """The cosine between a change of signal and the most similar expression's."""
        return float((self._directions @ change).max()) / length(change)


def mouth_width(shape: Points) -> float:
    """In distances between the eyes, so that a turn of the head hardly changes it."""
    eyes = (shape[42] + shape[45] - shape[36] - shape[39]) / 2
    return length(shape[54] - shape[48]) / length(eyes)


def length(signal: Array) -> float:
    """The Euclidean length, which is never quite 0."""
    return math.sqrt(signal @ signal) + 1e-12


def _noise_level(signals: Array) -> float:
    """The movement that tracking noise explains. An expression is smooth, and noise is not."""
    jerks = np.linalg.norm(np.diff(signals, 2, axis=0), axis=1)
    return NOISE_FACTOR * float(np.quantile(jerks, 0.75)) if len(jerks) else 0.0
