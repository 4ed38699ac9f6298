"""The `geometry-*` recipes: a classifier on selected distances between landmarks over a clip.

Each function of features gives an array of shape (pairs, features of a pair), and serves both
training and inference. Shapes are upright, so their distances are in face widths.
"""

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import LANDMARK_COUNT, upright_shape
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.sequence.base import SequenceModel
from edgefer.edge.models.sequence.movement import MIN_MOVEMENT, Ends
from edgefer.kernels import affine_onto, distance_moments, pair_distances

FULL_CHANGE = 0.04
"""A distance that changes by this many face widths has changed clearly, and more adds little."""

_RIGID = np.isin(np.arange(LANDMARK_COUNT), np.r_[0:3, 14:17, 27:31, 36, 39, 42, 45])


def paper_features(landmarks: Points, pairs: Array) -> Array:
    """The variance, skewness and kurtosis of each distance in pixels."""
    return distance_moments(landmarks, pairs=pairs).astype(np.float32)


def posed_features(onset: Points, peak: Points, pairs: Array) -> Array:
    """Each distance's change from onset to peak, and its value at the peak."""
    # An affine map through the rigid points undoes most of a nod or turn.
    shapes = onset, affine_onto(peak, onset, _RIGID), peak
    distances = pair_distances(np.array(shapes), pairs)
    distances[1] = np.tanh((distances[1] - distances[0]) / FULL_CHANGE)
    return distances[1:].T


def speech_features(shapes: Points, rest_shape: Points, pairs: Array) -> Array:
    """Each distance in the mean shape. The words average out, and the expression stays."""
    # Live, the first frame is the face at rest, which may lie long before the others.
    mean = shapes[min(1, len(shapes) - 1) :].mean(axis=0)
    return pair_distances(affine_onto(mean, rest_shape, _RIGID)[None], pairs).T


def _linear_change_features(ends: Ends, pairs: Array) -> Array:
    """For stored artifacts: the change per unit of the face's movement, and the peak's value."""
    unturned = affine_onto(ends.peak, ends.onset, _RIGID)
    distances = pair_distances(np.array((ends.onset, unturned, ends.peak)), pairs)
    distances[1] = (distances[1] - distances[0]) / max(ends.movement, MIN_MOVEMENT)
    return distances[1:].T


class SelectedDistancesModel(SequenceModel):
    """Only the distances behind the selected features are computed."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._pairs = artifact.arrays["pairs"]
        self._selected = artifact.arrays["selected"]
        self._head = load_head(artifact.preprocessing["head"], artifact.arrays)

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        shapes = upright_shape(features)
        ends = self.gauge.ends(shapes)
        scores = self._classify(features, shapes, ends)
        if self.skips_rest and not ends.moves:
            return self.score_still(ends.onset, ends.peak, scores)
        return scores

    def score_window(self, features: Array, times_s: Array, kept: dict[float, Array]) -> Array:
        shapes = upright_shape(features)
        return self._classify(features, shapes, self.gauge.ends(shapes))

    def _classify(self, landmarks: Points, shapes: Points, ends: Ends) -> Array:
        return softmax(self._head(self._features(landmarks, shapes, ends).take(self._selected)))

    def _features(self, landmarks: Points, shapes: Points, ends: Ends) -> Array:
        artifact = self.artifact
        if artifact.preprocessing["variant"] == "paper":
            return paper_features(landmarks, self._pairs)
        if artifact.recognizer == "geometry":
            return _linear_change_features(ends, self._pairs)
        if self.reads_speech:
            return speech_features(shapes, artifact.arrays["rest_shape"], self._pairs)
        return posed_features(ends.onset, ends.peak, self._pairs)
